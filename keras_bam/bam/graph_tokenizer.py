"""The one tokenizer: longest match over the vocabulary, made of graph ops."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text

from keras_bam.graph.features import encode
from keras_bam.graph.ragged import keep, matched_spans, places_in
from keras_bam.text.vocabulary import PIECE_MARK, Vocabulary

# A text is rewritten in a private alphabet of symbols before it is matched. A letter
# has four symbols, which say whether it begins and whether it ends its word. So the
# word "not" cannot match inside "notable", and spaces are no longer needed.
_DROPPED, _SPACE = 0, -1
_BEGINS, _ENDS = 1, 2
_FIRST_LETTER = 32  # tensorflow-text keeps U+0011 for a dummy token of its own.
# The matcher wants a token for what it cannot match. Here nothing is left unmatched.
_NEVER_MATCHED = chr(0x10FFFF)


class Tokenizer:
    """Turns raw text into ids, the same in training, in prediction and in an export.

    Args:
        vocabulary: The tokens to match.
    """

    inputs: Sequence[str] = ("text",)
    max_length: int | None = None

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        letters = vocabulary.letters
        self._end_of_letters = _FIRST_LETTER + 4 * len(letters)
        others = [t for t in vocabulary.tokens if len(t) == 1 and t not in letters]
        symbols = {letter: _FIRST_LETTER + 4 * i for i, letter in enumerate(letters)}
        symbols |= {other: self._end_of_letters + i for i, other in enumerate(others)}

        # With every letter as a piece in every position, any text can be matched. These
        # last ids are noise to a classifier, and are not passed on.
        self._size = len(vocabulary)
        mark = PIECE_MARK
        lone_letters = [p for c in letters for p in (c + mark, mark + c + mark, mark + c)]
        spelt = [_spell(t, symbols, letters) for t in (*vocabulary.tokens[1:], *lone_letters)]
        self._matcher = tensorflow_text.FastWordpieceTokenizer(
            [_NEVER_MATCHED, *spelt],
            unknown_token=_NEVER_MATCHED,
            suffix_indicator="",
            no_pretokenization=True,
            max_bytes_per_word=2**31 - 1,
            token_out_type=tf.int32,
        )
        self._symbols = tf.constant(_symbol_table(vocabulary, symbols))

    def __call__(self, text: tf.Tensor) -> tf.RaggedTensor:
        """Maps strings of shape `(batch,)` to ids of shape `(batch, None)`."""
        symbols = self._read(text)
        symbols = self._mark_words(keep(symbols, symbols.values != _DROPPED))
        # Spaces are no code points, so they are passed over at no cost.
        ids = self._matcher.tokenize(tf.strings.unicode_encode(symbols, "UTF-8", errors="ignore"))
        return keep(ids, ids.values < self._size)

    def with_words(self, text: tf.Tensor) -> tuple[tf.RaggedTensor, tf.Tensor, tf.RaggedTensor]:
        """Returns the ids; the number of each one's word; and each word's start and end.

        The pieces of a run of letters are one word. Words are numbered through all the texts.
        """
        symbols = self._read(text)
        places, is_read = places_in(symbols), symbols.values != _DROPPED
        symbols = self._mark_words(keep(symbols, is_read))
        places = tf.boolean_mask(tf.boolean_mask(places, is_read), symbols.values != _SPACE)
        symbols = keep(symbols, symbols.values != _SPACE)
        ids, first, last = matched_spans(self._matcher, symbols)

        opening = tf.gather(symbols.values, first)
        opens_word = (opening >= self._end_of_letters) | ((opening - _FIRST_LETTER) % 2 == _BEGINS)
        closes_word = tf.roll(opens_word, -1, 0)
        starts = tf.gather(places, tf.boolean_mask(first, opens_word))
        ends = tf.gather(places, tf.boolean_mask(last, closes_word)) + 1
        spans = keep(ids, opens_word).with_values(tf.stack([starts, ends], axis=1))

        # A word of which no piece is known is not among the words.
        is_known = ids.values < self._size
        word = tf.boolean_mask(tf.cumsum(tf.cast(opens_word, tf.int32)) - 1, is_known)
        is_kept = tf.math.unsorted_segment_sum(tf.ones_like(word), word, tf.size(starts)) > 0
        numbers = tf.cumsum(tf.cast(is_kept, tf.int32)) - 1
        return keep(ids, is_known), tf.gather(numbers, word), keep(spans, is_kept)

    def encode(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Returns the ids of each of any number of Python strings."""
        return encode(self, {"text": texts})

    def tables(self) -> dict[str, Any]:
        """Returns all that a device needs to do the same, as JSON's types."""
        return {"kind": "longest_match", **self._vocabulary.get_config()}

    def _read(self, text: tf.Tensor) -> tf.RaggedTensor:
        codes, last = tf.strings.unicode_decode(text, "UTF-8"), self._symbols.shape[0] - 1
        return codes.with_values(tf.gather(self._symbols, tf.minimum(codes.values, last)))

    def _mark_words(self, symbols: tf.RaggedTensor) -> tf.RaggedTensor:
        values, splits = symbols.values, symbols.row_splits
        letter = (values >= _FIRST_LETTER) & (values < self._end_of_letters)
        # One entry for each gap between characters: is it inside a word?
        inside = tf.pad(letter, [[1, 0]]) & tf.pad(letter, [[0, 1]])
        inside = tf.tensor_scatter_nd_update(
            inside, tf.expand_dims(splits, 1), tf.zeros_like(splits, tf.bool)
        )
        begins = tf.cast(letter & ~inside[:-1], tf.int32)
        ends = tf.cast(letter & ~inside[1:], tf.int32)
        return symbols.with_values(values + _BEGINS * begins + _ENDS * ends)


def _spell(token: str, symbols: dict[str, int], letters: str) -> str:
    """Writes a token as `Tokenizer.__call__` writes it where it stands in a text."""
    in_word = [False, *(c in letters or c == PIECE_MARK for c in token), False]
    return "".join(
        chr(symbols[c] + (c in letters) * (_BEGINS * (not before) + _ENDS * (not after)))
        for c, before, after in zip(token, in_word, in_word[2:], strict=False)
        if c in symbols
    )


def _symbol_table(vocabulary: Vocabulary, symbols: dict[str, int]) -> np.ndarray:
    """Maps code points to symbols. The last entry serves all higher code points."""
    readings = dict.fromkeys(vocabulary.dropped, _DROPPED)
    for character, symbol in symbols.items():
        readings |= dict.fromkeys(character + vocabulary.variants.get(character, ""), symbol)
    codes = [ord(character) for character in readings]
    table = np.full(max(codes) + 2, _SPACE, np.int32)
    table[codes] = list(readings.values())
    return table
