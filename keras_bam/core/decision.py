"""The rules that turn probabilities into labels, for Python, for a graph and for a phone."""

from typing import Any

import numpy as np

NO_LABEL = -1


def decide(probabilities: Any, lengths: Any, ops: Any = np) -> Any:
    """Returns the index of each text's likeliest class, or `NO_LABEL` if it has no tokens.

    Args:
        probabilities: Of shape `(texts, classes)`.
        lengths: The number of tokens in each text.
        ops: NumPy or TensorFlow, whichever the arguments belong to.
    """
    return ops.where(lengths > 0, ops.argmax(probabilities, 1), NO_LABEL)


def decide_each(probabilities: Any, thresholds: Any, lengths: Any, ops: Any = np) -> Any:
    """Says of each text and each label whether the text has it. One with no tokens has none.

    Args:
        probabilities: Of shape `(texts, labels)`.
        thresholds: The least probability at which each label is given.
        lengths: The number of tokens in each text.
        ops: NumPy or TensorFlow, whichever the arguments belong to.
    """
    return (probabilities >= thresholds) & ops.expand_dims(lengths > 0, 1)
