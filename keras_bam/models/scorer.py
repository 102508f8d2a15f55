"""Raw text in, probabilities out, on every core."""

import functools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tensorflow as tf

from keras_bam.networks.protocol import Network
from keras_bam.text.tokenizer import Tokenizer, as_tensor, chunks
from keras_bam.training.batching import map_by_length

_THREADS = min(os.cpu_count() or 1, 8)
# TensorFlow's string ops use one core each, but release Python's lock.
_POOL = ThreadPoolExecutor(_THREADS)


class Scorer:
    """Joins a tokenizer and a network into one graph."""

    def __init__(self, tokenizer: Tokenizer, network: Network) -> None:
        self._tokenizer = tokenizer
        self._network = network
        self._shape = network.predictor.output_shape

    @functools.cached_property
    def graph(self) -> tf.types.experimental.ConcreteFunction:
        """Maps a tensor of strings to their probabilities and class numbers."""
        return self._trace()

    def __call__(
        self, texts: Sequence[str], own_votes: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns each text's probabilities, and its class number: -1 with no known token.

        Args:
            texts: Raw texts.
            own_votes: What each added to the network's counts, to be left out of them.
        """
        if not texts:
            return np.zeros((0, self._shape[1]), np.float32), np.zeros(0, np.int64)
        graph = self.graph if own_votes is None else self._graph_with_votes

        def run(rows: slice) -> list[np.ndarray]:
            votes = [] if own_votes is None else [tf.constant(own_votes[rows])]
            return [result.numpy() for result in graph(as_tensor(texts[rows]), *votes)]

        parts = chunks(texts, _THREADS)
        if len(parts) == 1:
            results = [run(parts[0])]
        else:
            results = list(_POOL.map(run, parts))
        probabilities, answers = map(np.concatenate, zip(*results, strict=True))
        return probabilities, answers

    @functools.cached_property
    def _graph_with_votes(self) -> tf.types.experimental.ConcreteFunction:
        return self._trace(tf.TensorSpec(self._shape))

    def _trace(self, *more_inputs: tf.TensorSpec) -> tf.types.experimental.ConcreteFunction:
        function = tf.function(self._score, autograph=False)
        return function.get_concrete_function(tf.TensorSpec([None], tf.string), *more_inputs)

    def _score(self, texts: tf.Tensor, *own_votes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        ids = self._tokenizer(texts)
        probabilities = tf.ensure_shape(map_by_length(self._network, ids, *own_votes), self._shape)
        return probabilities, tf.where(ids.row_lengths() > 0, tf.argmax(probabilities, 1), -1)
