"""Holds rows out, so that no duplicate crosses the split."""

import math

import numpy as np

_SHARE = 0.1
_ENOUGH_ROWS = 10_000
_MIN_TEXTS_IN_CLASS = 5


def hold_out(
    hashes: np.ndarray,
    classes: np.ndarray,
    seed: int,
    share: float | None = None,
    learnt: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the indices of the training rows, and of the held-out rows.

    The split is random within each class. A held-out text stands once, and its copies
    are in neither part. A class of fewer than five texts is kept whole for training.

    Args:
        hashes: Each row's hash.
        classes: Each row's class number.
        seed: Seeds the choice, which does not depend on the order of the rows.
        share: How much to hold out. By default a tenth, and at most about 10,000 texts.
        learnt: Whether a model has learnt from each row, which bars it from being held out.
        groups: Rows that share one, such as the aspects of a text, go to the same part.
    """
    groups = hashes if groups is None else groups
    _, firsts, row = np.unique(hashes, return_index=True, return_inverse=True)
    _, distinct = np.unique(groups, return_index=True)
    # A text with conflicting labels is no fair test, and may be the only text of a class.
    barred = classes != classes[firsts][row]
    barred |= (
        np.bincount(classes[firsts], minlength=classes.max() + 1)[classes] < _MIN_TEXTS_IN_CLASS
    )
    barred |= False if learnt is None else learnt
    barred = np.isin(groups, groups[barred])
    distinct = np.random.default_rng(seed).permutation(distinct)
    if share is None:
        share = min(_SHARE, _ENOUGH_ROWS / len(distinct))
    chosen = []
    for number in np.unique(classes):
        members = distinct[classes[distinct] == number]
        wanted = min(math.ceil(share * len(members)), len(members) - 1)
        chosen.append(members[~barred[members]][:wanted])
    is_out = np.isin(groups, groups[np.concatenate(chosen)])
    return np.flatnonzero(~is_out), np.sort(firsts[is_out[firsts]])
