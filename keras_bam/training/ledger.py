"""Which texts a model has met, and what each added to its counts."""

import dataclasses
from typing import Self

import numpy as np

from keras_bam.bam.evidence import LENGTH_OFFSET


@dataclasses.dataclass(frozen=True)
class Ledger:
    """Lets a text be left out of its own evidence, and keeps it from counting twice.

    Attributes:
        prints: The fingerprints of the texts that are in the counts, sorted.
        votes: For each, its weight in each class: shape `(texts, classes)`.
        trained: The fingerprints of the texts that gradients have been taken on too.
            The others can still test the model, with their votes left out.
    """

    prints: np.ndarray
    votes: np.ndarray
    trained: np.ndarray

    @classmethod
    def empty(cls, classes: int) -> Self:
        """Returns the ledger of a model that has met nothing."""
        nothing = np.zeros(0, np.uint64)
        return cls(nothing, np.zeros((0, classes), np.float32), nothing)

    def counted(self, prints: np.ndarray) -> np.ndarray:
        """Says of each fingerprint whether its text is in the counts."""
        return np.isin(prints, self.prints)

    def trained_on(self, prints: np.ndarray) -> np.ndarray:
        """Says of each fingerprint whether gradients have been taken on its text."""
        return np.isin(prints, self.trained)

    def votes_of(self, prints: np.ndarray) -> np.ndarray:
        """Returns the votes of each fingerprint; zeros for one that is not counted."""
        votes = np.zeros((len(prints), self.votes.shape[1]), np.float32)
        found = self.counted(prints)
        votes[found] = self.votes[np.searchsorted(self.prints, prints[found])]
        return votes

    def with_rows(self, prints: np.ndarray, votes: np.ndarray, trained: bool) -> Self:
        """Enters rows. Copies share one entry, their mean, which replaces any older one."""
        distinct, entry, copies = np.unique(prints, return_inverse=True, return_counts=True)
        means = np.zeros((len(distinct), votes.shape[1]), np.float32)
        np.add.at(means, entry, votes / copies[entry, np.newaxis])
        merged, first = np.unique(np.concatenate([distinct, self.prints]), return_index=True)
        return type(self)(
            merged,
            np.concatenate([means, self.votes])[first],
            np.union1d(self.trained, distinct) if trained else self.trained,
        )


def cast_votes(targets: np.ndarray, weights: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Returns each row's weight, which is 1 on average, shared among the classes as its target."""
    # Each word of a short text says more about its label than each word of a long one.
    weights = weights / np.sqrt(lengths + LENGTH_OFFSET)
    return (targets * (weights / (weights.mean() or 1))[:, np.newaxis]).astype(np.float32)
