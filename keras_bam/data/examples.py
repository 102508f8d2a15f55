"""Rows to learn from or to be scored on, with their labels checked."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import tensorflow as tf

from keras_bam.core.results import Label
from keras_bam.data.classes import class_numbers
from keras_bam.data.inputs import Inputs, as_column, as_inputs, dataset_columns, take
from keras_bam.data.probabilities import RULE, improper_rows
from keras_bam.data.splits import fingerprints, input_prints


@dataclasses.dataclass
class Examples:
    """Rows, each with its label and its weight.

    Attributes:
        probabilities: Each class's, if those were given. A label is then the likeliest class.
    """

    inputs: Inputs
    labels: list[Label]
    weights: np.ndarray
    probabilities: dict[Label, np.ndarray] = dataclasses.field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.labels)

    @functools.cached_property
    def prints(self) -> np.ndarray:
        """Each row's fingerprint."""
        return input_prints(self.inputs)

    @property
    def text_prints(self) -> np.ndarray:
        """The fingerprint of each row's text alone."""
        return self.prints if len(self.inputs) == 1 else fingerprints(self.inputs["text"])

    def targets(self, classes: Sequence[Label]) -> np.ndarray:
        """Returns each row's probability of each class, which for a label is 1 or 0."""
        if not self.probabilities:
            return np.eye(len(classes), dtype=np.float32)[class_numbers(self.labels, classes)]
        places = class_numbers(list(self.probabilities), classes)
        table = np.zeros((len(self), len(classes)), np.float32)
        table[:, places] = np.column_stack(list(self.probabilities.values()))
        return table

    def take(self, rows: np.ndarray) -> Self:
        """Returns the examples at the places `rows`."""
        labels = [self.labels[i] for i in rows.tolist()]
        probabilities = {label: column[rows] for label, column in self.probabilities.items()}
        taken = type(self)(take(self.inputs, rows), labels, self.weights[rows], probabilities)
        taken.prints = self.prints[rows]
        return taken


def as_examples(
    texts: Any, labels: Any = None, weights: Any = None, *, roles: Sequence[str] | None
) -> Examples:
    """Takes inputs, labels and weights side by side, or one dataset of all three.

    In the place of labels, a dict may hold each class's probabilities.
    """
    if isinstance(texts, tf.data.Dataset) and labels is None:
        texts, labels, own_weights = [*dataset_columns(texts), None, None][:3]
        weights = own_weights if weights is None else weights
    if labels is None:
        raise ValueError("There are no labels. Pass (texts, labels), or a dataset of pairs.")
    inputs = as_inputs(texts, roles)
    rows, probabilities = len(inputs["text"]), {}
    if isinstance(labels, Mapping):
        classes = [_as_label(label, index) for index, label in enumerate(labels)]
        table = _as_probabilities(labels, rows)
        probabilities = dict(zip(classes, table.T, strict=True))
        labels = [classes[number] for number in table.argmax(axis=1)]
    labels = [_as_label(x, index) for index, x in enumerate(as_column(labels, "labels", rows))]
    weights = np.ones(rows) if weights is None else as_column(weights, "sample weights", rows)
    if not rows:
        raise ValueError("There are no texts. Pass at least one, with its label.")
    weights = np.asarray(weights, np.float32)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError("Sample weights must be finite, not negative, and not all zero.")
    return Examples(inputs, labels, weights, probabilities)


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
