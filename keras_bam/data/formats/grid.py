"""Rows of cells, as in a spreadsheet: where the header is, if there is one."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from keras_bam.core.limits import MAX_COLUMNS
from keras_bam.data import names
from keras_bam.data.column_detection import looks_like_labels
from keras_bam.data.labels import is_missing, is_number, label_key
from keras_bam.data.options import ReadOptions
from keras_bam.data.table import BATCH_ROWS, Batch, Table, as_strings

TOP_ROWS = 200
"""How many rows to look at."""

# Each row is a list, and a whole batch of them would set off full garbage collections,
# which take long once TensorFlow is imported.
_ROWS_AT_ONCE = 256
_MOST_TITLES = 10
_MOST_TITLES_OF_ONE_COLUMN = 2
_SHEET_BATCH_ROWS = 2**13


@dataclasses.dataclass(frozen=True)
class Layout:
    """Where a grid's data is.

    Attributes:
        start: How many rows lie above the data.
        width: How many columns there are.
        header: Their names, if the file gives any.
        titles: How many rows above those are passed over, but for empty ones.
        known: How many of the names are usual ones, or were given by the user.
        usual_length: How many cells most rows have, with any empty ones at their end.
    """

    start: int
    width: int
    header: list[str] | None = None
    titles: int = 0
    known: int = 0
    usual_length: int = 0

    @classmethod
    def find(cls, top: Sequence[Sequence[Any]], options: ReadOptions) -> "Layout":
        """Finds the header by the names in it, or by how it differs from the rows below."""
        rows = {
            number: cells
            for number, row in enumerate(top)
            if "".join(cells := as_strings(list(row))).strip()
        }
        if not rows:
            return cls(0, 1)
        heads = list(rows)[: _MOST_TITLES + 1]
        width = Counter(map(len, reversed(rows.values()))).most_common(1)[0][0]

        def below(number: int) -> list[list[str]]:
            return [cells for later, cells in rows.items() if later > number]

        def headed(number: int, known: int = 0) -> Layout:
            header = rows[number]
            return cls(number + 1, len(header), header, heads.index(number), known, width)

        def known_names(number: int) -> int:
            cells, rest = rows[number], below(number)
            given = {names.plain(name) for name in options.columns.values() if not name.isdecimal()}
            asked = [cell for cell in cells if names.plain(cell) in given | {"text"}]
            known = sum(bool(names.field_of(cell)) or cell in asked for cell in cells)
            if known != 1:
                return known
            if _filled(cells) > 1:
                return int(not _is_data(cells, rest))
            if _is_wide(
                rest
            ):  # A title such as "Reviews"; or a header whose other names are blank.
                return int(len(cells) == width and not _differs(rest[0], rest[1:]))
            # Among texts, "Comment" may be one too, unless an empty line parts it from a title.
            is_apart = number == heads[0] or number - 1 not in rows or bool(asked or options.header)
            return int(is_apart and heads.index(number) <= _MOST_TITLES_OF_ONE_COLUMN)

        if options.header is not False:
            known = {number: known_names(number) for number in heads}
            best = max(heads, key=lambda n: (known[n] and _filled(rows[n]) > 1, known[n]))
            if known[best]:
                return headed(best, known[best])

        first = next((n for n in heads if _filled(rows[n]) > 1), heads[0])
        if width == 1 or not _is_wide(below(first)):
            first = heads[0]
        if options.header is None and _is_numbering(rows[first], below(first)):
            header = [f"column_{index + 1}" for index in range(len(rows[first]))]
            return dataclasses.replace(headed(first), header=header)
        if options.header or (options.header is None and _differs(rows[first], below(first))):
            return headed(first)
        # With no header, a title is a narrower row, or one cell with an empty row below it.
        is_apart = width > 1 and first - 1 not in rows and first + 1 in rows
        if not (is_apart and len(rows[first]) >= width):
            first = next((n for n in heads if len(rows[n]) >= width), heads[0])
        return cls(first if width > 1 else 0, width, None, heads.index(first), 0, width)

    def table(
        self,
        name: str,
        read_rows: Callable[[], Iterator[Sequence[Any]]],
        size: int,
        batch_rows: int = BATCH_ROWS,
    ) -> Table:
        """Returns the table of the grid that `read_rows` reads from its first row."""
        header = self.header or [f"column_{index + 1}" for index in range(self.width)]

        def batches() -> Iterator[Batch]:
            rows, first = itertools.islice(read_rows(), self.start, None), self.start + 1
            numbers: list[int] = []
            cells: list[Any] = []
            while few := list(itertools.islice(rows, min(batch_rows, _ROWS_AT_ONCE))):
                theirs: Sequence[int] = range(first, first := first + len(few))
                if set(map(len, few)) != {self.width}:
                    theirs, few = self._even(name, theirs, few)
                numbers += theirs
                cells += itertools.chain.from_iterable(few)
                if len(numbers) >= batch_rows:
                    yield Batch.from_cells(numbers, cells)
                    numbers, cells = [], []
            if numbers:
                yield Batch.from_cells(numbers, cells)

        notes = [f"Lines passed over above the table: {self.titles}"] if self.titles else []
        if self.header is None:
            notes.append("No header: the first row is data")
        return Table(name, header, batches, size - self.start, notes)

    def _even(
        self, name: str, numbers: Sequence[int], rows: list[Sequence[Any]]
    ) -> tuple[list[int], list[Sequence[Any]]]:
        """Brings rows to the table's width, where that moves no cell out of its column."""
        fields = [index for index, title in enumerate(self.header or ()) if names.field_of(title)]
        least = min(max(fields[-1] + 1, 2), self.width) if len(fields) > 1 else self.width
        even: dict[int, Sequence[Any]] = {}
        for number, row in zip(numbers, rows, strict=True):
            if len(row) == self.width:
                even[number] = row
            elif not _filled(row) and len(row) <= 1:
                if self.width == 1:  # There, an empty line is a blank text.
                    even[number] = [""]
            elif not _filled(row) or (len(row) >= least and self._is_in_place(row)):
                even[number] = [*row, *[""] * self.width][: self.width]
            else:
                raise ValueError(
                    f"{name}, row {number:,}: found {len(row)} cells, where the table has "
                    f"{self.width}. A text that holds a separator or a line end must be in double "
                    "quotes. If each line is one text, name the file .txt."
                )
        return list(even), list(even.values())

    def _is_in_place(self, row: Sequence[Any]) -> bool:
        """Says whether no cell of `row` was pushed to the right by a separator in its text."""
        if _filled(row[self.width :]):
            return False
        if len(row) <= self.width or len(row) == self.usual_length:
            return True
        # The extra cell is empty, but it may be an empty last column that was pushed out.
        fields = [names.field_of(name) for name in self.header or ()]
        if "text" not in fields:
            return False
        after = fields.index("text") + 1
        labels = as_strings([row[p] for p in range(after, self.width) if fields[p] == "label"])
        if not labels:
            return not _filled(row[after:])
        return all(is_number(label) or names.is_class(label) for label in labels)


def open_sheet(name: str, sheets: Mapping[str, list[list[Any]]], options: ReadOptions) -> Table:
    """Opens the sheet that is named, or the only one that can be meant."""
    grids = {title: grid for title, rows in sheets.items() if (grid := _trimmed(rows))}
    if not grids:
        raise ValueError(f"{name} is empty.")
    layouts = {title: Layout.find(grid[:TOP_ROWS], options) for title, grid in grids.items()}
    if options.sheet:
        meant = [title for title in grids if names.plain(title) == names.plain(options.sheet)]
    else:
        meant = [title for title in grids if layouts[title].known] or list(grids)
    if len(meant) != 1:
        raise ValueError(f"{name} has the sheets {list(grids)}. Name one with `sheet=`.")
    rows = grids[meant[0]]
    table = layouts[meant[0]].table(name, rows.__iter__, len(rows), _SHEET_BATCH_ROWS)
    notes = [f"Read the sheet {meant[0]!r}"] if len(grids) > 1 else []
    return dataclasses.replace(table, notes=[*notes, *table.notes])


def _trimmed(rows: list[list[Any]]) -> list[list[Any]]:
    """Cuts or pads `rows` to the last row and the last column that have a value."""
    for row in rows:
        while row and row[-1] in (None, ""):
            row.pop()
    while rows and not rows[-1]:
        rows.pop()
    width = min(max(map(len, rows), default=0), MAX_COLUMNS + 1)
    for row in rows:
        row += [None] * (width - len(row))
    return rows


def _filled(cells: Sequence[Any]) -> int:
    return sum(bool(cell.strip()) for cell in as_strings(list(cells)))


def _is_wide(rows: Sequence[Sequence[str]]) -> bool:
    return 10 * sum(_filled(row) > 1 for row in rows) > 9 * len(rows) > 0


def _column(rows: Sequence[Sequence[str]], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and row[index].strip()]


def _is_numbering(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Says whether a row is 0, 1, 2 and so on, which pandas writes for columns with no names."""
    numbers = [cell.strip() for cell in cells if cell.strip()]
    counts = [[str(first + n) for n in range(len(numbers))] for first in (0, 1)]
    has_words = any(not is_number(cell) for row in below for cell in row if cell.strip())
    return (numbers == ["0"] or (len(numbers) > 1 and numbers in counts)) and has_words


def _is_data(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Says whether a row has a number or a label that belongs with those below it."""
    for index, cell in enumerate(cells):
        column = [label_key(other) for other in _column(below, index)]
        numbers = sum(is_number(key) or key in ("true", "false") for key in column)
        # Over numbers, the name of a class is the name of a column, as in one-hot labels.
        is_label = names.is_class(cell) and 2 * numbers <= len(column)
        if label_key(cell) in column or is_label or is_number(cell) or is_missing(cell):
            return True
    return False


def _differs(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Says whether a row has a word over a column of numbers or labels, and no data."""
    columns = [_column(below, index) for index, cell in enumerate(cells) if cell.strip()]
    typed = (cs and (all(map(is_number, cs)) or looks_like_labels(cs)) for cs in columns)
    return len(cells) > 1 and any(typed) and not _is_data(cells, below)
