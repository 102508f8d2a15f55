"""Encoded rows, with what a network should answer for each."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from keras_bam.core.results import Label
from keras_bam.data.classes import class_numbers
from keras_bam.data.examples import Examples
from keras_bam.training import batching
from keras_bam.training.ledger import Ledger
from keras_bam.training.plan import Shuffler


class Lesson:
    """What one epoch goes through.

    Args:
        examples: The labelled rows.
        ids: Their tokens, and then those of any rows with no label.
        classes: The model's labels.
        weight_of_class: Each class's weight in the loss.
        is_soft: Whether the targets are probabilities, and not class numbers.
        tags_aspects: Whether the network reads each text once, and learns to find its aspects.
            Only then are the rows with no label gone through.

    Attributes:
        texts: How many texts the network reads.
    """

    def __init__(
        self,
        examples: Examples,
        ids: list[np.ndarray],
        classes: Sequence[Label],
        weight_of_class: np.ndarray,
        is_soft: bool,
        tags_aspects: bool,
    ) -> None:
        self._prints = examples.prints
        self._ids = ids if tags_aspects else ids[: len(examples)]
        truth = class_numbers(examples.labels, classes)
        self._targets = examples.targets(classes) if is_soft else truth
        self._weights = examples.weights * weight_of_class[truth]
        self._bundles = _number_texts(ids) if tags_aspects else np.arange(len(examples))
        self.texts = int(self._bundles.max(initial=-1)) + 1

    def batches(
        self,
        ledger: Ledger,
        max_tokens: int,
        strategy: tf.distribute.Strategy,
        batch_size: int,
        shuffler: Shuffler | None = None,
    ) -> tf.data.Dataset | None:
        """Returns the batches, of up to `max_tokens` for each replica; `None` for no rows."""
        if not self.texts:
            return None
        unlabelled, replicas = len(self._ids) - len(self._prints), strategy.num_replicas_in_sync
        columns = (
            np.pad(column, [(0, unlabelled)] + [(0, 0)] * (column.ndim - 1))
            for column in (ledger.votes_of(self._prints), self._targets, self._weights)
        )
        sizes = batch_size, max_tokens * replicas
        return batching.batches(
            self._ids, tuple(columns), self._bundles, *sizes, shuffler, replicas
        )

    def digest(self, *settings: Any) -> str:
        """Returns a hash of these rows and `settings`, which decide the course of a run."""
        arrays = self._prints, self._targets, self._weights, self._bundles
        plain = json.dumps(settings, default=int).encode()
        return hashlib.sha256(plain + b"".join(map(np.ndarray.tobytes, arrays))).hexdigest()


def _number_texts(ids: list[np.ndarray]) -> np.ndarray:
    """Returns a number from 0 for each row, which is the same for rows of the same tokens."""
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(row[:, 0].tobytes(), len(numbers)) for row in ids], int)
