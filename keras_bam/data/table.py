"""What every format is read into: a header, and rows that come a batch at a time."""

import dataclasses
import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

from keras_bam.core.aspects import Opinions
from keras_bam.core.limits import MAX_COLUMNS

BATCH_ROWS = 2**15
_BATCH_BYTES = 2**22


@dataclasses.dataclass(frozen=True)
class Batch:
    """Some rows of a table.

    Attributes:
        numbers: Each row's number, as the file's own program would show it.
        columns: The cells, as the file has them: Python values, or an Arrow array.
    """

    numbers: Sequence[int]
    columns: list[Any]

    @classmethod
    def from_cells(cls, numbers: Sequence[int], cells: list[Any]) -> Self:
        """Takes one or more rows of the same width, end to end."""
        width = len(cells) // len(numbers)
        return cls(numbers, [cells[index::width] for index in range(width)])

    def take(self, rows: list[int]) -> Self:
        """Returns the rows at these indices."""
        columns = [
            [column[row] for row in rows] if isinstance(column, list) else column.take(rows)
            for column in self.columns
        ]
        return type(self)([self.numbers[row] for row in rows], columns)

    def values(self, index: int) -> list[Any]:
        """Returns a column as Python values."""
        column = self.columns[index]
        return column if isinstance(column, list) else column.to_pylist()

    def texts(self, index: int) -> list[str]:
        """Returns a column as text."""
        return as_strings(self.values(index))


@dataclasses.dataclass(frozen=True)
class Table:
    """An open file, of any format.

    Attributes:
        name: What to call it in a message.
        header: The columns' names.
        batches: Reads the rows from the start, each time that it is called.
        size: About how many rows there are.
        notes: What the user should know of how it is read.
        unused_labels: Labels that the format's own convention leaves out of training and tests.
        bare_texts: Texts that the file says have no aspect, and so no row.
        opinions: The words that the file says judge each aspect.
        is_nested: Whether names such as `user.name` are fields of the file's inner objects.
    """

    name: str
    header: list[str]
    batches: Callable[[], Iterator[Batch]]
    size: int
    notes: Sequence[str] = ()
    unused_labels: Sequence[str] = ()
    bare_texts: Sequence[str] = ()
    opinions: Opinions = dataclasses.field(default_factory=dict)
    is_nested: bool = False

    def __post_init__(self) -> None:
        if len(self.header) > MAX_COLUMNS:
            raise ValueError(
                f"{self.name} has {len(self.header):,} columns, and the limit is {MAX_COLUMNS:,}."
            )

    @classmethod
    def from_rows(
        cls, name: str, header: list[str], rows: Sequence[Sequence[Any]], **more: Any
    ) -> Self:
        """Takes rows that are already in memory."""
        return cls(name, header, lambda: batched(rows), len(rows), **more)


def batched(rows: Iterable[Sequence[Any]], size: int = BATCH_ROWS) -> Iterator[Batch]:
    """Cuts rows of the same width into batches, numbered from 1."""
    rows, first = iter(rows), 1
    while some := list(itertools.islice(rows, size)):
        numbers = range(first, first := first + len(some))
        yield Batch.from_cells(numbers, list(itertools.chain.from_iterable(some)))


def batch_size(rows: int, size_in_bytes: int) -> int:
    """Returns how many rows of such a file make a batch of bounded memory."""
    return max(min(BATCH_ROWS, _BATCH_BYTES * (rows + 1) // (size_in_bytes + 1)), 1)


def as_strings(cells: list[Any]) -> list[str]:
    """Returns each cell as a person would type it. An empty one is an empty string."""
    return cells if set(map(type, cells)) <= {str} else list(map(_as_string, cells))


def _as_string(cell: Any) -> str:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)


def unique_names(header: Iterable[str]) -> list[str]:
    """Returns `header`, with `_` after each name that is already taken."""
    names: dict[str, None] = {}
    for name in header:
        while name in names:
            name += "_"
        names[name] = None
    return list(names)
