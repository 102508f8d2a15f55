"""The one tokenizer: longest match over the vocabulary, made of graph ops."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf
import tensorflow_text

from keras_bam.text.vocabulary import PIECE_MARK, Vocabulary

# A text is rewritten in a private alphabet of symbols before it is matched. A letter
# has four symbols, which say whether it begins and whether it ends its word. So the
# word "not" cannot match inside "notable", and spaces are no longer needed.
_DROPPED, _SPACE = 0, 1
_BEGINS, _ENDS = 1, 2
_FIRST_LETTER = 32  # tensorflow-text keeps U+0011 for a dummy token of its own.
# The matcher wants a token for what it cannot match. Here nothing is left unmatched.
_NEVER_MATCHED = chr(0x10FFFF)

_LEAST_CHUNK, _MOST_CHUNK = 2**15, 2**20  # In characters.


class Tokenizer(tf.Module):
    """Turns raw text into ids, the same in training, in prediction and in an export.

    Args:
        vocabulary: The tokens to match.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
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

    def __call__(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """Maps strings of shape `(batch,)` to ids of shape `(batch, None)`."""
        codes = tf.strings.unicode_decode(texts, "UTF-8")
        last = self._symbols.shape[0] - 1
        symbols = codes.with_values(tf.gather(self._symbols, tf.minimum(codes.values, last)))
        symbols = self._mark_words(_keep(symbols, symbols.values != _DROPPED))
        symbols = _keep(symbols, symbols.values != _SPACE)
        ids = self._matcher.tokenize(tf.strings.unicode_encode(symbols, "UTF-8"))
        return _keep(ids, ids.values < self._size)

    def encode(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Returns the ids of each of any number of Python strings."""
        encoded = []
        for rows in chunks(texts):
            ids = self(as_tensor(texts[rows]))
            encoded += np.split(ids.values.numpy(), ids.row_splits.numpy()[1:-1])
        return encoded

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


def chunks(texts: Sequence[str], workers: int = 1) -> list[slice]:
    """Cuts `texts` into runs of bounded, about equal size, to share among `workers`."""
    sizes = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    total = int(sizes.max(initial=0))
    count = workers * math.ceil(total / (workers * _MOST_CHUNK))
    size = max(total // max(count, 1) + 1, _LEAST_CHUNK)
    starts = np.flatnonzero(np.diff(sizes // size, prepend=-1)).tolist()
    return [slice(start, end) for start, end in itertools.pairwise([*starts, len(texts)])]


def as_tensor(texts: Sequence[str]) -> tf.Tensor:
    """Returns `texts` as a tensor, less the halves of emoji that a length limit has cut."""
    return tf.constant([text.encode("utf-8", "ignore") for text in texts], tf.string)


def _keep(rows: tf.RaggedTensor, wanted: tf.Tensor) -> tf.RaggedTensor:
    # Several times as fast as `tf.ragged.boolean_mask`.
    kept = tf.where(wanted)[:, 0]
    splits = tf.searchsorted(kept, rows.row_splits, out_type=tf.int64)
    return tf.RaggedTensor.from_row_splits(tf.gather(rows.values, kept), splits, validate=False)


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
