"""A model's features as tensors."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from keras_bam.text.features import INTEGER_INPUTS, Features, as_bytes


def trace(function: Callable[..., Any], *inputs: str) -> tf.types.experimental.ConcreteFunction:
    """Returns the graph of a function that takes a column for each of these features."""
    specs = {
        name: tf.TensorSpec([None], tf.int32 if name in INTEGER_INPUTS else tf.string, name)
        for name in inputs
    }
    return tf.function(function, autograph=False).get_concrete_function(**specs)


def as_tensors(features: Features, rows: slice = slice(None)) -> dict[str, tf.Tensor]:
    """Returns some rows of `features` as tensors."""

    def as_tensor(name: str, column: Sequence[Any]) -> tf.Tensor:
        if name in INTEGER_INPUTS:
            return tf.constant(column, tf.int32)
        return tf.constant(as_bytes(column), tf.string)

    return {name: as_tensor(name, column[rows]) for name, column in features.items()}
