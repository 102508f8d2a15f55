"""Finds which of a table's columns holds the texts, and which the labels."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

from keras_bam.core.aspects import find_aspect
from keras_bam.core.limits import MAX_CLASSES, MAX_TEXT_LENGTH
from keras_bam.core.terminal import printable
from keras_bam.data import names
from keras_bam.data.labels import is_number, label_key
from keras_bam.data.table import Batch, Table

_SAMPLE = 2_000
_LONGEST_LABEL = 30
_NOT_PROSE = re.compile(r"[\d\W]*|[!-~]*[\d@/_][!-~]*|[\d\W]+[年月日时分秒\d\W]+|\d[\d\W]+[AP]M")


@dataclasses.dataclass(frozen=True)
class Columns:
    """The columns of a table that have a role.

    Attributes:
        table: The table.
        places: The place of `"text"`; and of those that there are of `"label"`, `"aspect"`
            (with its `"start"` and `"end"`) and `"parent"`.
    """

    table: Table
    places: dict[str, int]

    @classmethod
    def find(cls, table: Table, named: Mapping[str, str], labelled: bool = True) -> Self:
        """Finds each role by the name given for it, by its usual names, or by elimination.

        Args:
            table: An open table.
            named: For some roles, a column's name or its number from 1.
            labelled: Whether to look for labels.
        """
        first = next(table.batches(), Batch([], [[] for _ in table.header]))
        step = len(first.numbers) // _SAMPLE + 1
        samples = [
            [cell for cell in first.texts(place)[::step] if cell.strip()]
            for place in range(len(table.header))
        ]
        places = {
            role: find_column(table.name, table.header, role, name) for role, name in named.items()
        }
        for role in ("aspect", "parent", "text", "label", "start", "end"):
            is_wanted = {"label": labelled, "start": "aspect" in places, "end": "start" in places}
            if role in places or not is_wanted.get(role, True):
                continue
            free = {p: cells for p, cells in enumerate(samples) if p not in places.values()}
            found = _candidates(role, table.header, free)
            if len(found) == 1:
                places[role] = found[0]
            elif role == "text" or (found and role in ("label", "aspect")):
                raise ValueError(
                    f"{table.name}: {'each' if found else 'none'} of the columns "
                    f"{_listed(table.header, found or range(len(samples)))} could be the {role}. "
                    f"Name the one to use with --{role}-column."
                )
        return cls(table, places)

    @property
    def notes(self) -> list[str]:
        """How the table is read, and which columns were taken."""
        roles = [role for role in ("text", "aspect", "parent", "label") if role in self.places]
        taken = (
            f"the {role} from {_listed(self.table.header, [self.places[role]])}" for role in roles
        )
        return [*map(printable, self.table.notes), f"Taking {', '.join(taken)}"]

    def inputs(self, batch: Batch) -> dict[str, list[Any]]:
        """Returns what a model reads of `batch`. An aspect is a term, or a `(start, end)`."""
        inputs: dict[str, list[Any]] = {
            role: batch.texts(self.places[role])
            for role in ("text", "aspect", "parent")
            if role in self.places
        }
        for role, texts in inputs.items():
            if max(map(len, texts)) > MAX_TEXT_LENGTH:
                number, text = max(zip(batch.numbers, texts, strict=True), key=lambda r: len(r[1]))
                raise ValueError(
                    f"{self.table.name}, row {number:,}: the {role} has {len(text):,} characters, "
                    f"and the limit is {MAX_TEXT_LENGTH:,}. Is a quote left open?"
                )
        if "end" in self.places:
            bounds = (batch.texts(self.places[role]) for role in ("start", "end"))
            inputs["aspect"] = list(map(_span, inputs["text"], inputs["aspect"], *bounds))
        return inputs


def inputs_for(
    roles: Sequence[str], inputs: Mapping[str, list[Any]], source: str, numbers: Sequence[int]
) -> dict[str, list[Any]]:
    """Returns the inputs that a model reads, with each aspect found in its text."""
    require_roles(roles, inputs, source)
    taken = {role: inputs[role] for role in roles}
    if "aspect" in taken:
        rows = (f"{source}, row {number:,}" for number in numbers)
        taken["aspect"] = list(map(find_aspect, taken["text"], taken["aspect"], rows))
    return taken


def require_roles(roles: Sequence[str], inputs: Mapping[str, list[Any]], source: str) -> None:
    """Refuses a file that lacks a column that a model reads."""
    if missing := [role for role in roles if role not in inputs]:
        raise ValueError(
            f"{source} has no {missing[0]} column, which this model reads. "
            f"Name it with --{missing[0]}-column."
        )


def looks_like_labels(cells: Sequence[str]) -> bool:
    """Says whether `cells`, none blank, are a few short values that repeat or name classes."""
    keys = {label_key(cell) for cell in set(cells)}
    if not 0 < len(keys) <= MAX_CLASSES or max(map(len, keys)) > _LONGEST_LABEL:
        return False
    return 2 * len(keys) <= len(cells) or keys <= names.CLASSES | {"-1", "0", "1"}


def _candidates(role: str, header: Sequence[str], free: Mapping[int, list[str]]) -> list[int]:
    for tier in names.COLUMNS[role]:
        if found := [place for place in free if names.plain(header[place]) in tier]:
            if role in ("text", "parent"):  # Crawlers also call a count or an id "comments".
                prose = [place for place in found if _is_prose(free[place]) or not free[place]]
                found = prose or [p for p in found if names.plain(header[p]) == "text"]
            if found:
                return found
    if role == "text":
        prose = [place for place, cells in free.items() if _is_prose(cells)]
        prose = [place for place in prose if names.role_of(header[place]) != "label"]
        varied = [place for place in prose if not looks_like_labels(free[place])]
        named = [place for place in free if names.role_of(header[place]) == "text"]
        return list(free) if len(header) == 1 else varied or named or prose
    if role == "label":
        few = [place for place, cells in free.items() if looks_like_labels(cells)]
        # A file that is sorted by label may show only one in its first rows.
        return [place for place in few if len(set(free[place])) > 1] or few
    return []


def _is_prose(cells: Sequence[str]) -> bool:
    """Says whether a fair part of `cells` are words, and not numbers, dates, ids or links."""
    return 3 * sum(not _NOT_PROSE.fullmatch(cell.strip()[:100]) for cell in cells) > len(cells)


def find_column(source: str, header: Sequence[str], role: str, name: str) -> int:
    """Returns the place of the column that has this name, or this number from 1."""
    for key in (str, names.plain):
        found = [place for place, title in enumerate(header) if key(title) == key(name)]
        if len(found) == 1:
            return found[0]
    if name.isdecimal() and 1 <= int(name) <= len(header):
        return int(name) - 1
    raise ValueError(
        f"{source} has {len(found) or 'no'} columns named {name!r}. Give --{role}-column "
        f"the name or the number of one of {_listed(header, range(len(header)))}."
    )


def _listed(header: Sequence[str], places: Sequence[int]) -> str:
    titles = [f"{header[place][:40]!r}" for place in places[:30]]
    return ", ".join(titles) + " …" * (len(places) > 30)


def _span(text: str, term: str, start: str, end: str) -> tuple[int, int] | str:
    """Returns the span, where it holds the term. Offsets go stale when a text is edited."""
    if not (is_number(start) and is_number(end)):
        return term
    span = int(float(label_key(start))), int(float(label_key(end)))
    return span if term and span[0] >= 0 and text[slice(*span)] == term else term
