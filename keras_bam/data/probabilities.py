"""Each class's probabilities, as a program or a file gives them in the place of labels."""

from collections.abc import Sequence

import numpy as np

from keras_bam.core.results import Label
from keras_bam.data.names import PROBABILITY_PREFIX
from keras_bam.data.rows import Rows
from keras_bam.data.table import as_strings

_ROUNDING = 0.02
"""How far from 1 a row's probabilities may sum, as when they were saved with two decimals."""

RULE = (
    "Each must be from 0 to 1, and a row's must sum to 1. "
    "If a text can have several labels or none, give `multi_label=True`."
)


def improper_rows(table: np.ndarray, multi_label: bool) -> np.ndarray:
    """Returns the indices of the rows that are not probabilities."""
    if multi_label:
        return np.flatnonzero(~((table >= 0) & (table <= 1)).all(axis=1))
    sums_to_one = np.abs(table.sum(axis=1) - 1) <= _ROUNDING
    return np.flatnonzero(~(sums_to_one & (table >= 0).all(axis=1)))


def read_probabilities(
    rows: Rows, names: Sequence[str] | None, multi_label: bool = False
) -> dict[Label, np.ndarray]:
    """Returns the columns with these names, or else those that `predict` writes, by class."""

    def class_of(name: str) -> str:
        name = name.strip()
        is_prefixed = name.lower().startswith(PROBABILITY_PREFIX)
        return name[len(PROBABILITY_PREFIX) :] if is_prefixed else name

    names = names or [name for name in rows.columns if class_of(name) != name.strip()]
    if len(set(map(class_of, names))) < max(len(names), 2):
        raise ValueError(
            "Name a model with `teacher=`; or a column for each of at least two classes, "
            "with `probability_columns=`."
        )
    cells = [as_strings(rows.column(name, "probability")) for name in names]
    table = np.array([list(map(_number, column)) for column in cells], np.float32).T
    if len(wrong := improper_rows(table, multi_label)):
        raise ValueError(
            f"{rows.source}, row {rows.numbers[wrong[0]]:,}: the probabilities are "
            f"{[column[wrong[0]][:20] for column in cells]}. {RULE}"
        )
    return dict(zip(map(class_of, names), table.T, strict=True))


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("%", "e-2"))
    except ValueError:
        return np.nan
