"""From the user's own labels to class numbers."""

from collections.abc import Mapping, Sequence

import numpy as np

from keras_bam.core.limits import MAX_CLASSES
from keras_bam.core.results import Label

_RARE = 0.25  # Of an even share.
_MOST_WEIGHT = 3


def find_classes(labels: Sequence[Label]) -> list[Label]:
    """Returns the distinct labels, sorted."""
    distinct = list(dict.fromkeys(labels))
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


def one_hot(numbers: np.ndarray, classes: int) -> np.ndarray:
    """Returns a row for each class number, with a 1 at that index."""
    return np.eye(classes, dtype=np.float32)[numbers]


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
