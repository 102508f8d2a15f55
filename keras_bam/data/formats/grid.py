"""Rows of cells, as in a spreadsheet: where the header is, if there is one."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from keras_bam.data import names
from keras_bam.data.columns import looks_like_labels
from keras_bam.data.labels import is_number, label_key
from keras_bam.data.options import ReadOptions
from keras_bam.data.table import BATCH_ROWS, Batch, Table, as_strings

TOP_ROWS = 200
"""How many rows to look at."""

# Each row is a list, and a whole batch of them would set off full garbage collections,
# which take long once TensorFlow is imported.
_ROWS_AT_ONCE = 256
_MOST_TITLES = 10
_MOST_TITLES_OF_ONE_COLUMN = 2


@dataclasses.dataclass(frozen=True)
class Layout:
    """Where a grid's data is.

    Attributes:
        start: How many rows lie above the data.
        width: How many columns there are.
        header: Their names, if the file gives any.
        titles: How many rows above those are passed over, but for empty ones.
        known: How many of the names are usual ones, or were given by the user.
    """

    start: int
    width: int
    header: list[str] | None = None
    titles: int = 0
    known: int = 0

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

        def below(number: int) -> list[list[str]]:
            return [cells for later, cells in rows.items() if later > number]

        def headed(number: int, known: int = 0) -> Layout:
            return cls(number + 1, len(rows[number]), rows[number], heads.index(number), known)

        if options.header is not False:
            known = {n: _known_names(rows[n], below(n), heads.index(n), options) for n in heads}
            # A title such as "Reviews" is a usual name too, but is narrower than the header.
            best = max(heads, key=lambda n: (known[n] and _filled(rows[n]) > 1, known[n]))
            if known[best] and (_filled(rows[best]) > 1 or not _is_wide(below(best))):
                return headed(best, known[best])

        width = Counter(map(len, reversed(rows.values()))).most_common(1)[0][0]
        first = next((n for n in heads if _filled(rows[n]) > 1), heads[0])
        if width == 1 or not _is_wide(below(first)):
            first = heads[0]
        if options.header or (options.header is None and _differs(rows[first], below(first))):
            return headed(first)
        # With no header to mark where the data starts, only a narrower row can be a title.
        first = next((n for n in heads if len(rows[n]) >= width), heads[0])
        return cls(first if width > 1 else 0, width, None, heads.index(first))

    def table(
        self,
        name: str,
        read_rows: Callable[[], Iterator[Sequence[Any]]],
        size: int,
        batch_rows: int = BATCH_ROWS,
    ) -> Table:
        """Returns the table of the grid that `read_rows` reads from its first row."""
        header = self.header or [f"column_{place + 1}" for place in range(self.width)]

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

        notes = [f"Lines passed over above the table: {self.titles}"] * bool(self.titles)
        notes += ["No header: the first row is data"] * (self.header is None)
        return Table(name, header, batches, size - self.start, notes)

    def _even(
        self, name: str, numbers: Sequence[int], rows: list[Sequence[Any]]
    ) -> tuple[list[int], list[Sequence[Any]]]:
        """Brings rows to the table's width, where that moves no cell out of its column."""
        roles = [place for place, title in enumerate(self.header or ()) if names.role_of(title)]
        least = min(max(roles[-1] + 1, 2), self.width) if len(roles) > 1 else self.width
        even: dict[int, Sequence[Any]] = {}
        for number, row in zip(numbers, rows, strict=True):
            if len(row) == self.width:
                even[number] = row
            elif not _filled(row) and len(row) <= 1:
                if self.width == 1:  # There, an empty line is a blank text.
                    even[number] = [""]
            elif not _filled(row) or (len(row) >= least and not _filled(row[self.width :])):
                even[number] = [*row, *[""] * self.width][: self.width]
            else:
                raise ValueError(
                    f"{name}, row {number:,}: found {len(row)} cells, where the table has "
                    f"{self.width}. A text that holds a separator or a line end must be in double "
                    "quotes. If each line is one text, name the file .txt."
                )
        return list(even), list(even.values())


def _filled(cells: Sequence[Any]) -> int:
    return sum(bool(cell.strip()) for cell in as_strings(list(cells)))


def _is_wide(rows: Sequence[Sequence[str]]) -> bool:
    return 10 * sum(_filled(row) > 1 for row in rows) > 9 * len(rows) > 0


def _column(rows: Sequence[Sequence[str]], place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row) and row[place].strip()]


def _known_names(
    cells: Sequence[str], below: Sequence[Sequence[str]], titles: int, options: ReadOptions
) -> int:
    """Counts the usual names in a row, unless it is data that happens to hold such a word."""
    given = {names.plain(name) for name in options.columns.values() if not name.isdecimal()}
    known = sum(bool(names.role_of(cell)) or names.plain(cell) in given for cell in cells)
    if known == 1 and _filled(cells) == 1:
        return int(titles <= _MOST_TITLES_OF_ONE_COLUMN)
    return 0 if known == 1 and _is_data(cells, below) else known


def _is_data(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Says whether a row has a number or a label that belongs with those below it."""
    for place, cell in enumerate(cells):
        keys = {label_key(other) for other in _column(below, place)}
        if label_key(cell) in keys | names.CLASSES or is_number(cell):
            return True
    return False


def _differs(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Says whether a row has a word over a column of numbers or labels, and no data."""
    columns = [_column(below, place) for place, cell in enumerate(cells) if cell.strip()]
    typed = (cs and (all(map(is_number, cs)) or looks_like_labels(cs)) for cs in columns)
    return len(cells) > 1 and any(typed) and not _is_data(cells, below)
