"""Raw text in, probabilities out, as one graph."""

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from keras_bam.graph.padding import map_by_length

_PARTS_AT_ONCE = 8
_LEAST_PART, _MOST_PART = 2**19, 2**20  # In bytes.


@dataclasses.dataclass(frozen=True)
class GraphClassifier:
    """Joins a tokenizer and a network.

    Attributes:
        tokenizer: Maps the features to ragged tokens. A text that it cannot read has none.
        network: Maps padded tokens to probabilities.
        classes: How many classes there are.
        batch_tokens: About how many tokens the network gets at a time.
    """

    tokenizer: Callable[..., tf.RaggedTensor]
    network: Callable[[tf.Tensor], tf.Tensor]
    classes: int
    batch_tokens: int

    def __call__(self, **features: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns each text's probabilities, and its number of tokens."""
        ids = self.tokenizer(**features)
        return map_by_length(self.network, self.classes, self.batch_tokens, ids), ids.row_lengths()

    def in_parts(self, **features: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Does the same in parts that run side by side, so that a server uses every core."""
        rows, size = tf.size(features["text"]), tf.reduce_sum(tf.strings.length(features["text"]))
        bytes_in_part = tf.clip_by_value(size // _PARTS_AT_ONCE, _LEAST_PART, _MOST_PART)
        step = rows // (size // bytes_in_part + 1) + 1

        def classify(start: tf.Tensor, *arrays: tf.TensorArray) -> tuple[Any, ...]:
            results = self(**{name: c[start : start + step] for name, c in features.items()})
            pairs = zip(arrays, results, strict=True)
            return start + step, *(array.write(start // step, result) for array, result in pairs)

        count = tf.maximum(rows - 1, 0) // step + 1
        arrays = [tf.TensorArray(kind, count, infer_shape=False) for kind in (tf.float32, tf.int64)]
        _, probabilities, lengths = tf.while_loop(
            lambda start, *_: start < count * step,
            classify,
            (0, *arrays),
            parallel_iterations=_PARTS_AT_ONCE,
        )
        return (
            tf.ensure_shape(probabilities.concat(), [None, self.classes]),
            tf.ensure_shape(lengths.concat(), [None]),
        )
