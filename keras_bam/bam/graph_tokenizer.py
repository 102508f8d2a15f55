"""BAM's tokenizer in graph ops, for a SavedModel. A property test holds it equal to Python's."""

import numpy as np
import tensorflow as tf
import tensorflow_text

from keras_bam.graph.ragged import keep, matched_spans, positions_in
from keras_bam.text.longest_match import (
    ALLOWANCE,
    BEGINS,
    DROPPED,
    ENDS,
    FIRST_LETTER,
    PIECE_MARK,
    SPACE,
    SPLIT_CONTRACTION,
)
from keras_bam.text.tokenizer import Tokenizer

# The matcher wants a token for what it cannot match. Here nothing is left unmatched.
_NEVER_MATCHED = chr(0x10FFFF)


class GraphTokenizer:
    """Does what `tokenizer` does, with its tables."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        vocabulary, plain = tokenizer.vocabulary, tokenizer.plain
        self._end_of_letters = plain.end_of_letters
        self._joins_contractions = plain.joins_contractions
        self._size = len(vocabulary)
        # With every letter as a piece in every position, any text can be matched. These
        # last ids are not passed on.
        mark, letters = PIECE_MARK, vocabulary.letters
        lone_letters = [p for c in letters for p in (c + mark, mark + c + mark, mark + c)]
        spelt = ["".join(map(chr, plain.spell(t))) for t in (*vocabulary.tokens[1:], *lone_letters)]
        with tf.init_scope():
            self._matcher = tensorflow_text.FastWordpieceTokenizer(
                [_NEVER_MATCHED, *spelt],
                unknown_token=_NEVER_MATCHED,
                suffix_indicator="",
                no_pretokenization=True,
                max_bytes_per_word=2**31 - 1,
                token_out_type=tf.int32,
            )
            self._symbols = tf.constant(plain.symbols)
            self._letter_sizes = tf.constant(plain.letter_sizes, tf.float32)
            self._credits = tf.constant(np.pad(plain.credits, (0, len(lone_letters))), tf.float32)

    def __call__(self, text: tf.Tensor) -> tf.RaggedTensor:
        """Maps strings of shape `(batch,)` to ids of shape `(batch, None)`."""
        codes = self._decode(text)
        symbols = codes.with_values(tf.gather(self._symbols, codes.values))
        symbols = self._mark_words(keep(symbols, symbols.values != DROPPED))
        # A space's symbol is not a code point, so encoding skips it.
        ids = self._matcher.tokenize(tf.strings.unicode_encode(symbols, "UTF-8", errors="ignore"))
        return keep(ids, self._is_passed_on(ids, codes))

    def with_words(self, text: tf.Tensor) -> tuple[tf.RaggedTensor, tf.Tensor, tf.RaggedTensor]:
        """Returns the ids; the number of each one's word; and each word's start and end.

        The pieces of a run of letters are one word. Words are numbered through all the texts.
        """
        codes = self._decode(text)
        symbols = codes.with_values(tf.gather(self._symbols, codes.values))
        positions, is_read = positions_in(symbols), symbols.values != DROPPED
        symbols = self._mark_words(keep(symbols, is_read))
        positions = tf.boolean_mask(tf.boolean_mask(positions, is_read), symbols.values != SPACE)
        symbols = keep(symbols, symbols.values != SPACE)
        ids, first, last = matched_spans(self._matcher, symbols)

        opening = tf.gather(symbols.values, first)
        opens_word = (opening >= self._end_of_letters) | (opening % 2 == BEGINS)
        closes_word = tf.roll(opens_word, -1, 0)
        starts = tf.gather(positions, tf.boolean_mask(first, opens_word))
        ends = tf.gather(positions, tf.boolean_mask(last, closes_word)) + 1
        spans = keep(ids, opens_word).with_values(tf.stack([starts, ends], axis=1))

        # A word of which no piece is known is not among the words.
        is_known = self._is_passed_on(ids, codes)
        word = tf.boolean_mask(tf.cumsum(tf.cast(opens_word, tf.int32)) - 1, is_known)
        is_kept = tf.math.unsorted_segment_sum(tf.ones_like(word), word, tf.size(starts)) > 0
        numbers = tf.cumsum(tf.cast(is_kept, tf.int32)) - 1
        return keep(ids, is_known), tf.gather(numbers, word), keep(spans, is_kept)

    def _decode(self, text: tf.Tensor) -> tf.RaggedTensor:
        if self._joins_contractions:
            text = tf.strings.regex_replace(text, SPLIT_CONTRACTION, "\u200b\\1")
        codes = tf.strings.unicode_decode(text, "UTF-8")
        return codes.with_values(tf.minimum(codes.values, self._symbols.shape[0] - 1))

    def _is_passed_on(self, ids: tf.RaggedTensor, codes: tf.RaggedTensor) -> tf.Tensor:
        """Says of each id whether it is in the vocabulary, and its text can be read."""

        def row_sums(table: tf.Tensor, rows: tf.RaggedTensor) -> tf.Tensor:
            values = tf.gather(table, rows.values)
            return tf.math.unsorted_segment_sum(values, rows.value_rowids(), rows.nrows())

        balance = ALLOWANCE + row_sums(self._credits, ids) - row_sums(self._letter_sizes, codes)
        return (ids.values < self._size) & tf.gather(balance >= 0, ids.value_rowids())

    def _mark_words(self, symbols: tf.RaggedTensor) -> tf.RaggedTensor:
        values, splits = symbols.values, symbols.row_splits
        letter = (values >= FIRST_LETTER) & (values < self._end_of_letters)
        # One entry for each gap between characters: is it inside a word?
        inside = tf.pad(letter, [[1, 0]]) & tf.pad(letter, [[0, 1]])
        inside = tf.tensor_scatter_nd_update(
            inside, tf.expand_dims(splits, 1), tf.zeros_like(splits, tf.bool)
        )
        begins = tf.cast(letter & ~inside[:-1], tf.int32)
        ends = tf.cast(letter & ~inside[1:], tf.int32)
        return symbols.with_values(values + BEGINS * begins + ENDS * ends)
