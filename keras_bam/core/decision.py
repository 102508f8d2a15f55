"""The rule that turns probabilities into a label, for Python, for a graph and for a phone."""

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
