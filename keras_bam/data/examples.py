"""Rows to learn from or to be scored on, with their labels checked."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from keras_bam.core.results import Label
from keras_bam.core.task import Inputs
from keras_bam.data.classes import class_numbers
from keras_bam.data.inputs import as_column, as_inputs, dataset_columns, is_dataset
from keras_bam.data.probabilities import RULE, improper_rows
from keras_bam.data.rows import Rows


@dataclasses.dataclass(frozen=True)
class Examples:
    """Rows, each with its label and its weight.

    Attributes:
        probabilities: Each class's, if those were given. A label is then the likeliest class.
        unlabelled: The rows of the same file that have no label.
        sources: Where each text comes from, if some are made from others. A token enters the
            vocabulary only if two sources have it.
    """

    inputs: Inputs
    labels: list[Label]
    weights: np.ndarray
    probabilities: dict[Label, np.ndarray] = dataclasses.field(default_factory=dict)
    unlabelled: Inputs | None = None
    sources: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def probability_table(self, classes: Sequence[Label]) -> np.ndarray:
        """Returns the probabilities that were given, with a column for each of `classes`."""
        columns = class_numbers(list(self.probabilities), classes)
        table = np.zeros((len(self), len(classes)), np.float32)
        table[:, columns] = np.column_stack(list(self.probabilities.values()))
        return table


def as_examples(
    texts: Any,
    labels: Any = None,
    weights: Any = None,
    *,
    fields: Sequence[str] | None,
    classes: Sequence[Label] = (),
) -> Examples:
    """Takes inputs, labels and weights side by side; or a dataset or `Rows` that holds them.

    Args:
        texts: The inputs.
        labels: Labels; one-hot rows; or each class's probabilities, in a dict.
        weights: Sample weights.
        fields: What the model reads; `None` if it will read whatever it is given.
        classes: The model's labels, if it has any yet.
    """
    if isinstance(texts, Examples):
        return texts
    if is_dataset(texts) and labels is None:
        texts, labels, own_weights = [*dataset_columns(texts), None, None][:3]
        weights = own_weights if weights is None else weights
    if isinstance(texts, Rows) and labels is None:
        texts = texts.labelled().with_classes(classes) if classes else texts.labelled()
        labels = texts.labels
    if labels is None:
        raise ValueError("There are no labels. Pass (texts, labels), or a dataset of pairs.")
    inputs = as_inputs(texts, fields)
    rows, probabilities = len(inputs["text"]), {}
    if not rows:
        raise ValueError("There are no texts. Pass at least one, with its label.")
    if is_table := _is_table(labels):
        labels = _table_columns(labels, classes)
    if isinstance(labels, Mapping):
        names = [_as_label(label, index) for index, label in enumerate(labels)]
        table = _as_probabilities(labels, rows)
        labels = [names[number] for number in table.argmax(axis=1)]
        if not (is_table and (table.max(axis=1) == 1).all() and table.any(axis=0).all()):
            probabilities = dict(zip(names, table.T, strict=True))
    labels = [_as_label(x, index) for index, x in enumerate(as_column(labels, "labels", rows))]
    weights = np.ones(rows) if weights is None else as_column(weights, "sample weights", rows)
    weights = np.asarray(weights, np.float32)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError("Sample weights must be finite, not negative, and not all zero.")
    unlabelled = None
    if isinstance(texts, Rows) and texts.unlabelled:
        unlabelled = {field: texts.unlabelled[field] for field in inputs}
    return Examples(inputs, labels, weights, probabilities, unlabelled)


def _is_table(labels: Any) -> bool:
    """Says whether `labels` has a row of numbers for each text, such as one-hot rows."""
    if hasattr(labels, "shape"):
        return len(labels.shape) == 2 and labels.shape[1] > 1
    first = np.asarray(labels[:1] if isinstance(labels, list | tuple) else [])
    return first.ndim == 2 and first.size > 1 and first.dtype.kind in "biuf"


def _table_columns(table: Any, classes: Sequence[Label]) -> dict[Any, np.ndarray]:
    """Names the columns: as a data frame does, as the model does, or else 0, 1, 2 and so on."""
    try:
        columns = np.asarray(table, np.float32).T
    except ValueError:
        raise ValueError(
            "Labels in a table must be numbers, with a column for each class."
        ) from None
    names = list(getattr(table, "columns", classes or range(len(columns))))
    if len(names) != len(columns):
        raise ValueError(f"The labels have {len(columns)} columns, but the classes are {names}.")
    return dict(zip(names, columns, strict=True))


def _as_probabilities(columns: Mapping[Any, Any], rows: int) -> np.ndarray:
    if len(columns) < 2:
        raise ValueError("Probabilities need a column for each of at least two classes.")
    table = np.array([as_column(c, "probabilities", rows) for c in columns.values()], np.float32).T
    if len(wrong := improper_rows(table)):
        raise ValueError(f"The probabilities at index {wrong[0]} are {table[wrong[0]]}. {RULE}")
    return table / table.sum(axis=1, keepdims=True)


def _as_label(value: Any, index: int) -> Label:
    if value is None:
        raise ValueError(
            f"The label at index {index} is missing. "
            "Label that row, drop it, or move it to `fit`'s `unlabelled`."
        )
    value = value.item() if isinstance(value, np.generic) else value
    value = value.decode("utf-8") if isinstance(value, bytes) else value
    if not isinstance(value, Label):
        raise TypeError(
            f"The label at index {index} is {value!r:.60}. "
            "A label must be one string, number or boolean."
        )
    return value
