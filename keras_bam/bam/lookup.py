"""A fixed table over the vocabulary."""

from typing import Any

import keras
from keras import ops

from keras_bam.layers.types import Shape, Tensor

TABLE_DTYPE = "int64"
"""TensorFlow keeps an int32 variable off the GPU, where XLA cannot read it."""


def look_up(table: keras.Variable, ids: Tensor) -> Tensor:
    """Returns the entries of a table of integers, in the type that ids have."""
    return ops.cast(ops.take(table, ids, axis=0), "int32")


@keras.saving.register_keras_serializable("keras_bam")
class Lookup(keras.layers.Layer):
    """Replaces each id with its entry in `table`, an integer that is not trained.

    Args:
        vocabulary_size: How many ids there are.
    """

    def __init__(self, vocabulary_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size = vocabulary_size

    def build(self, ids_shape: Shape) -> None:
        shape = (self.vocabulary_size,)
        self.table = self.add_weight(shape, "zeros", TABLE_DTYPE, trainable=False, name="table")

    def call(self, ids: Tensor) -> Tensor:
        return look_up(self.table, ids)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "vocabulary_size": self.vocabulary_size}
