"""The last layer of a network: from logits to probabilities that can be believed."""

from typing import Any

import keras
from keras import ops

from keras_bam.layers.types import Shape, Tensor


@keras.saving.register_keras_serializable("keras_bam")
class Verdict(keras.layers.Layer):
    """Calibrates logits, and answers with the classes' shares where nothing was read.

    Its two weights, `sharpness` (one over the temperature) and `shares`, are set after
    training, not by gradients.

    Call arguments:
        logits: Of shape `(batch, classes)`.
        readable: Booleans of shape `(batch, 1)`: whether the text has a known token.
    """

    def build(self, logits_shape: Shape, readable_shape: Shape) -> None:
        self.sharpness = self.add_weight((), "ones", trainable=False, name="sharpness")
        self.shares = self.add_weight(logits_shape[1:], "zeros", trainable=False, name="shares")

    def call(self, logits: Tensor, readable: Tensor) -> Any:
        shares = ops.convert_to_tensor(self.shares)
        return ops.where(readable, ops.softmax(self.sharpness * logits), shares)

    def compute_output_shape(self, logits_shape: Shape, readable_shape: Shape) -> Shape:
        return logits_shape
