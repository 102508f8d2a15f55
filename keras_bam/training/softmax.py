"""The last layer of a network: from logits to calibrated probabilities."""

from typing import Any

import keras
from keras import ops

from keras_bam.layers.types import Shape, Tensor


@keras.saving.register_keras_serializable("keras_bam")
class CalibratedSoftmax(keras.layers.Layer):
    """A softmax with a temperature. A text that was not read gets the class prior.

    Its two weights, `inverse_temperature` and `class_prior`, are not set by gradients.

    Call arguments:
        logits: Of shape `(batch, classes)`.
        is_read: Booleans of shape `(batch, 1)`: whether the text has any token.
    """

    def build(self, logits_shape: Shape, is_read_shape: Shape) -> None:
        self.inverse_temperature = self.add_weight(
            (), "ones", trainable=False, name="inverse_temperature"
        )
        self.class_prior = self.add_weight(
            logits_shape[1:], "zeros", trainable=False, name="class_prior"
        )

    def call(self, logits: Tensor, is_read: Tensor) -> Any:
        prior = ops.convert_to_tensor(self.class_prior)
        return ops.where(is_read, ops.softmax(self.inverse_temperature * logits), prior)

    def compute_output_shape(self, logits_shape: Shape, is_read_shape: Shape) -> Shape:
        return logits_shape
