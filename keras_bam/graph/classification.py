"""Raw text in, probabilities out, on every core."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from keras_bam.core.results import Answers, Label
from keras_bam.graph.features import (
    Feed,
    GraphTokenizer,
    as_tensors,
    map_chunks,
    specs,
    warn_of_cuts,
)
from keras_bam.graph.padding import map_by_length
from keras_bam.training.network import Network

_PARTS_AT_ONCE = 8
_LEAST_PART, _MOST_PART = 2**19, 2**20  # In bytes.


class Scorer:
    """Joins a tokenizer and a network into one graph."""

    def __init__(
        self, tokenizer: GraphTokenizer, network: Network, classes: Sequence[Label]
    ) -> None:
        self._classes = classes
        self._tokenizer = tokenizer
        self._network = network
        self._shape = network.predictor.output_shape

    def score(
        self, inputs: dict[str, tf.Tensor], *own_votes: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Maps the tokenizer's inputs to probabilities and counts of tokens, in graph ops."""
        ids = self._tokenizer(**inputs)
        probabilities = map_by_length(
            self._network, self._shape[1], self._network.prediction_tokens, ids, *own_votes
        )
        return probabilities, ids.row_lengths()

    def score_in_parts(self, inputs: dict[str, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
        """Does the same in parts that run side by side, for a server, which has no `map_chunks`."""
        rows, size = tf.size(inputs["text"]), tf.reduce_sum(tf.strings.length(inputs["text"]))
        bytes_in_part = tf.clip_by_value(size // _PARTS_AT_ONCE, _LEAST_PART, _MOST_PART)
        step = rows // (size // bytes_in_part + 1) + 1

        def score(start: tf.Tensor, *arrays: tf.TensorArray) -> tuple[Any, ...]:
            results = self.score(
                {name: column[start : start + step] for name, column in inputs.items()}
            )
            return start + step, *(
                a.write(start // step, r) for a, r in zip(arrays, results, strict=True)
            )

        count = tf.maximum(rows - 1, 0) // step + 1
        arrays = [tf.TensorArray(kind, count, infer_shape=False) for kind in (tf.float32, tf.int64)]
        _, probabilities, lengths = tf.while_loop(
            lambda start, *_: start < count * step,
            score,
            (0, *arrays),
            parallel_iterations=_PARTS_AT_ONCE,
        )
        return tf.ensure_shape(probabilities.concat(), self._shape), tf.ensure_shape(
            lengths.concat(), [None]
        )

    def __call__(self, feed: Feed, own_votes: np.ndarray | None = None) -> Answers:
        """Answers any number of rows.

        Args:
            feed: The tokenizer's inputs.
            own_votes: What each text added to the network's counts, to be left out of them.
        """
        graph = self._graph if own_votes is None else self._graph_with_votes

        def run(rows: slice) -> list[np.ndarray]:
            votes = [] if own_votes is None else [tf.constant(own_votes[rows])]
            return [result.numpy() for result in graph(as_tensors(feed, rows), *votes)]

        probabilities, lengths = map(
            np.concatenate, zip(*map_chunks(run, feed["text"]), strict=True)
        )
        warn_of_cuts(self._tokenizer, lengths)
        return Answers.from_probabilities(self._classes, probabilities, lengths)

    @functools.cached_property
    def _graph(self) -> tf.types.experimental.ConcreteFunction:
        return self._trace()

    @functools.cached_property
    def _graph_with_votes(self) -> tf.types.experimental.ConcreteFunction:
        return self._trace(tf.TensorSpec(self._shape))

    def _trace(self, *more_inputs: tf.TensorSpec) -> tf.types.experimental.ConcreteFunction:
        function = tf.function(self.score, autograph=False)
        return function.get_concrete_function(specs(self._tokenizer.inputs), *more_inputs)
