"""An encoder's tokenizer, made of graph ops, with each piece's span in the user's text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from keras_bam.bdpt.splitters import splitter_for
from keras_bam.bdpt.splitters.characters import look_up
from keras_bam.graph.features import as_tensors
from keras_bam.graph.ragged import keep, positions_in, to_rows
from keras_bam.text import syntax as syntax_codes
from keras_bam.text.encoders import warn_of_cuts
from keras_bam.text.features import Features, chunks
from keras_bam.text.subwords import (
    BLOCK,
    CHANNELS,
    DISTANCE,
    END,
    ID,
    IS_ASPECT,
    OPENS_WORD,
    SEGMENT,
    START,
    WORD_CHARACTER,
)
from keras_bam.text.vocabulary import BytePairVocabulary, EncoderVocabulary


class GraphTokenizer:
    """Lays a row out as `[CLS]` text `[SEP]`, then its second segment, if any, and `[SEP]`.

    Each token is five integers: its id; its segment, from 1; whether it is in the aspect; its
    syntax block, from 1; and its distance in the tree.

    A text that is too long keeps its last tokens, where a conclusion often stands, and the rest
    around its aspect or from its start.

    Args:
        vocabulary: The checkpoint's tokens, and how text is cut into them.
        inputs: `"text"`; and any of `"start"` with `"end"`, `"parent"` and `"syntax"`.
        max_length: The most tokens in a row.
        repeats_aspect: Whether the aspect is the second segment, as a parent is.
    """

    def __init__(
        self,
        vocabulary: EncoderVocabulary,
        inputs: Sequence[str],
        max_length: int,
        repeats_aspect: bool = False,
    ) -> None:
        self._repeats_aspect = repeats_aspect
        self.inputs = inputs
        self.max_length = max_length
        self._vocabulary = vocabulary
        self._first, self._separator, self._unknown = map(
            vocabulary.tokens.index, vocabulary.special[:3]
        )
        self._split = splitter_for(vocabulary)

    def __call__(self, **inputs: tf.Tensor) -> tf.RaggedTensor:
        """Returns tokens of shape `(batch, None, CHANNELS)`."""
        tokens = self.with_spans(**inputs)
        return tokens.with_values(tokens.values[:, :CHANNELS])

    def with_spans(
        self,
        text: tf.Tensor,
        start: tf.Tensor | None = None,
        end: tf.Tensor | None = None,
        parent: tf.Tensor | None = None,
        syntax: tf.Tensor | None = None,
    ) -> tf.RaggedTensor:
        """Returns the tokens, each with its `START`, its `END` and whether it `OPENS_WORD`."""
        codes, nothing = _decode(text), tf.zeros_like(text, tf.int32)
        start, end = (nothing, nothing) if start is None else (start, end)
        second = self._second_segment(codes, start, end, parent)

        pieces = self._split(codes)
        ids, starts, ends = tf.unstack(pieces.values, 3, axis=1)
        opens_word, can_read = self._words(codes, pieces)
        bare = tf.pad(tf.stack([ids, tf.ones_like(ids)], axis=1), [[0, 0], [0, CHANNELS - 2]])
        spans = tf.stack([starts, ends, tf.cast(opens_word, tf.int32)], axis=1)
        first = mark(pieces.with_values(tf.concat([bare, spans], axis=1)), start, end, syntax)

        before = _count(ends <= _spread(start, pieces), pieces)
        room = self.max_length - 2 - tf.cast(second.row_lengths(), tf.int32)
        row = tf.concat(
            [
                _special(self._first, 1, nothing + 1),
                _shorten(first, room, before),
                _special(self._separator, 1, nothing + 1),
                second,
            ],
            axis=1,
        )
        return keep(row, _spread(can_read, row))

    def encode(self, features: Features, with_spans: bool = False) -> list[np.ndarray]:
        """Returns the tokens of each of any number of rows."""
        graph = self.with_spans if with_spans else self.__call__
        parts = (graph(**as_tensors(features, rows)) for rows in chunks(features["text"]))
        return [row for part in parts for row in to_rows(part)]

    def warn_of_cuts(self, lengths: Sequence[int] | np.ndarray) -> None:
        """Warns if any rows have as many tokens as they may."""
        warn_of_cuts(lengths, self.max_length)

    def tables(self) -> dict[str, Any]:
        """Returns all that a device needs to do the same, as JSON's types."""
        settings = {"inputs": list(self.inputs), "max_length": self.max_length}
        return settings | {"repeats_aspect": self._repeats_aspect} | self._vocabulary.tables()

    def _second_segment(
        self, codes: tf.RaggedTensor, start: tf.Tensor, end: tf.Tensor, parent: tf.Tensor | None
    ) -> tf.RaggedTensor:
        """Returns the tokens of the parent, or of the repeated aspect, with their separators."""
        nothing = tf.zeros_like(start)
        if parent is not None:
            other = _decode(parent)
        elif self._repeats_aspect:
            places = positions_in(codes)
            other = keep(codes, (places >= _spread(start, codes)) & (places < _spread(end, codes)))
        else:
            return _special(self._separator, 2, nothing)
        pieces = _shorten(self._split(other), nothing + self.max_length // 2 - 2, nothing)
        has_any = tf.cast(pieces.row_lengths() > 0, tf.int32)
        parts = [
            _special(self._separator, 2, has_any * (self._vocabulary.separators - 1)),
            pieces.with_values(_bare(pieces.values[:, ID], 2)),
            _special(self._separator, 2, has_any),
        ]
        return tf.concat(parts, axis=1)

    def _words(
        self, codes: tf.RaggedTensor, pieces: tf.RaggedTensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Says of each piece whether it opens a word, and of each text whether it can be read.

        It can if any piece is known, and at least half of its words.
        """
        is_visible = pieces.values[:, 1] < pieces.values[:, 2]
        pieces = keep(pieces, is_visible)
        ids, starts, ends = tf.unstack(pieces.values, 3, axis=1)
        before = tf.where(positions_in(pieces) > 0, tf.roll(ends, 1, 0), -1)
        places = _spread(tf.cast(codes.row_starts(), tf.int32), pieces) + starts
        own, previous = (tf.gather(codes.values, tf.maximum(places - n, 0)) for n in (0, 1))
        is_inside_word = (
            look_up(_is_word_character, own) * look_up(_is_word_character, previous) > 0
        )
        shares_character = starts < before
        opens_word = ~shares_character & ~(is_inside_word & (starts == before))

        is_letter, is_unknown = look_up(str.isalpha, own) > 0, ids == self._unknown
        if isinstance(self._vocabulary, BytePairVocabulary):  # A letter may be spelt in bytes.
            is_unknown |= is_letter & (shares_character | tf.roll(shares_character, -1, 0))
        is_word = is_letter & opens_word
        is_mostly_known = 2 * _count(is_word & is_unknown, pieces) <= _count(is_word, pieces)
        numbers = tf.cumsum(tf.cast(is_visible, tf.int32))
        return (
            is_visible & tf.gather(tf.pad(opens_word, [[1, 0]]), numbers),
            is_mostly_known & (_count(~is_unknown, pieces) > 0),
        )


def mark(
    tokens: tf.RaggedTensor, start: tf.Tensor, end: tf.Tensor, syntax: tf.Tensor | None
) -> tf.RaggedTensor:
    """Marks each row's aspect and syntax in tokens that have their spans."""
    columns = tf.unstack(tokens.values, OPENS_WORD + 1, axis=1)
    starts, ends = columns[START], columns[END]
    is_aspect = (starts < _spread(end, tokens)) & (ends > _spread(start, tokens))
    columns[IS_ASPECT] = tf.cast(is_aspect, tf.int32)
    if syntax is not None:
        marks = _marks_at(_decode(syntax), tokens) * tf.cast(starts < ends, tf.int32)
        columns[DISTANCE], columns[BLOCK] = marks // syntax_codes.KINDS, marks % syntax_codes.KINDS
    return tokens.with_values(tf.stack(columns, axis=1))


def _is_word_character(character: str) -> bool:
    return bool(WORD_CHARACTER.match(character))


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
    starts = tf.cast(pieces.values[:, START], tf.int64)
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
    columns = tf.stack([ids, tf.fill(tf.shape(ids), segment)], axis=1)
    return tf.pad(columns, [[0, 0], [0, OPENS_WORD - SEGMENT]])


def _special(number: int, segment: int, counts: tf.Tensor) -> tf.RaggedTensor:
    tokens = _bare(tf.fill([tf.reduce_sum(counts)], number), segment)
    return tf.RaggedTensor.from_row_lengths(tokens, tf.cast(counts, tf.int64), validate=False)
