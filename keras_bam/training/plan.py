"""Which texts share a batch: those of about the same length, so that little is padding."""

from typing import Any

import keras
import numpy as np


class Shuffler(keras.callbacks.Callback):
    """Ties the order of the rows to the epoch, however often Keras opens the dataset."""

    def __init__(self, *seed: int) -> None:
        super().__init__()
        self._seed = seed
        self._epoch = 0

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        """Moves on to the epoch's own order."""
        self._epoch = epoch

    def rng(self) -> np.random.Generator:
        """Returns this epoch's random numbers, from their start."""
        return np.random.default_rng([*self._seed, self._epoch])


def plan_epoch(
    lengths: np.ndarray, batch_size: int, max_tokens: int, rng: np.random.Generator | None
) -> list[np.ndarray]:
    """Returns the rows of each batch. How many batches there are does not depend on `rng`.

    Args:
        lengths: Each text's count of tokens.
        batch_size: Texts in a batch.
        max_tokens: Past this, a batch is cut short: one long text must not set its memory.
        rng: Draws other batches, in another order. Without it, they go from short to long.
    """
    ends = _batch_ends(np.sort(lengths), batch_size, max_tokens)
    if rng is None:
        return np.split(np.argsort(lengths, kind="stable"), ends[:-1])
    # The noise lets a text meet other neighbours in each epoch.
    groups = np.split(np.argsort(lengths * rng.uniform(0.85, 1.15, len(lengths))), ends[:-1])
    return [groups[i] for i in rng.permutation(len(groups))]


def _batch_ends(sorted_lengths: np.ndarray, batch_size: int, max_tokens: int) -> list[int]:
    ends = [0]
    while ends[-1] < len(sorted_lengths):
        widths = sorted_lengths[ends[-1] : ends[-1] + batch_size]
        fitting = np.count_nonzero(widths * np.arange(1, len(widths) + 1) <= max_tokens)
        ends.append(ends[-1] + max(int(fitting), 1))
    return ends[1:]
