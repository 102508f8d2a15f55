"""Tells the encoder's last layers which aspect is asked about."""

import keras
from keras import ops

from keras_bam.layers.types import Shape, Tensor

_REACH = 16
# The table starts at zero, and has only a short fine-tuning in which to grow.
_GAIN = 10.0


@keras.saving.register_keras_serializable("keras_bam")
class AspectMarker(keras.layers.Layer):
    """Adds to each token's state an embedding of how far before or after the aspect it stands.

    Call arguments:
        states: Of shape `(batch, length, width)`.
        is_aspect: Of shape `(batch, length)`: 1 at the aspect's tokens, and 0 elsewhere.
    """

    def build(self, states_shape: Shape) -> None:
        """Makes an embedding for each offset, up to `_REACH` on either side."""
        self.table = self.add_weight((2 * _REACH + 1, states_shape[-1]), "zeros", name="table")

    def call(self, states: Tensor, is_aspect: Tensor) -> Tensor:
        """Returns the marked states."""
        is_aspect = ops.cast(is_aspect, "float32")
        positions = ops.cumsum(ops.ones_like(is_aspect), axis=1)
        last = ops.max(positions * is_aspect, axis=1, keepdims=True)
        first = last + 1 - ops.sum(is_aspect, axis=1, keepdims=True)
        offsets = ops.minimum(positions - first, 0) + ops.maximum(positions - last, 0)
        rows = ops.cast(ops.clip(offsets, -_REACH, _REACH) + _REACH, "int32")
        return states + _GAIN * ops.take(self.table, rows, axis=0)

    def compute_output_shape(self, states_shape: Shape) -> Shape:
        """Returns the shape of the states."""
        return states_shape
