"""Tokenised rows, with what a network should answer for each."""

import dataclasses
import hashlib
import json
from typing import Any, Self

import numpy as np
import tensorflow as tf

from keras_bam.training import batching
from keras_bam.training.plan import Shuffler
from keras_bam.training.splits import Split, TrainingData


@dataclasses.dataclass(frozen=True)
class EncodedDataset:
    """What one epoch goes through.

    Attributes:
        ids: Each row's tokens.
        features: The network's other inputs, with a row for each.
        targets: Each row's class index, or its probabilities.
        weights: Its weight in the loss.
        group_ids: A number from 0. Rows that share one stay together, and count as one text.
        has_unlabelled: Whether some rows have no right answer, and so no weight.
    """

    ids: list[np.ndarray]
    features: dict[str, np.ndarray]
    targets: np.ndarray
    weights: np.ndarray
    group_ids: np.ndarray
    has_unlabelled: bool

    @classmethod
    def from_split(
        cls, data: TrainingData, split: Split, ids: list[np.ndarray], **features: np.ndarray
    ) -> Self:
        """Takes one split of `data`. Any `ids` after those of its rows are of unlabelled rows."""
        targets = split.targets
        if not (data.is_soft or data.multi_label):
            targets = split.truth.argmax(axis=1).astype(np.int32)
        extra = len(ids) - len(split)
        targets = np.pad(targets, [(0, extra)] + [(0, 0)] * (targets.ndim - 1))
        weights = np.pad(data.loss_weights(split), (0, extra))
        return cls(ids, features, targets, weights, np.arange(len(ids)), extra > 0)

    @property
    def texts(self) -> int:
        """How many texts the network reads."""
        return int(self.group_ids.max(initial=-1)) + 1

    @property
    def is_soft(self) -> bool:
        """Whether the targets are probabilities."""
        return self.targets.ndim == 2

    def batches(
        self, batch_size: int, max_tokens: int, replicas: int, shuffler: Shuffler | None = None
    ) -> tf.data.Dataset | None:
        """Returns the batches, of up to `max_tokens` for each replica; `None` for no rows."""
        if not self.texts:
            return None
        columns = self.features, self.targets, self.weights
        sizes = batch_size, max_tokens * replicas
        return batching.batches(self.ids, columns, self.group_ids, *sizes, shuffler, replicas)

    def digest(self, *settings: Any) -> str:
        """Returns a hash of these rows and `settings`, which decide the course of a run."""
        digest = hashlib.sha256(json.dumps(settings, default=int).encode())
        for array in (*self.ids, self.targets, self.weights, self.group_ids):
            digest.update(array.tobytes())
        return digest.hexdigest()
