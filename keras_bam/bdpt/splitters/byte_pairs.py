"""RoBERTa's byte-level BPE in graph ops. KerasHub's does not say where a piece stands."""

import numpy as np
import tensorflow as tf

from keras_bam.bdpt.splitters.characters import look_up
from keras_bam.graph.ragged import positions_in
from keras_bam.text.byte_pairs import BYTE_TOKENS, LAST_SPACES, WORD, character_class
from keras_bam.text.vocabulary import BytePairVocabulary

_NO_RANK = 2**31 - 1


class BytePairSplitter:
    """Merges all words at once: in each round, the pair with the lowest rank in each word."""

    def __init__(self, vocabulary: BytePairVocabulary) -> None:
        numbers = {token: number for number, token in enumerate(vocabulary.tokens)}
        pairs = [merge.split(" ") for merge in vocabulary.merges]
        self._size = len(vocabulary)
        # A last key, above that of any pair, ends every search.
        keys = np.array([numbers[a] * self._size + numbers[b] for a, b in pairs] + [self._size**2])
        self._keys = tf.constant(np.sort(keys), tf.int64)
        self._ranks = tf.constant(np.argsort(keys, kind="stable"), tf.int32)
        self._merged = tf.constant([numbers[a + b] for a, b in pairs] + [0])
        self._byte_ids = tf.constant([numbers[token] for token in BYTE_TOKENS])

    def __call__(self, codes: tf.RaggedTensor) -> tf.RaggedTensor:
        """Returns each piece's id, start and end."""
        classes = codes.with_values(look_up(_class_code, codes.values))
        values, owners = _utf8(codes.values)
        words = tf.gather(_word_numbers(classes), owners)
        ids, firsts = self._merge(tf.gather(self._byte_ids, values), words)

        # The first and the last character of each piece.
        lasts = tf.concat([firsts, [tf.size(values)]], axis=0)[1:] - 1
        firsts, lasts = tf.gather(owners, firsts), tf.gather(owners, lasts)
        positions = positions_in(codes)
        is_space = (classes.values == ord(" ")) | (classes.values == ord("W"))
        starts = tf.gather(positions + tf.cast(is_space, tf.int32), firsts)
        ends = tf.gather(positions, lasts) + 1
        starts = tf.where(tf.gather(is_space, lasts), ends, starts)
        splits = tf.searchsorted(tf.cast(firsts, tf.int64), codes.row_splits, out_type=tf.int64)
        columns = tf.stack([ids, starts, ends], axis=1)
        return tf.RaggedTensor.from_row_splits(columns, splits, validate=False)

    def _merge(self, ids: tf.Tensor, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Takes each byte's id and word. Returns each piece's id, and its first byte's index."""

        def merge_once(_: tf.Tensor, ids: tf.Tensor, firsts: tf.Tensor) -> tuple[tf.Tensor, ...]:
            own, places = tf.gather(words, firsts), tf.range(tf.size(ids))
            keys = tf.cast(ids, tf.int64) * self._size + tf.cast(tf.roll(ids, -1, 0), tf.int64)
            found = tf.searchsorted(self._keys, keys)
            has_next = (tf.roll(own, -1, 0) == own) & (places < tf.size(ids) - 1)
            is_pair = has_next & (tf.gather(self._keys, found) == keys)
            ranks = tf.gather(self._ranks, found)
            is_best = is_pair & _is_least(tf.where(is_pair, ranks, _NO_RANK), own)
            is_best &= _is_least(tf.where(is_best, places, _NO_RANK), own)
            ids = tf.where(is_best, tf.gather(self._merged, ranks), ids)
            kept = tf.where(~tf.roll(is_best, 1, 0))[:, 0]
            return tf.reduce_any(is_best), tf.gather(ids, kept), tf.gather(firsts, kept)

        _, ids, firsts = tf.while_loop(
            lambda has_merged, *_: has_merged,
            merge_once,
            (tf.size(ids) > 0, ids, tf.range(tf.size(ids))),
            shape_invariants=(tf.TensorShape([]), tf.TensorShape([None]), tf.TensorShape([None])),
        )
        return ids, firsts


def _class_code(character: str) -> int:
    return ord(character_class(character))


def _word_numbers(classes: tf.RaggedTensor) -> tf.Tensor:
    """Returns the number of each character's word, counted from 0 through all texts."""
    marked = tf.strings.unicode_encode(classes, "UTF-8")
    for pattern, replacement in (*LAST_SPACES, (WORD, r"|\0")):
        marked = tf.strings.regex_replace(marked, pattern, replacement)
    is_mark = tf.strings.unicode_decode(marked, "UTF-8").values == ord("|")
    return tf.boolean_mask(tf.cumsum(tf.cast(is_mark, tf.int32)), ~is_mark) - 1


def _utf8(codes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the bytes of code points, and the index of each byte's code point."""
    sizes = 1 + sum(tf.cast(codes >= limit, tf.int32) for limit in (0x80, 0x800, 0x10000))
    places = tf.ragged.range(sizes)
    owners = tf.cast(places.value_rowids(), tf.int32)
    sizes = tf.gather(sizes, owners)
    bits = tf.gather(codes, owners) // tf.gather([1, 2**6, 2**12, 2**18], sizes - 1 - places.values)
    leading = tf.gather([0, 0xC0, 0xE0, 0xF0], sizes - 1) + bits
    return tf.where(places.values == 0, leading, 0x80 + bits % 2**6), owners


def _is_least(values: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    """Says of each value whether it is the least of its group. The groups are in order."""
    return values == tf.gather(tf.math.segment_min(values, groups), groups)
