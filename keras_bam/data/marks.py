"""Labels as columns of 0 and 1, each named for its class."""

import functools
from collections.abc import Sequence

from keras_bam.data import names
from keras_bam.data.labels import is_missing, label_key
from keras_bam.data.table import Batch

_MARKS = {"": False, "0": False, "1": True, "false": False, "true": True}
_LEAST_UNKNOWN_CLASSES = 3
_MOST_OTHER_COLUMNS = 2
"""The text, and perhaps an id."""


@functools.lru_cache
def read_mark(cell: str) -> bool | None:
    """Says whether a cell of such a column is set; `None` if it is not such a cell."""
    return False if is_missing(cell) else _MARKS.get(label_key(cell))


def find_marks(
    header: Sequence[str], sample: Batch, free: Sequence[int], multi_label: bool | None
) -> list[int]:
    """Returns the columns of 0 and 1 that are labels, and not flags such as "verified".

    Args:
        header: The columns' names.
        sample: Some rows.
        free: The columns that have no other field.
        multi_label: What the user says of the labels, if anything.
    """
    marks = {}
    for index in free:
        cells = sample.texts(index)
        column, filled = list(map(read_mark, cells)), sum(bool(cell.strip()) for cell in cells)
        if 10 * column.count(None) <= filled and (filled or names.is_class(header[index])):
            marks[index] = column

    def in_each_row(indices: Sequence[int]) -> list[int]:
        return [row.count(True) for row in zip(*map(marks.__getitem__, indices), strict=True)]

    def often_several(indices: Sequence[int]) -> bool:
        return 50 * sum(count > 1 for count in in_each_row(indices)) > len(sample.numbers)

    binary = [index for index in marks if not names.is_unnamed(header[index])]
    if multi_label:
        return binary if len(binary) > 1 else []
    known = [index for index in binary if names.is_class(header[index])]
    if len(known) < 2:
        in_use = sum(any(map(str.strip, sample.texts(index))) for index in range(len(header)))
        is_all = in_use - len(binary) <= _MOST_OTHER_COLUMNS
        is_enough = len(binary) >= _LEAST_UNKNOWN_CLASSES
        return binary if is_all and is_enough and often_several(binary) else []
    # A column between two classes is one too. One beside them may be a flag.
    between = [index for index in binary if known[0] <= index <= known[-1]]
    if len(between) == len(binary) or often_several(between):
        return binary
    filled = max(sum(bool(cell.strip()) for cell in sample.texts(index)) for index in between)
    return between if 10 * sum(in_each_row(between)) >= 9 * filled else []
