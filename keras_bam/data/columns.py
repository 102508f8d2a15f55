"""Finds which of a table's columns holds the texts, and which the labels."""

import dataclasses
import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from keras_bam.core.aspects import find_aspect
from keras_bam.core.limits import MAX_CLASSES, MAX_TEXT_LENGTH
from keras_bam.core.terminal import printable
from keras_bam.data import names
from keras_bam.data.labels import is_number, is_stars, label_key
from keras_bam.data.marks import find_marks, read_mark
from keras_bam.data.options import ReadOptions
from keras_bam.data.own_answers import answer_columns
from keras_bam.data.table import Batch, Table, as_strings

_SAMPLE = 2_000
_LONGEST_LABEL = 30
_DATE_WORD = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)"
    r"(?:[a-z]*(?:day|ary|ber)|ch|il|e|y|ust|t)?|utc|gmt|[pmce][sd]t|[ap]m|st|nd|rd|th|[年月日时分秒]"
)
_NOT_PROSE = re.compile(
    rf"[\d\W]*|[!-~]*[\d@/_][!-~]*|(?=.*\d)(?:[\d\W]|{_DATE_WORD})++", re.IGNORECASE
)

_STRUCTURE = re.compile(r"""\[\s*[\[{(]|\{\s*["']""")

_Samples = Mapping[int, list[str]]


@dataclasses.dataclass(frozen=True)
class Columns:
    """The columns of a table that have a role.

    Attributes:
        table: The table.
        places: The place of `"text"`; and of those that there are of `"label"`, `"aspect"`
            (with its `"start"` and `"end"`) and `"parent"`.
        marks: The columns of 0 and 1 that are each named for a class, where they give the labels.
        hints: Which columns were not taken, though the user may mean them.
    """

    table: Table
    places: dict[str, int]
    marks: Sequence[int] = ()
    hints: Sequence[str] = ()

    @classmethod
    def find(cls, table: Table, options: ReadOptions, labelled: bool = True) -> Self:
        """Finds each role by the name given for it, by its usual names, or by its cells.

        Args:
            table: An open table.
            options: What the user says of it.
            labelled: Whether to look for labels.
        """
        header, sample, named = table.header, _sample(table), options.columns
        samples = [_sample_cells(sample, place) for place in range(len(header))]
        places = {role: find_column(table.name, header, role, name) for role, name in named.items()}
        listed = options.label_columns if labelled and options.label_columns else ()
        marks = sorted({find_column(table.name, header, "label", str(name)) for name in listed})
        labelled = labelled and not marks
        answers = answer_columns(header, samples) - set(marks)
        if answers & set(places.values()):  # The user has asked for them.
            answers -= {p for p in answers if header[p].endswith(("aspect", "start", "end"))}

        def free() -> _Samples:
            taken = {*places.values(), *marks, *answers}
            return {place: cells for place, cells in enumerate(samples) if place not in taken}

        for role in ("aspect", "parent", "text", "label", "start", "end"):
            is_wanted = {"label": labelled, "start": "aspect" in places, "end": "start" in places}
            if role in places or not is_wanted.get(role, True):
                continue
            found = _candidates(role, header, free())
            if len(found) == 1:
                places[role] = found[0]
            elif role == "text" or (found and role in ("label", "aspect")):
                raise ValueError(
                    f"{table.name}: {'each' if found else 'none'} of the columns "
                    f"{_listed(header, found or range(len(samples)))} could be the {role}. "
                    f"Name the one to use with `{role}_column=`."
                )

        hints = []
        if unused := sorted(answers - set(places.values())):
            hints.append(f"Not taking a model's answers: {_listed(header, unused)}")
        if labelled and "label" not in places:
            marks = find_marks(header, sample, list(free()), options.multi_label)
            few = [place for place, cells in free().items() if looks_like_labels(cells)]
            few = [place for place in few if len(set(samples[place])) > 1]
            if few and not marks:
                shown = _listed(header, few)
                hints.append(f"Taking no label. To take one of {shown}, give `label_column=`")
        return cls(table, places, marks, hints)

    @property
    def notes(self) -> list[str]:
        """How the table is read, and which columns were taken."""
        roles = [role for role in ("text", "aspect", "parent", "label") if role in self.places]
        sources: dict[str, Sequence[int]] = {role: [self.places[role]] for role in roles}
        if self.marks:
            sources["label"] = self.marks
        taken = (f"the {role} from {_listed(self.table.header, p)}" for role, p in sources.items())
        return [*map(printable, self.table.notes), f"Taking {', '.join(taken)}", *self.hints]

    def labels(self, batch: Batch) -> list[str]:
        """Returns each row's cell of labels, or a blank. Marks are written as a list."""
        if self.marks:
            rows = zip(*map(batch.texts, self.marks), strict=True)
            return list(map(self._marked_classes, batch.numbers, rows))
        if "label" not in self.places:
            return [""] * len(batch.numbers)
        cells = batch.texts(self.places["label"])
        if any(map(_STRUCTURE.match, set(cells))):
            self._refuse_structure(batch, "label", _STRUCTURE.match)
        return cells

    def _marked_classes(self, number: int, cells: Sequence[str]) -> str:
        marks = list(map(read_mark, cells))
        if None in marks:
            raise ValueError(
                f"{self.table.name}, row {number:,}: expected 0 or 1 under each of "
                f"{_listed(self.table.header, self.marks)}, but found {list(cells)!s:.100}."
            )
        classes = [self.table.header[p].strip() for p in itertools.compress(self.marks, marks)]
        return str(classes) if "".join(cells).strip() else ""

    def _refuse_structure(self, batch: Batch, role: str, is_wrong: Callable[[str], Any]) -> None:
        for number, cell in zip(batch.numbers, batch.texts(self.places[role]), strict=True):
            if is_wrong(cell):
                raise ValueError(
                    f"{self.table.name}, row {number:,}: the {role} is a list or an object, "
                    f"{cell!r:.60}. Name a column of plain values with `{role}_column=`."
                )

    def inputs(self, batch: Batch) -> dict[str, list[Any]]:
        """Returns what a model reads of `batch`. An aspect is a term, or a `(start, end)`."""
        inputs: dict[str, list[Any]] = {}
        for role in filter(self.places.__contains__, ("text", "aspect", "parent")):
            values = batch.values(self.places[role])
            texts = inputs[role] = as_strings(values)
            if texts is not values and not {list, dict}.isdisjoint(map(type, values)):
                self._refuse_structure(batch, role, lambda cell: cell.startswith(("[", "{")))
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
            f"Name it with `{missing[0]}_column=`."
        )


def looks_like_labels(cells: Sequence[str]) -> bool:
    """Says whether `cells`, none blank, are a few short values that repeat or name classes."""
    keys = {label_key(cell) for cell in set(cells)}
    if not 0 < len(keys) <= MAX_CLASSES or max(map(len, keys)) > _LONGEST_LABEL:
        return False
    return 2 * len(keys) <= len(cells) or keys <= names.CLASSES | {"-1", "0", "1"}


def are_class_names(cells: Sequence[str]) -> bool:
    """Says whether most of the distinct `cells` are usual names of classes, or stars."""
    keys = {label_key(cell) for cell in set(cells)}
    return 2 * sum(names.is_class(key) or is_stars(key) for key in keys) > len(keys)


def _sample(table: Table) -> Batch:
    """Returns some rows, from all over the first batch."""
    first = next(table.batches(), Batch([], [[] for _ in table.header]))
    step = len(first.numbers) // _SAMPLE + 1
    return Batch(first.numbers[::step], [first.values(p)[::step] for p in range(len(table.header))])


def _sample_cells(sample: Batch, place: int) -> list[str]:
    """Returns a column's cells that are not blank."""
    # An underscore stands for a list or an object, as it is neither prose nor a class.
    values = ["_" if isinstance(value, list | dict) else value for value in sample.values(place)]
    return [cell for cell in as_strings(values) if cell.strip()]


def _candidates(role: str, header: Sequence[str], free: _Samples) -> list[int]:
    tiers = {p: tier for p in free if (tier := names.tier_of(header[p], role)) is not None}
    for tier in sorted(set(tiers.values())):
        found = [place for place in tiers if tiers[place] == tier]
        if role == "parent" or (role == "text" and tier > 0):
            # Crawlers also call a count "comments", and shops call a class "评价".
            found = [p for p in found if not free[p] or _is_prose(free[p])]
            found = [p for p in found if not are_class_names(free[p])]
        if found:
            return found
    if role == "text":
        return list(free) if len(header) == 1 else _texts_by_cells(header, free)
    return _labels_by_cells(header, free) if role == "label" else []


def _texts_by_cells(header: Sequence[str], free: _Samples) -> list[int]:
    prose = [place for place, cells in free.items() if _is_prose(cells)]
    prose = [place for place in prose if names.role_of(header[place]) != "label"]
    varied = [place for place in prose if not looks_like_labels(free[place])]
    if varied and all(names.is_reply(header[place]) for place in varied):
        # The reviews may be the same few words, beside replies that all differ.
        return [place for place in prose if place in varied or not are_class_names(free[place])]
    named = [place for place in free if names.role_of(header[place]) == "text"]
    return varied or named or prose


def _labels_by_cells(header: Sequence[str], free: _Samples) -> list[int]:
    """A few short values are not enough: they may as well be shops or countries."""
    found = []
    for place, cells in free.items():
        name = header[place]
        if not cells or names.is_prediction(name):
            continue
        has_numbers = names.is_unnamed(name) and 10 * sum(map(is_number, cells)) > 7 * len(cells)
        is_hinted = has_numbers or names.mentions_labels(name)
        if are_class_names(cells) or (is_hinted and looks_like_labels(cells)):
            found.append(place)
    # A file that is sorted by label may show only one in its first rows.
    return [place for place in found if len(set(free[place])) > 1] or found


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
        f"{source} has {len(found) or 'no'} columns named {name!r}. Give `{role}_column=` "
        f"the name or the number of one of {_listed(header, range(len(header)))}."
    )


def _listed(header: Sequence[str], places: Sequence[int]) -> str:
    titles = [f"{header[place][:40]!r}" for place in places[:30]]
    return ", ".join(titles) + (" …" if len(places) > 30 else "")


def _span(text: str, term: str, start: str, end: str) -> tuple[int, int] | str:
    """Returns the span, where it holds the term. Offsets go stale when a text is edited."""
    if not (is_number(start) and is_number(end)):
        return term
    span = int(float(label_key(start))), int(float(label_key(end)))
    return span if term and span[0] >= 0 and text[slice(*span)] == term else term
