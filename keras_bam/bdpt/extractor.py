"""Turns aspects' spans into the tagger's tags for training, and its tags back into spans."""

import functools
from collections import defaultdict

import numpy as np
import tensorflow as tf

from keras_bam.bdpt.graph_tokenizer import WordPieceTokenizer
from keras_bam.bdpt.network import BdptNetwork
from keras_bam.bdpt.tagger import BEGINS, CONTINUES, NO_TAG, OUTSIDE
from keras_bam.core.aspects import Span
from keras_bam.graph.features import as_tensors, trace
from keras_bam.graph.padding import map_tokens_by_length
from keras_bam.graph.ragged import keep
from keras_bam.text.features import Features, map_chunks

_WIDEST_GAP = 4
"""Pieces that are more characters apart, as where a long text is cut, are not one aspect."""


class AspectExtractor:
    """Joins a tokenizer and a network's tagger into one graph."""

    def __init__(self, tokenizer: WordPieceTokenizer, network: BdptNetwork) -> None:
        self._tokenizer = tokenizer
        self._network = network

    def tagged(self, features: Features) -> list[np.ndarray]:
        """Returns each row's tokens, with the tags of all its text's aspects as a last channel."""
        spans = defaultdict(set)
        for text, start, end in zip(
            features["text"], features["start"], features["end"], strict=True
        ):
            spans[text].add((start, end))

        def with_spans(**inputs: tf.Tensor) -> tf.RaggedTensor:
            tokens, spans_of_tokens = self._tokenizer.with_spans(**inputs)
            return tokens.with_values(tf.concat([tokens.values, spans_of_tokens.values], axis=1))

        return [
            np.column_stack([row[:, :-2], _tags(row[:, -2], row[:, -1], spans[text])])
            for text, row in zip(
                features["text"], self._tokenizer.encode(features, with_spans), strict=True
            )
        ]

    def graph(self, text: tf.Tensor) -> tuple[tf.RaggedTensor, tf.Tensor]:
        """Maps strings to spans of shape `(batch, None, 2)`, and to counts of tokens."""
        tokens, spans_of_tokens = self._tokenizer.with_spans(text)
        sizes = self._network.predictor.output_shape[1], 3
        _, tags = map_tokens_by_length(
            self._network.tag, sizes, self._network.prediction_tokens, tokens
        )
        starts, ends = tf.unstack(spans_of_tokens.values, 2, axis=1)
        # All pieces of a word go with its first.
        opens_word = ~tf.gather(self._tokenizer.continues_word, tokens.values[:, 0])
        words = tf.cumsum(tf.cast(opens_word, tf.int32)) - 1
        tags = tf.gather(tf.boolean_mask(tags, opens_word), words)

        is_inside = (ends > 0) & (tags[:, OUTSIDE] < 0.5)
        is_near = starts - tf.roll(ends, 1, 0) <= _WIDEST_GAP
        goes_on = ~opens_word | (tags[:, CONTINUES] >= tags[:, BEGINS])
        is_joined = is_inside & tf.roll(is_inside, 1, 0) & is_near & goes_on
        is_first, is_last = is_inside & ~is_joined, is_inside & ~tf.roll(is_joined, -1, 0)
        spans = [tf.boolean_mask(starts, is_first), tf.boolean_mask(ends, is_last)]
        return keep(tokens, is_first).with_values(tf.stack(spans, axis=1)), tokens.row_lengths()

    def signature(self, text: tf.Tensor) -> dict[str, tf.RaggedTensor]:
        """Returns the `start` and `end` of each text's aspects, for an export."""
        spans, _ = self.graph(text)
        return {
            name: spans.with_values(spans.values[:, i]) for i, name in enumerate(("start", "end"))
        }

    def __call__(self, texts: list[str]) -> list[list[Span]]:
        """Returns the spans of each text's aspects, in order."""
        graph = self._graph

        def run(rows: slice) -> tuple[list[list[Span]], np.ndarray]:
            spans, lengths = graph(**as_tensors({"text": texts}, rows))
            return [list(map(tuple, own)) for own in spans.to_list()], lengths.numpy()

        spans, lengths = zip(*map_chunks(run, texts), strict=True)
        self._tokenizer.warn_of_cuts(np.concatenate(lengths))
        return [own for chunk in spans for own in chunk]

    @functools.cached_property
    def _graph(self) -> tf.types.experimental.ConcreteFunction:
        return trace(self.graph, "text")


def _tags(starts: np.ndarray, ends: np.ndarray, spans: set[Span]) -> np.ndarray:
    tags = np.where(ends > 0, OUTSIDE, NO_TAG).astype(np.int32)
    for start, end in sorted(spans):
        inside = np.flatnonzero((starts < end) & (ends > start))
        tags[inside], tags[inside[:1]] = CONTINUES, BEGINS
    return tags
