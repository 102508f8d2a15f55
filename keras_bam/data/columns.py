"""Reads the texts and the labels from the columns of a table."""

import dataclasses
import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from keras_bam.core.aspects import find_aspect
from keras_bam.core.limits import MAX_TEXT_LENGTH
from keras_bam.core.terminal import printable
from keras_bam.data import names
from keras_bam.data.labels import is_number, label_key
from keras_bam.data.marks import read_mark
from keras_bam.data.table import Batch, Table, as_strings

_STRUCTURE = re.compile(r"""\[\s*[\[{(]|\{\s*["']""")


@dataclasses.dataclass(frozen=True)
class Columns:
    """The columns of a table that have a field.

    Attributes:
        table: The table.
        indices: The column of `"text"`; and, where there are such, of `"label"`, `"aspect"`
            (with its `"start"` and `"end"`) and `"parent"`.
        marks: The columns of 0 and 1 that are each named for a class, where they give the labels.
        hints: Which columns were not taken, though the user may mean them.
    """

    table: Table
    indices: dict[str, int]
    marks: Sequence[int] = ()
    hints: Sequence[str] = ()

    @property
    def notes(self) -> list[str]:
        """How the table is read, and which columns were taken."""
        fields = [field for field in ("text", "aspect", "parent", "label") if field in self.indices]
        sources: dict[str, Sequence[int]] = {field: [self.indices[field]] for field in fields}
        if self.marks:
            sources["label"] = self.marks
        taken = (
            f"the {field} from {quote_names(self.table.header, p)}" for field, p in sources.items()
        )
        return [*map(printable, self.table.notes), f"Taking {', '.join(taken)}", *self.hints]

    def labels(self, batch: Batch) -> list[str]:
        """Returns each row's cell of labels, or a blank. Marks are written as a list."""
        if self.marks:
            rows = zip(*map(batch.texts, self.marks), strict=True)
            return list(map(self._marked_classes, batch.numbers, rows))
        if "label" not in self.indices:
            return [""] * len(batch.numbers)
        cells = batch.texts(self.indices["label"])
        if any(map(_STRUCTURE.match, set(cells))):
            self._refuse_structure(batch, "label", _STRUCTURE.match)
        return cells

    def _marked_classes(self, number: int, cells: Sequence[str]) -> str:
        marks = list(map(read_mark, cells))
        if None in marks:
            raise ValueError(
                f"{self.table.name}, row {number:,}: expected 0 or 1 under each of "
                f"{quote_names(self.table.header, self.marks)}, but found {list(cells)!s:.100}."
            )
        classes = [self.table.header[p].strip() for p in itertools.compress(self.marks, marks)]
        return str(classes) if "".join(cells).strip() else ""

    def _refuse_structure(self, batch: Batch, field: str, is_wrong: Callable[[str], Any]) -> None:
        for number, cell in zip(batch.numbers, batch.texts(self.indices[field]), strict=True):
            if is_wrong(cell):
                raise ValueError(
                    f"{self.table.name}, row {number:,}: the {field} is a list or an object, "
                    f"{cell!r:.60}. Name a column of plain values with `{field}_column=`."
                )

    def inputs(self, batch: Batch) -> dict[str, list[Any]]:
        """Returns what a model reads of `batch`. An aspect is a term, or a `(start, end)`."""
        inputs: dict[str, list[Any]] = {}
        for field in filter(self.indices.__contains__, ("text", "aspect", "parent")):
            values = batch.values(self.indices[field])
            texts = inputs[field] = as_strings(values)
            if texts is not values and not {list, dict}.isdisjoint(map(type, values)):
                self._refuse_structure(batch, field, lambda cell: cell.startswith(("[", "{")))
            if max(map(len, texts)) > MAX_TEXT_LENGTH:
                number, text = max(zip(batch.numbers, texts, strict=True), key=lambda r: len(r[1]))
                raise ValueError(
                    f"{self.table.name}, row {number:,}: the {field} has {len(text):,} characters, "
                    f"and the limit is {MAX_TEXT_LENGTH:,}. Is a quote left open?"
                )
        if "end" in self.indices:
            bounds = (batch.texts(self.indices[field]) for field in ("start", "end"))
            inputs["aspect"] = list(map(_span, inputs["text"], inputs["aspect"], *bounds))
        return inputs


def inputs_for(
    fields: Sequence[str], inputs: Mapping[str, list[Any]], source: str, numbers: Sequence[int]
) -> dict[str, list[Any]]:
    """Returns the inputs that a model reads, with each aspect found in its text."""
    require_fields(fields, inputs, source)
    taken = {field: inputs[field] for field in fields}
    if "aspect" in taken:
        rows = (f"{source}, row {number:,}" for number in numbers)
        taken["aspect"] = list(map(find_aspect, taken["text"], taken["aspect"], rows))
    return taken


def require_fields(fields: Sequence[str], inputs: Mapping[str, list[Any]], source: str) -> None:
    """Refuses a file that lacks a column that a model reads."""
    if missing := [field for field in fields if field not in inputs]:
        raise ValueError(
            f"{source} has no {missing[0]} column, which this model reads. "
            f"Name it with `{missing[0]}_column=`."
        )


def find_column(source: str, header: Sequence[str], field: str, name: str) -> int:
    """Returns the index of the column that has this name, or this number from 1."""
    for key in (str, names.plain):
        found = [index for index, title in enumerate(header) if key(title) == key(name)]
        if len(found) == 1:
            return found[0]
    if name.isdecimal() and 1 <= int(name) <= len(header):
        return int(name) - 1
    raise ValueError(
        f"{source} has {len(found) or 'no'} columns named {name!r}. Give `{field}_column=` "
        f"the name or the number of one of {quote_names(header, range(len(header)))}."
    )


def quote_names(header: Sequence[str], indices: Sequence[int]) -> str:
    """Returns the names of these columns, for a message."""
    titles = [f"{header[index][:40]!r}" for index in indices[:30]]
    return ", ".join(titles) + (" …" if len(indices) > 30 else "")


def _span(text: str, term: str, start: str, end: str) -> tuple[int, int] | str:
    """Returns the span, where it holds the term. Offsets go stale when a text is edited."""
    if not (is_number(start) and is_number(end)):
        return term
    span = int(float(label_key(start))), int(float(label_key(end)))
    return span if term and span[0] >= 0 and text[slice(*span)] == term else term
