"""Checks what a program hands to a model, and turns it into plain lists."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Self, TypeAlias

import numpy as np
import tensorflow as tf

from keras_bam.data.aspects import find_aspect
from keras_bam.data.limits import MAX_TEXT_LENGTH
from keras_bam.data.rows import Rows
from keras_bam.data.splits import fingerprints, input_prints
from keras_bam.results import Label

Inputs: TypeAlias = dict[str, list[Any]]
"""A list for each role: strings, but for `"aspect"`, which has `(start, end)` spans."""

TASKS = (("text",), ("text", "aspect"), ("text", "parent"))
"""The roles that a model can read together."""


@dataclasses.dataclass
class Examples:
    """Rows, each with its label and its weight."""

    inputs: Inputs
    labels: list[Label]
    weights: np.ndarray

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

    def take(self, rows: np.ndarray) -> Self:
        """Returns the examples at the places `rows`."""
        places = rows.tolist()
        inputs = {role: [values[i] for i in places] for role, values in self.inputs.items()}
        taken = type(self)(inputs, [self.labels[i] for i in places], self.weights[rows])
        taken.prints = self.prints[rows]
        return taken


def as_inputs(rows: Any, roles: Sequence[str] | None) -> Inputs:
    """Takes texts as `as_texts` does; or a dict, a data frame or `Rows`, with each role.

    Args:
        rows: What a program handed over.
        roles: What the model reads; `None` if it will read whatever it is given.
    """
    if isinstance(rows, Rows):
        rows = rows.only(roles or list(rows.inputs)).inputs
    if hasattr(rows, "columns") and "text" in rows.columns:
        rows = {role: rows[role] for role in roles or ("text", "aspect", "parent") if role in rows}
    columns = dict(rows) if isinstance(rows, Mapping) else {"text": rows}
    allowed = [tuple(roles)] if roles else TASKS
    if not (found := [task for task in allowed if columns.keys() == set(task)]):
        shapes = ("{" + ", ".join(f'"{role}": ...' for role in task) + "}" for task in allowed)
        raise ValueError(f"This model reads {' or '.join(shapes)}, but got {list(columns)}.")

    inputs: Inputs = {}
    for role in found[0]:
        is_one = isinstance(columns["text"], str)
        column = [columns[role]] if is_one else columns[role]
        inputs[role] = _as_aspects(column) if role == "aspect" else as_texts(column)
        _check_length(len(inputs["text"]), inputs[role], f"{role}s")
    if "aspect" in inputs:
        places = (f"The row at index {index}" for index in range(len(inputs["text"])))
        inputs["aspect"] = list(map(find_aspect, inputs["text"], inputs["aspect"], places))
    return inputs


def as_texts(texts: Any) -> list[str]:
    """Takes a list, an array, a pandas column, a dataset, or one string.

    A missing value is a blank text. A dataset's labels, if it has any, are ignored.
    """
    if isinstance(texts, tf.data.Dataset):
        texts = _columns(texts)[0]
    values: list[Any] = [texts] if isinstance(texts, str | bytes) else _as_list(texts, "texts")
    if set(map(type, values)) - {str}:
        values = [_as_text(value, index) for index, value in enumerate(values)]
    if max(map(len, values), default=0) > MAX_TEXT_LENGTH:
        index = next(i for i, text in enumerate(values) if len(text) > MAX_TEXT_LENGTH)
        raise ValueError(
            f"The text at index {index} has {len(values[index]):,} characters, and the limit "
            f"is {MAX_TEXT_LENGTH:,}. Split it into shorter texts."
        )
    return values


def as_examples(
    texts: Any, labels: Any = None, weights: Any = None, *, roles: Sequence[str] | None
) -> Examples:
    """Takes inputs, labels and weights side by side, or one dataset of all three."""
    if isinstance(texts, tf.data.Dataset) and labels is None:
        texts, labels, own_weights = [*_columns(texts), None, None][:3]
        weights = own_weights if weights is None else weights
    if labels is None:
        raise ValueError("There are no labels. Pass (texts, labels), or a dataset of pairs.")
    inputs = as_inputs(texts, roles)
    texts = inputs["text"]
    labels = [_as_label(value, index) for index, value in enumerate(_as_list(labels, "labels"))]
    weights = np.ones(len(texts)) if weights is None else _as_list(weights, "sample weights")
    _check_length(len(texts), labels, "labels")
    _check_length(len(texts), weights, "sample weights")
    if not texts:
        raise ValueError("There are no texts. Pass at least one, with its label.")
    weights = np.asarray(weights, np.float32)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError("Sample weights must be finite, not negative, and not all zero.")
    return Examples(inputs, labels, weights)


def as_column(values: Any, name: str, texts: int) -> list[Any]:
    """Returns one value for each of so many texts, with `None` for any that is missing."""
    column = [None if _is_missing(value) else value for value in _as_list(values, name)]
    _check_length(texts, column, name)
    return column


def _check_length(texts: int, values: Sequence[Any], name: str) -> None:
    if len(values) != texts:
        raise ValueError(
            f"There are {texts:,} texts but {len(values):,} {name}. Give one for each text."
        )


def _as_aspects(aspects: Any) -> list[Any]:
    is_spans = getattr(aspects, "shape", ())[1:] == (2,)
    values = np.asarray(aspects).tolist() if is_spans else _as_list(aspects, "aspects")
    return [
        value if isinstance(value, tuple | list | np.ndarray) else _as_text(value, index)
        for index, value in enumerate(values)
    ]


def _as_list(values: Any, name: str) -> list[Any]:
    if tf.is_tensor(values):
        values = values.numpy()
    is_column = isinstance(values, Iterable) and not isinstance(values, Mapping | Set | str | bytes)
    shape = getattr(values, "shape", (0,))
    if not is_column or not shape or shape[1:] not in ((), (1,)):
        found = type(values).__name__ + (f" of shape {shape}" if len(shape) > 1 else "")
        raise TypeError(f"The {name} must be a list, an array or one column, not a {found}.")
    return np.asarray(values, object).ravel().tolist() if hasattr(values, "shape") else list(values)


def _columns(dataset: tf.data.Dataset) -> list[list[Any]]:
    """Reads a dataset, batched or not, into one list for each member of its elements."""
    if dataset.cardinality() == tf.data.INFINITE_CARDINALITY:
        raise ValueError("The dataset never ends. Remove its `repeat()`, and pass `epochs`.")
    if isinstance(dataset.element_spec, Mapping):
        raise TypeError("The dataset holds dicts. Map it to texts, or to (text, label) pairs.")
    columns: list[list[Any]] = [[] for _ in tf.nest.flatten(dataset.element_spec)]
    for element in dataset.as_numpy_iterator():
        for column, values in zip(columns, tf.nest.flatten(element), strict=True):
            column += np.asarray(values, object).ravel().tolist()
    return columns


def _is_missing(value: Any) -> bool:
    # pandas's NA equals nothing, not even falsely, and pandas need not be installed.
    is_nan = isinstance(value, float | np.floating) and np.isnan(value)
    return value is None or bool(is_nan) or type(value).__name__ == "NAType"


def _as_text(value: Any, index: int) -> str:
    if isinstance(value, str):
        return str(value)
    if _is_missing(value):
        return ""
    if not isinstance(value, bytes):
        raise TypeError(
            f"The text at index {index} is {value!r:.60}, of type {type(value).__name__}. "
            "Texts must be strings."
        )
    try:
        return value.decode("utf-8")
    except UnicodeDecodeError as error:
        raise ValueError(f"The text at index {index} is not UTF-8. Decode it first.") from error


def _as_label(value: Any, index: int) -> Label:
    if _is_missing(value):
        raise ValueError(f"The label at index {index} is missing. Drop that row, or label it.")
    value = value.item() if isinstance(value, np.generic) else value
    value = value.decode("utf-8") if isinstance(value, bytes) else value
    if not isinstance(value, Label):
        raise TypeError(
            f"The label at index {index} is {value!r:.60}. "
            "A label must be one string, number or boolean."
        )
    return value
