"""What one text adds to a BAM's word counts. It is worked out again when needed, never saved."""

import numpy as np

LENGTH_OFFSET = 5


def length_weights(lengths: np.ndarray, is_format_1: bool = False) -> np.ndarray:
    """Returns each text's weight. A word says more about a short text's label than a long one's."""
    if is_format_1:
        return 1 / np.sqrt(lengths + LENGTH_OFFSET)
    # Rounded for privacy: exact weights would show which rare words came from the same text.
    return 2 ** (-np.round(np.log2(lengths + LENGTH_OFFSET)) / 2)


def count_columns(targets: np.ndarray, multi_label: bool) -> np.ndarray:
    """Returns the columns that each text is counted in.

    Several labels do not add up to the number of texts, so one more column counts every text.
    """
    return np.pad(targets, [(0, 0), (0, 1)], constant_values=1) if multi_label else targets


def count_weights(targets: np.ndarray, weights: np.ndarray, scale: float | None) -> np.ndarray:
    """Returns what each text adds to the count of each class.

    Args:
        targets: Each text's `count_columns`.
        weights: Each text's `length_weights`, times its sample weight.
        scale: The weight that counts as one text. By default, the mean of `weights`.
    """
    scale = scale or float(weights.mean()) or 1
    return (targets * (weights / scale)[:, np.newaxis]).astype(np.float32)
