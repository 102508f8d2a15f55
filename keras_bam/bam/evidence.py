"""Naive Bayes evidence, as an input to the network."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_bam.bam.lookup import TABLE_DTYPE, look_up
from keras_bam.layers.types import Shape, Tensor

# Every feature starts as if this many texts had it, split as the classes are.
_PSEUDO_COUNT = 2.0
# These bring log ratios and log counts to about the size of a word vector's entries.
_RATIO_SCALE, _COUNT_SCALE = 2 / 3, 1 / 5
_CELLS_AT_ONCE = 2**18  # Rows times classes, which bounds the memory of making the tables.


@keras.saving.register_keras_serializable("keras_bam")
class NgramEvidence(keras.layers.Layer):
    """Says how strongly each word, its parts and the pair that it ends point to each class.

    The evidence of a feature for a class is the log of how much likelier the feature is
    in that class than in the others. Beside it stands the log of the feature's count,
    which says how far to trust it. The counts are set by `add_counts`, not by gradients.

    In training, a text's own counts are taken off the counts first. Otherwise every rare
    word would give the label away, and the network would learn to trust rare words.
    With these leave-one-out counts, the evidence is as reliable as it will be for a new text.

    Args:
        vocabulary_size: How many ids there are, counting 0, which is padding.
        parts_per_word: The width of `word_parts`.
        parts: How many part ids there are, counting 0, which is padding.
        pair_buckets: How many counts the pairs are hashed to.
        classes: How many classes there are.
        multi_label: Whether a text can have several of them. The evidence for each then compares
            the texts that have it with those that do not, and a last column counts all texts.

    Call arguments:
        ids: Integers of shape `(batch, length)`.
        own_counts: What each text added to the counts, of shape `(batch, columns)`.
            Without it, the evidence is read from tables made beforehand.
        gates: Of shape `(batch, length)`. As a word fades, so does its half of each pair that
            it is in, and its neighbours begin to form a pair.

    Returns:
        Evidence of shape `(batch, length, 3 * classes + 2)`; or of width 5 for two
        classes that exclude each other, where one's ratio is minus the other's.
    """

    def __init__(
        self,
        vocabulary_size: int,
        parts_per_word: int,
        parts: int,
        pair_buckets: int,
        classes: int,
        multi_label: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size = vocabulary_size
        self.parts_per_word = parts_per_word
        self.parts = parts
        self.pair_buckets = pair_buckets
        self.classes = classes
        self.multi_label = multi_label
        self.columns = classes + 1 if multi_label else classes
        self._ratios = 1 if self.columns == 2 else classes

    def build(self, ids_shape: Shape) -> None:
        def table(name: str, *shape: int, dtype: str = "float32") -> keras.Variable:
            return self.add_weight(shape, "zeros", dtype, trainable=False, name=name)

        words, pairs = self.vocabulary_size, self.pair_buckets + self.vocabulary_size
        self.word_parts = table("word_parts", words, self.parts_per_word, dtype=TABLE_DTYPE)
        self.pair_offsets = table("pair_offsets", words, dtype=TABLE_DTYPE)
        self.class_prior = table("class_prior", self.classes)
        self.counts = (
            table("word_counts", words, self.columns),
            table("part_counts", self.parts, self.columns),
            table("pair_counts", pairs, self.columns),
        )
        self.word_table = table("word_table", words, 2 * self._ratios + 1)
        self.pair_table = table("pair_table", pairs, self._ratios + 1)

    def call(
        self, ids: Tensor, own_counts: Tensor | None = None, gates: Tensor | None = None
    ) -> Tensor:
        pairs = self._pairs(ids)
        if own_counts is None:
            of_words = ops.take(self.word_table, ids, axis=0)
            of_pairs = ops.take(self.pair_table, pairs, axis=0)
        else:
            own_counts = ops.expand_dims(own_counts, 1)
            of_words = self._word_evidence(ids, own_counts)
            of_pairs = self._evidence(self.counts[2], pairs, own_counts)
        if gates is not None:
            # The caller scales this by the word's own gate, which leaves each word half the pair.
            before = ops.expand_dims(
                ops.pad(gates, [[0, 0], [1, 0]], constant_values=1)[:, :-1], -1
            )
            across = ops.take(self.pair_table, self._pairs(ids, gap=2), axis=0)
            of_pairs *= ops.sqrt(before / ops.expand_dims(gates, -1))
            of_pairs += across * (1 - before) / 2
        return ops.concatenate([of_words, of_pairs], axis=-1)

    def features(self, ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the rows of `counts` that each position reads, each `(batch, length, n)`."""
        parts = look_up(self.word_parts, ids)
        return ops.expand_dims(ids, -1), parts, ops.expand_dims(self._pairs(ids), -1)

    def total(self, counts: Tensor) -> Tensor:
        """Returns how many texts the rows of `counts` stand for, as a last axis of size 1."""
        return counts[..., -1:] if self.multi_label else ops.sum(counts, axis=-1, keepdims=True)

    def add_counts(self, counts: Sequence[np.ndarray]) -> None:
        """Adds to `counts`, and makes the tables anew."""
        for variable, more in zip(self.counts, counts, strict=True):
            is_feature = np.arange(len(more))[:, np.newaxis] > 0
            variable.assign(ops.relu(variable + more * is_feature))
        totals = ops.sum(self.counts[0], axis=0) + 1
        # One more text with no label keeps a prior below 1, even if every text has the label.
        self.class_prior.assign(
            totals[: self.classes] / (self.total(totals) + int(self.multi_label))
        )
        no_counts = ops.zeros((1, self.columns))

        def in_parts(evidence: Callable[[Tensor], Tensor], rows: int) -> Tensor:
            step = _CELLS_AT_ONCE // self.classes
            starts = range(0, rows, step)
            return ops.concatenate([evidence(ops.arange(i, min(i + step, rows))) for i in starts])

        of_words = functools.partial(self._word_evidence, own_counts=no_counts)
        of_pairs = functools.partial(self._evidence, self.counts[2], own_counts=no_counts)
        self.word_table.assign(in_parts(of_words, self.vocabulary_size))
        self.pair_table.assign(in_parts(of_pairs, self.pair_table.shape[0]))

    def sum_of_ratios(self, parts: float = 1, pair: float = 1) -> np.ndarray:
        """Returns the kernel that adds the evidence up into each class's logit.

        Args:
            parts: The weight of a word's parts, where that of the word itself is 1.
            pair: The weight of the pair that it ends.
        """
        ratio = np.array([[-0.5, 0.5]]) if self._ratios == 1 else np.eye(self.classes)
        count = np.zeros((1, self.classes))
        return np.concatenate([parts * ratio, ratio, count, pair * ratio, count])

    def _pairs(self, ids: Tensor, gap: int = 1) -> Tensor:
        # A random offset for the first word, plus the second's id: a hash that needs
        # neither 64-bit integers nor a remainder.
        previous = ops.pad(ids, [[0, 0], [gap, 0]])[:, :-gap]
        return look_up(self.pair_offsets, previous) + ids

    def _word_evidence(self, ids: Tensor, own_counts: Tensor) -> Tensor:
        parts = look_up(self.word_parts, ids)
        of_parts = self._evidence(self.counts[1], parts, ops.expand_dims(own_counts, -2))[..., :-1]
        number = ops.sum(ops.cast(parts > 0, of_parts.dtype), axis=-1, keepdims=True)
        of_parts = ops.sum(of_parts, axis=-2) * ops.rsqrt(ops.maximum(number, 1))
        return ops.concatenate([of_parts, self._evidence(self.counts[0], ids, own_counts)], axis=-1)

    def _evidence(self, counts: keras.Variable, rows: Tensor, own_counts: Tensor) -> Tensor:
        inside = ops.relu(ops.take(counts, rows, axis=0) - own_counts)
        total, own = self.total(inside), slice(self.classes - self._ratios, self.classes)
        inside, prior = inside[..., own], self.class_prior[own]
        outside = ops.relu(total - inside)
        ratios = ops.log((inside / prior + _PSEUDO_COUNT) / (outside / (1 - prior) + _PSEUDO_COUNT))
        return ops.concatenate([_RATIO_SCALE * ratios, _COUNT_SCALE * ops.log(1 + total)], axis=-1)

    def compute_output_shape(self, ids_shape: Shape) -> Shape:
        return (*ids_shape, 3 * self._ratios + 2)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "vocabulary_size": self.vocabulary_size,
            "parts_per_word": self.parts_per_word,
            "parts": self.parts,
            "pair_buckets": self.pair_buckets,
            "classes": self.classes,
            "multi_label": self.multi_label,
        }
