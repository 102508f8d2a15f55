"""BERT's tokenizer, made of graph ops, with each piece's span in the user's text."""

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text

from keras_bam.graph.features import as_tensors
from keras_bam.graph.ragged import keep, matched_spans, positions_in, to_rows
from keras_bam.text import syntax as syntax_codes
from keras_bam.text.features import Features, chunks
from keras_bam.text.vocabulary import BertVocabulary
from keras_bam.text.wordpiece import Tokenizer as PlainTokenizer

_LAST_CODE = 0x30000  # It stands for all higher code points too.
_ID, _START = 0, 1


class WordPieceTokenizer:
    """Lays a row out as `[CLS]` text `[SEP]`, then its second segment, if any, and `[SEP]`.

    Each token is five integers: its id; its segment, from 1; whether it is in the aspect; its
    syntax block, from 1; and its distance in the tree.

    A text that is too long keeps its last tokens, where a conclusion often stands, and the rest
    around its aspect or from its start.

    Args:
        vocabulary: The checkpoint's tokens, and how it folds text.
        inputs: `"text"`; and any of `"start"` with `"end"`, `"parent"` and `"syntax"`.
        max_length: The most tokens in a row.
        repeats_aspect: Whether the aspect is the second segment, as a parent is.

    Attributes:
        continues_word: Whether each id is that of a piece after a word's first.
    """

    def __init__(
        self,
        vocabulary: BertVocabulary,
        inputs: Sequence[str],
        max_length: int,
        repeats_aspect: bool = False,
    ) -> None:
        self.continues_word = np.array([token.startswith("##") for token in vocabulary.tokens])
        self._repeats_aspect = repeats_aspect
        self.inputs = inputs
        self.max_length = max_length
        self._vocabulary = vocabulary
        self._first, self._separator, self._unknown = map(
            vocabulary.tokens.index, ("[CLS]", "[SEP]", "[UNK]")
        )
        # The matcher refuses a token that stands twice, as a few do in Chinese checkpoints.
        numbers = {token: number for number, token in enumerate(vocabulary.tokens) if token}
        self._numbers = tf.constant(list(numbers.values()))
        self._matcher = tensorflow_text.FastWordpieceTokenizer([*numbers], token_out_type=tf.int32)
        table = _folding_table(vocabulary.lowercase, vocabulary.strip_accents)
        self._folded, self._splits = map(tf.constant, table)
        characters = np.arange(_LAST_CODE + 1, dtype="<u4").view("<U1")
        self._is_letter = tf.constant(np.strings.isalpha(characters))

    def __call__(self, **inputs: tf.Tensor) -> tf.RaggedTensor:
        """Returns tokens of shape `(batch, None, 5)`."""
        return self.with_spans(**inputs)[0]

    def with_spans(
        self,
        text: tf.Tensor,
        start: tf.Tensor | None = None,
        end: tf.Tensor | None = None,
        parent: tf.Tensor | None = None,
        syntax: tf.Tensor | None = None,
    ) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Returns the tokens; and the start and end of each that is from the text, else zeros."""
        codes, nothing = _decode(text), tf.zeros_like(text, tf.int32)
        start, end = (nothing, nothing) if start is None else (start, end)
        if parent is None:
            positions = positions_in(codes)
            is_inside = (positions >= _spread(start, codes)) & (positions < _spread(end, codes))
            other = keep(codes, is_inside & self._repeats_aspect)
        else:
            other = _decode(parent)
        second = _shorten(self.pieces(other), nothing + self.max_length // 2 - 2, nothing)
        has_second = tf.cast(second.row_lengths() > 0, tf.int32)

        pieces = self.pieces(codes)
        ids, starts, ends = tf.unstack(pieces.values, 3, axis=1)
        is_aspect = (starts < _spread(end, pieces)) & (ends > _spread(start, pieces))
        marks = tf.zeros_like(ids) if syntax is None else _marks_at(_decode(syntax), pieces)
        distances, blocks = marks // syntax_codes.KINDS, marks % syntax_codes.KINDS
        columns = [ids, tf.ones_like(ids), tf.cast(is_aspect, tf.int32), blocks, distances]
        first = pieces.with_values(tf.stack([*columns, starts, ends], axis=1))

        before = _count(ends <= _spread(start, pieces), pieces)
        room = self.max_length - 2 - tf.cast(second.row_lengths(), tf.int32) - has_second
        row = tf.concat(
            [
                _special(self._first, 1, nothing + 1),
                _shorten(first, room, before),
                _special(self._separator, 1, nothing + 1),
                second.with_values(_bare(second.values[:, _ID], 2)),
                _special(self._separator, 2, has_second),
            ],
            axis=1,
        )
        row = keep(row, _spread(self._can_read(codes, pieces), row))
        return row.with_values(row.values[:, :5]), row.with_values(row.values[:, 5:])

    def pieces(self, codes: tf.RaggedTensor) -> tf.RaggedTensor:
        """Maps code points to each piece's id, start and end: shape `(batch, None, 3)`."""
        entries = tf.minimum(codes.values, _LAST_CODE)
        read = tf.ragged.range(
            tf.gather(self._splits, entries), tf.gather(self._splits, entries + 1)
        )
        splits = tf.gather(read.row_splits, codes.row_splits)
        folded = tf.RaggedTensor.from_row_splits(
            tf.gather(self._folded, read.values), splits, validate=False
        )
        ids, first, last = matched_spans(self._matcher, folded)
        origins = tf.gather(positions_in(codes), read.value_rowids())
        numbers = tf.gather(self._numbers, ids.values)
        columns = [numbers, tf.gather(origins, first), tf.gather(origins, last) + 1]
        return ids.with_values(tf.stack(columns, axis=1))

    def encode(
        self, features: Features, graph: Callable[..., tf.RaggedTensor] | None = None
    ) -> list[np.ndarray]:
        """Returns the tokens of each of any number of rows; or what `graph` makes of each."""
        parts = ((graph or self)(**as_tensors(features, rows)) for rows in chunks(features["text"]))
        return [row for part in parts for row in to_rows(part)]

    def warn_of_cuts(self, lengths: Sequence[int] | np.ndarray) -> None:
        """Warns if any rows have as many tokens as they may."""
        if cut := np.count_nonzero(np.equal(lengths, self.max_length)):
            warnings.warn(
                f"{cut:,} of the texts reach the model's limit of {self.max_length} tokens. Of a "
                "longer one it reads the end, and the part around the aspect or else the start.",
                stacklevel=2,
            )

    def tables(self) -> dict[str, Any]:
        """Returns all that a device needs to do the same, as JSON's types."""
        settings = {"kind": "wordpiece", "inputs": list(self.inputs), "max_length": self.max_length}
        return settings | {"repeats_aspect": self._repeats_aspect} | self._vocabulary.get_config()

    def _can_read(self, codes: tf.RaggedTensor, pieces: tf.RaggedTensor) -> tf.Tensor:
        """Says of each text whether any piece is known, and at least half of its words."""
        ids, starts = pieces.values[:, _ID], tf.cast(pieces.values[:, _START], tf.int64)
        first_codes = tf.gather(codes.values, _spread(codes.row_starts(), pieces) + starts)
        is_letter = tf.gather(self._is_letter, tf.minimum(first_codes, _LAST_CODE))
        is_word, is_unknown = is_letter & ~tf.gather(self.continues_word, ids), ids == self._unknown
        is_mostly_known = 2 * _count(is_word & is_unknown, pieces) <= _count(is_word, pieces)
        return (_count(~is_unknown, pieces) > 0) & is_mostly_known


def _count(flags: tf.Tensor, rows: tf.RaggedTensor) -> tf.Tensor:
    """Returns how many of each row's members are flagged."""
    return tf.math.unsorted_segment_sum(tf.cast(flags, tf.int32), rows.value_rowids(), rows.nrows())


def _decode(texts: tf.Tensor) -> tf.RaggedTensor:
    return tf.strings.unicode_decode(texts, "UTF-8")


def _spread(values: tf.Tensor, rows: tf.RaggedTensor) -> tf.Tensor:
    """Repeats each row's value for every member of the row."""
    return tf.gather(values, rows.value_rowids())


def _marks_at(syntax: tf.RaggedTensor, pieces: tf.RaggedTensor) -> tf.Tensor:
    """Returns the syntax's code at the first character of each piece; 0 past its end."""
    starts = tf.cast(pieces.values[:, _START], tf.int64)
    is_within = starts < _spread(syntax.row_lengths(), pieces)
    positions = tf.where(is_within, _spread(syntax.row_starts(), pieces) + starts + 1, 0)
    marks = tf.pad(tf.maximum(syntax.values - syntax_codes.FIRST_CODE, 0), [[1, 0]])
    return tf.gather(marks, positions)


def _shorten(rows: tf.RaggedTensor, room: tf.Tensor, centre: tf.Tensor) -> tf.RaggedTensor:
    """Keeps the last quarter of `room`, and the rest around `centre`."""
    lengths, positions, tail = tf.cast(rows.row_lengths(), tf.int32), positions_in(rows), room // 4
    first = tf.maximum(tf.minimum(centre - (room - tail) // 2, lengths - room), 0)
    is_near = (positions >= _spread(first, rows)) & (positions < _spread(first + room - tail, rows))
    return keep(rows, is_near | (positions >= _spread(lengths - tail, rows)))


def _bare(ids: tf.Tensor, segment: int) -> tf.Tensor:
    """Returns tokens that have only an id and a segment."""
    return tf.pad(tf.stack([ids, tf.fill(tf.shape(ids), segment)], axis=1), [[0, 0], [0, 5]])


def _special(number: int, segment: int, counts: tf.Tensor) -> tf.RaggedTensor:
    tokens = _bare(tf.fill([tf.reduce_sum(counts)], number), segment)
    return tf.RaggedTensor.from_row_lengths(tokens, tf.cast(counts, tf.int64), validate=False)


@functools.cache
def _folding_table(lowercase: bool, strip_accents: bool) -> tuple[np.ndarray, np.ndarray]:
    """Returns what all code points fold to, end to end, and where each one's part starts."""
    parts = [PlainTokenizer.fold(chr(c), lowercase, strip_accents) for c in range(_LAST_CODE + 1)]
    folded = np.frombuffer("".join(parts).encode("utf-32-le"), "<i4")
    return folded, np.cumsum([0, *map(len, parts)], dtype=np.int32)
