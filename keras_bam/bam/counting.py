"""Counts each class's words, word parts and word pairs, for the evidence layer."""

from collections.abc import Sequence

import numpy as np
from keras import ops
from scipy import sparse

from keras_bam.bam.evidence import NgramEvidence
from keras_bam.text.vocabulary import MAX_PARTS, Vocabulary

_TEXTS_AT_ONCE = 20_000
# With this many buckets for each pair, four in five unseen pairs find theirs empty.
_BUCKETS_PER_PAIR = 4
_LEAST_BUCKETS = 2**16
_MAX_PAIR_COUNTS = 2**24


def presence(features: np.ndarray, lengths: np.ndarray, width: int) -> sparse.csr_array:
    """Returns a matrix with a 1 where a text has a feature, however often.

    Args:
        features: All texts' features, end to end.
        lengths: How many of them each text has.
        width: How many features there are.
    """
    starts = np.concatenate([[0], np.cumsum(lengths)])
    ones = np.ones(len(features), np.float32)
    matrix = sparse.csr_array((ones, features, starts), (len(lengths), width), copy=True)
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix


def number_parts(vocabulary: Vocabulary) -> np.ndarray:
    """Returns the ids of each token's parts, padded with zeros."""
    numbers: dict[str, int] = {}
    table = np.zeros((len(vocabulary), MAX_PARTS), np.int32)
    for row, token in zip(table, vocabulary.tokens, strict=True):
        parts = [numbers.setdefault(part, len(numbers) + 1) for part in vocabulary.parts(token)]
        row[: len(parts)] = parts
    return table


def choose_pair_buckets(texts: Sequence[np.ndarray], classes: int) -> int:
    """Returns a size for the table of word pairs, which grows with the texts up to a cap."""
    ids = np.concatenate(texts).astype(np.int64)
    pairs = len(np.unique((ids[:-1] << 32) + ids[1:]))
    return min(max(_BUCKETS_PER_PAIR * pairs, _LEAST_BUCKETS), _MAX_PAIR_COUNTS // classes)


def count(
    layer: NgramEvidence | None,
    texts: Sequence[np.ndarray],
    weights: np.ndarray,
    factors: Sequence[np.ndarray] = (),
) -> None:
    """Adds each text's count weights to every feature that it has.

    Args:
        layer: The evidence, if the network has any.
        texts: Each text's ids.
        weights: Of shape `(texts, classes)`.
        factors: For each table of counts, a factor on what each of its features gets.
    """
    if layer is None:
        return
    totals = [np.zeros(counts.shape, np.float32) for counts in layer.counts]
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        chunk = slice(start, start + _TEXTS_AT_ONCE)
        # One long row. A zero before each text separates it from the one before, as in a batch.
        ids = np.concatenate([part for text in texts[chunk] for part in ([0], text)])
        lengths = np.array(list(map(len, texts[chunk])))
        kinds = layer.features(ids[np.newaxis].astype(np.int32))
        for total, features in zip(totals, kinds, strict=True):
            features = ops.convert_to_numpy(features)[0, ids > 0]
            found = presence(features.ravel(), lengths * features.shape[1], len(total))
            total += found.T @ weights[chunk]
    for total, factor in zip(totals, factors, strict=False):
        total *= factor[:, np.newaxis]
    layer.add_counts(totals)


def clear(layer: NgramEvidence | None) -> None:
    """Sets all counts to zero."""
    for counts in layer.counts if layer else ():
        counts.assign(ops.zeros_like(counts))
