"""From the user's own labels to class numbers."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from keras_bam.core.limits import MAX_CLASSES
from keras_bam.core.results import Label

_RARE = 0.25  # Of an even share.
_MOST_WEIGHT = 3


def as_label_set(labels: Any) -> tuple[Label, ...]:
    """Returns a row's labels as a tuple, which is how several are kept."""
    return labels if isinstance(labels, tuple) else (labels,)


def find_classes(labels: Sequence[Any]) -> list[Label]:
    """Returns the distinct labels, sorted. Each row has one, or a tuple of them."""
    distinct = list(dict.fromkeys(itertools.chain(*map(as_label_set, dict.fromkeys(labels)))))
    if not distinct:
        raise ValueError("No text has any label. A model needs at least two classes.")
    if len(distinct) < 2:
        raise ValueError(
            f"There is only one class, {distinct[0]!r}. "
            "Add texts of another: a model needs at least two classes."
        )
    if len(distinct) > MAX_CLASSES:
        raise ValueError(
            f"There are {len(distinct):,} distinct labels, such as {distinct[0]!r:.40}, and the "
            f"limit is {MAX_CLASSES} classes. Check that these are the labels."
        )
    if len(kinds := {isinstance(label, str): label for label in distinct}) > 1:
        raise ValueError(
            f"The labels mix strings ({kinds[True]!r}) and numbers ({kinds[False]!r}). "
            "Convert them to one type."
        )
    return sorted(distinct)


def class_numbers(labels: Sequence[Label], classes: Sequence[Label]) -> np.ndarray:
    """Returns the index of each label in `classes`."""
    numbers = {label: number for number, label in enumerate(classes)}
    try:
        return np.array([numbers[label] for label in labels], np.int32)
    except KeyError as error:
        raise ValueError(
            f"The label {error.args[0]!r} is not among the model's classes, {list(classes)}. "
            "Correct it, or train a new model on texts that have it."
        ) from None


def label_table(labels: Sequence[Any], classes: Sequence[Label]) -> np.ndarray:
    """Returns a column of booleans for each class. Each row has one label, or a tuple of them."""
    sets = list(map(as_label_set, labels))
    table = np.zeros((len(sets), len(classes)), bool)
    rows = np.repeat(np.arange(len(sets)), np.fromiter(map(len, sets), int))
    table[rows, class_numbers(list(itertools.chain.from_iterable(sets)), classes)] = True
    return table


def rarest_labels(table: np.ndarray) -> np.ndarray:
    """Returns the index of each row's rarest class; or, if it has none, the next index."""
    by_rarity = np.argsort(table.sum(axis=0), kind="stable")
    return np.where(
        table.any(axis=1), by_rarity[table[:, by_rarity].argmax(axis=1)], len(by_rarity)
    )


def class_weights(
    weights: Mapping[Label, float] | None, labels: Sequence[Label], classes: Sequence[Label]
) -> np.ndarray:
    """Returns the weight of each class in the loss: 1, unless `weights` names it.

    Without `weights`, a rare class weighs a little more. That raises its F1, while
    fully balanced weights would predict it far too often.
    """
    if weights is None:
        rows = np.bincount(class_numbers(labels, classes), minlength=len(classes))
        rarity = _RARE * rows.mean() / np.maximum(rows, 1)
        return np.sqrt(rarity, dtype=np.float32).clip(1, _MOST_WEIGHT)
    table = np.ones(len(classes), np.float32)
    table[class_numbers(list(weights), classes)] = list(weights.values())
    if not (np.isfinite(table).all() and table.min() >= 0 and table.any()):
        raise ValueError("Class weights must be finite, not negative, and not all zero.")
    return table
