"""Rows to learn from or to be scored on, with their labels checked."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from keras_bam.core.aspects import Opinions, Span, find_aspect
from keras_bam.core.results import Label
from keras_bam.core.task import Inputs
from keras_bam.data.classes import class_numbers
from keras_bam.data.inputs import (
    as_column,
    as_inputs,
    dataset_columns,
    is_dataset,
    without_opinions,
)
from keras_bam.data.probabilities import RULE, improper_rows
from keras_bam.data.rows import Rows

_COLLECTIONS = (list, tuple, Set, np.ndarray)


@dataclasses.dataclass(frozen=True)
class Examples:
    """Rows, each with its label and its weight.

    Attributes:
        labels: Each row's label; or, where a text can have several, a tuple of them.
        probabilities: Each class's, if those were given. A label is then the likeliest class;
            or, of several, each that is likelier than not.
        unlabelled: The rows of the same file that have no label.
        sources: Where each text comes from, if some are made from others. A token enters the
            vocabulary only if two sources have it.
        opinions: The words that judge each aspect, where those were given.
    """

    inputs: Inputs
    labels: list[Any]
    weights: np.ndarray
    probabilities: dict[Label, np.ndarray] = dataclasses.field(default_factory=dict)
    unlabelled: Inputs | None = None
    sources: np.ndarray | None = None
    opinions: Opinions = dataclasses.field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def multi_label(self) -> bool:
        """Whether a text can have several labels, or none."""
        return isinstance(self.labels[0], tuple)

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
    multi_label: bool | None = None,
) -> Examples:
    """Takes inputs, labels and weights side by side; or a dataset or `Rows` that holds them.

    Args:
        texts: The inputs.
        labels: Labels; lists of them; rows of 0 and 1; or each class's probabilities, in a dict.
        weights: Sample weights.
        fields: What the model reads; `None` if it will read whatever it is given.
        classes: The model's labels, if it has any yet.
        multi_label: Whether a text can have several labels. With `None`, the labels tell.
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
    texts, opinion_column = without_opinions(texts)
    inputs = as_inputs(texts, fields)
    rows = len(inputs["text"])
    if not rows:
        raise ValueError("There are no texts. Pass at least one, with its label.")
    probabilities: dict[Label, np.ndarray] = {}
    if isinstance(labels, Mapping) or _is_table(labels, classes):
        labels, probabilities = _from_columns(labels, rows, classes, multi_label)
    else:
        labels = _from_cells(as_column(labels, "labels", rows), multi_label)
    weights = np.ones(rows) if weights is None else as_column(weights, "sample weights", rows)
    weights = np.asarray(weights, np.float32)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError("Sample weights must be finite, not negative, and not all zero.")
    unlabelled = None
    if isinstance(texts, Rows) and texts.unlabelled:
        unlabelled = {field: texts.unlabelled[field] for field in inputs}
    opinions = texts.opinions if isinstance(texts, Rows) else _find(opinion_column, inputs, labels)
    return Examples(inputs, labels, weights, probabilities, unlabelled, opinions=opinions)


def _find(opinions: Sequence[Any], inputs: Inputs, labels: Sequence[Label]) -> Opinions:
    """Takes each row's opinion: a span, its words, or a blank."""
    found: dict[tuple[str, Span], dict[Span, Label]] = {}
    for index, opinion in enumerate(opinions):
        if str(opinion).strip():
            text = inputs["text"][index]
            span = find_aspect(text, opinion, f"The row at index {index}", "opinion")
            found.setdefault((text, inputs["aspect"][index]), {})[span] = labels[index]
    return found


def _is_table(labels: Any, classes: Sequence[Label]) -> bool:
    """Says whether `labels` has a column of numbers for each class, and is not lists of labels."""
    if hasattr(labels, "shape"):
        return len(labels.shape) == 2 and labels.shape[1] > 1
    if not (isinstance(labels, list | tuple) and labels and isinstance(labels[0], _COLLECTIONS)):
        return False
    try:
        table: np.ndarray = np.asarray(labels)
    except ValueError:  # The rows differ in length.
        return False
    if table.ndim != 2 or table.shape[1] < 2 or table.dtype.kind not in "biuf":
        return False
    # Whole numbers are the labels themselves, unless they can be a mark for each class.
    are_marks = np.isin(table, (0, 1)).all() and len(classes) in (0, table.shape[1])
    are_labels = np.isin(table, classes).all() if classes else True
    return bool(table.dtype.kind in "bf" or are_marks or not are_labels)


def _from_cells(cells: list[Any], multi_label: bool | None) -> list[Any]:
    """Returns a label for each row; or a tuple for each, if a text can have several."""
    if multi_label is None:
        multi_label = any(isinstance(cell, _COLLECTIONS) for cell in cells)
        if multi_label and (lone := [c for c in cells if isinstance(c, str | int | float)]):
            raise TypeError(
                f"Some labels are lists, but {lone[0]!r:.60} is not. "
                "Give a list for every text, or one label for every text."
            )
    if not multi_label:
        return [_as_label(cell, index) for index, cell in enumerate(cells)]
    # A set's order changes from run to run, and the order must not tell two rows apart.
    sets = (cell if isinstance(cell, _COLLECTIONS) else [cell] for cell in cells)
    return [tuple(sorted({_as_label(x, i) for x in own}, key=str)) for i, own in enumerate(sets)]


def _from_columns(
    given: Any, rows: int, classes: Sequence[Label], multi_label: bool | None
) -> tuple[list[Any], dict[Label, np.ndarray]]:
    """Returns each row's labels; and the probabilities, unless the labels say all that they do."""
    columns = given if isinstance(given, Mapping) else _table_columns(given, classes)
    names = [_as_label(label, index) for index, label in enumerate(columns)]
    if len(names) < 2:
        raise ValueError("Probabilities need a column for each of at least two classes.")
    table = np.array([as_column(c, "probabilities", rows) for c in columns.values()], np.float32).T
    are_marks = np.isin(table, (0, 1)).all()
    if multi_label is None:
        multi_label = bool(are_marks and table.sum(axis=1).max() > 1)
    if len(wrong := improper_rows(table, multi_label)):
        raise ValueError(f"The probabilities at index {wrong[0]} are {table[wrong[0]]}. {RULE}")
    if multi_label:
        labels: list[Any] = [tuple(itertools.compress(names, row)) for row in table >= 0.5]
    else:
        table = table / table.sum(axis=1, keepdims=True)
        labels = [names[number] for number in table.argmax(axis=1)]
    if are_marks and columns is not given and table.any(axis=0).all():
        return labels, {}
    return labels, dict(zip(names, table.T, strict=True))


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


def _as_label(value: Any, index: int) -> Label:
    if value is None:
        raise ValueError(
            f"The label at index {index} is missing. "
            "Label that row, drop it, or move it to `fit`'s `unlabelled`."
        )
    value = value.item() if isinstance(value, np.generic) else value
    value = value.decode("utf-8") if isinstance(value, bytes) else value
    if not isinstance(value, str | int | float) or value != value:
        raise TypeError(
            f"The label at index {index} is {value!r:.60}. A label must be one string, number or "
            "boolean. Only a model that was first fitted on lists of labels takes lists."
        )
    return value
