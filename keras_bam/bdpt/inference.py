"""Runs a BDPT's network on any number of rows."""

import functools
from typing import Any

import numpy as np
import tensorflow as tf

from keras_bam.bdpt.graph_tokenizer import GraphTokenizer
from keras_bam.bdpt.network import BdptNetwork
from keras_bam.graph.classification import GraphClassifier
from keras_bam.graph.features import as_tensors, trace
from keras_bam.graph.padding import map_tokens_by_length
from keras_bam.graph.ragged import to_rows
from keras_bam.text.features import Features, map_chunks
from keras_bam.text.subwords import CHANNELS


class Inference:
    """Holds the graphs that answer, each traced when it is first needed.

    Attributes:
        classifier: The graph from raw rows to probabilities.
    """

    def __init__(self, tokenizer: GraphTokenizer, network: BdptNetwork) -> None:
        self._tokenizer = tokenizer
        self._network = network
        classes = network.predictor.output_shape[1]
        self.classifier = GraphClassifier(tokenizer, network, classes, network.prediction_tokens)

    def classify(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """Returns each row's probabilities, and its number of tokens."""
        graph = self._classify

        def run(rows: slice) -> list[np.ndarray]:
            return [output.numpy() for output in graph(**as_tensors(features, rows))]

        parts = map_chunks(run, features["text"])
        probabilities, lengths = map(np.concatenate, zip(*parts, strict=True))
        self._tokenizer.warn_of_cuts(lengths)
        return probabilities, lengths

    def attend(self, rows: list[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
        """Takes each row's tokens, and returns its probabilities and each token's attention."""
        flat = np.concatenate([np.zeros((0, CHANNELS), np.int32), *(r[:, :CHANNELS] for r in rows)])
        tokens = tf.RaggedTensor.from_row_lengths(flat, np.array(list(map(len, rows)), np.int64))
        probabilities, attention = self._attend(tokens)
        return probabilities.numpy(), to_rows(tokens.with_values(attention))

    @functools.cached_property
    def _classify(self) -> Any:
        return trace(self.classifier.__call__, *self._tokenizer.inputs)

    @functools.cached_property
    def _attend(self) -> Any:
        sizes = (self.classifier.classes, 1), self._network.prediction_tokens
        function = tf.function(
            lambda tokens: map_tokens_by_length(self._network.attend, *sizes, tokens),
            autograph=False,
        )
        return function.get_concrete_function(
            tf.RaggedTensorSpec([None, None, CHANNELS], tf.int32, 1)
        )
