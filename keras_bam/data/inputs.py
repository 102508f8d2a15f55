"""Checks what a program hands to a model, and turns it into plain lists."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from keras_bam.core.aspects import NO_ASPECT, find_aspect
from keras_bam.core.limits import MAX_TEXT_LENGTH
from keras_bam.core.task import Inputs, Task
from keras_bam.data.rows import Rows

TASKS = (("text",), ("text", "aspect"), ("text", "parent"))
"""The fields that a model can read together."""


def read_inputs(task: Task, rows: Any) -> Inputs:
    """Checks the rows that a program asks a trained model about."""
    if task.finds_aspects and isinstance(rows, str | list):
        shape = '{"text": ..., "aspect": ...}'
        raise ValueError(f"This model reads {shape}. For texts alone, call `find_aspects`.")
    return as_inputs(rows, task.fields)


def as_inputs(rows: Any, fields: Sequence[str] | None, blank_aspects: bool = False) -> Inputs:
    """Takes texts as `as_texts` does; or a dict, a data frame or `Rows`, with each field.

    Args:
        rows: What a program handed over.
        fields: What the model reads; `None` if it will read whatever it is given.
        blank_aspects: Whether an aspect may be blank, to say that its text has none.
    """
    if type(rows) is list and fields == TASKS[0]:  # The usual call, kept quick.
        return {"text": as_texts(rows)}
    if isinstance(rows, Rows):
        rows = rows.only(fields or list(rows.inputs)).inputs
    if hasattr(rows, "columns") and "text" in rows.columns:
        rows = {
            field: rows[field] for field in fields or ("text", "aspect", "parent") if field in rows
        }
    columns = dict(rows) if isinstance(rows, Mapping) else {"text": rows}
    allowed = [tuple(fields)] if fields else TASKS
    if not (found := [task for task in allowed if columns.keys() == set(task)]):
        shapes = ("{" + ", ".join(f'"{field}": ...' for field in task) + "}" for task in allowed)
        raise ValueError(f"This model reads {' or '.join(shapes)}, but got {list(columns)}.")

    inputs: Inputs = {}
    for field in found[0]:
        is_one = isinstance(columns["text"], str)
        column = [columns[field]] if is_one else columns[field]
        inputs[field] = _as_aspects(column) if field == "aspect" else as_texts(column)
        _check_length(len(inputs["text"]), inputs[field], f"{field}s")
    if "aspect" in inputs:
        inputs["aspect"] = [
            NO_ASPECT
            if blank_aspects and not str(aspect).strip()
            else find_aspect(text, aspect, f"The row at index {index}")
            for index, (text, aspect) in enumerate(zip(*inputs.values(), strict=True))
        ]
    return inputs


def without_opinions(rows: Any) -> tuple[Any, list[Any]]:
    """Takes the `"opinion"` column out of a dict or a data frame of aspects, if it has one."""
    is_table = isinstance(rows, Mapping) or hasattr(rows, "iloc")
    if not (is_table and "opinion" in rows and "aspect" in rows):
        return rows, []
    opinions = _as_aspects(rows["opinion"])
    _check_length(len(rows["aspect"]), opinions, "opinions")
    return {name: rows[name] for name in ("text", "aspect") if name in rows}, opinions


def take(inputs: Inputs, rows: np.ndarray) -> Inputs:
    """Returns the rows at these indices."""
    indices = rows.tolist()
    return {field: [values[i] for i in indices] for field, values in inputs.items()}


def as_texts(texts: Any) -> list[str]:
    """Takes a list, an array, a pandas column, a dataset, or one string.

    A missing value is a blank text. A dataset's labels, if it has any, are ignored.
    """
    if is_dataset(texts):
        texts = dataset_columns(texts)[0]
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


def as_column(values: Any, name: str, texts: int) -> list[Any]:
    """Returns one value for each of so many texts, with `None` for any that is missing."""
    column = [None if is_missing(value) else value for value in _as_list(values, name)]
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
    if hasattr(values, "numpy"):  # A tensor.
        values = values.numpy()
    is_column = isinstance(values, Iterable) and not isinstance(values, Mapping | Set | str | bytes)
    shape = getattr(values, "shape", (0,))
    if not is_column or not shape or shape[1:] not in ((), (1,)):
        found = type(values).__name__ + (f" of shape {shape}" if len(shape) > 1 else "")
        raise TypeError(f"The {name} must be a list, an array or one column, not a {found}.")
    return np.asarray(values, object).ravel().tolist() if hasattr(values, "shape") else list(values)


def is_dataset(value: Any) -> bool:
    """Says whether `value` is a `tf.data.Dataset`, without importing TensorFlow."""
    return hasattr(value, "as_numpy_iterator")


def dataset_columns(dataset: Any) -> list[list[Any]]:
    """Reads a dataset, batched or not, into one list for each member of its elements."""
    import tensorflow as tf

    if dataset.cardinality() == tf.data.INFINITE_CARDINALITY:
        raise ValueError("The dataset never ends. Remove its `repeat()`, and pass `epochs`.")
    if isinstance(dataset.element_spec, Mapping):
        raise TypeError("The dataset holds dicts. Map it to texts, or to (text, label) pairs.")
    columns: list[list[Any]] = [[] for _ in tf.nest.flatten(dataset.element_spec)]
    for element in dataset.as_numpy_iterator():
        members = [np.asarray(member, object) for member in tf.nest.flatten(element)]
        for column, values in zip(columns, members, strict=True):
            is_one_hot = values.size > members[0].size
            column += (
                values.reshape(members[0].size, -1) if is_one_hot else values.ravel()
            ).tolist()
    return columns


def is_missing(value: Any) -> bool:
    """Says whether `value` is `None`, NaN or NA."""
    # pandas's NA equals nothing, not even falsely, and pandas need not be installed.
    is_nan = isinstance(value, float | np.floating) and np.isnan(value)
    return value is None or bool(is_nan) or type(value).__name__ == "NAType"


def _as_text(value: Any, index: int) -> str:
    if isinstance(value, str):
        return str(value)
    if is_missing(value):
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
