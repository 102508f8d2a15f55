"""Marks the tokens of aspect terms."""

from typing import Any

import keras
from keras import ops

from keras_bam.layers.types import Shape, Tensor

OUTSIDE, BEGINS, CONTINUES = range(3)
NO_TAG = -1

# Most tokens are plainly outside, so their mean loss is small beside the classifier's.
_LOSS_WEIGHT = 3.0


@keras.saving.register_keras_serializable("keras_bam")
class AspectTagger(keras.layers.Layer):
    """Says of each token whether it is outside every aspect, begins one, or continues one.

    Call arguments:
        states: Of shape `(batch, length, width)`.
        tags: The true ones, of shape `(batch, length)`, with `NO_TAG` for what is not from the
            text. If they are given, the layer adds its cross-entropy to the loss.

    Returns:
        Probabilities of shape `(batch, length, 3)`.
    """

    def build(self, states_shape: Shape) -> None:
        start = keras.initializers.TruncatedNormal(stddev=0.02)
        self.kernel = self.add_weight((states_shape[-1], 3), start, name="kernel")
        self.bias = self.add_weight((3,), "zeros", name="bias")

    def call(self, states: Tensor, tags: Tensor | None = None) -> Tensor:
        logits = ops.matmul(states, self.kernel) + self.bias
        if tags is not None:
            truth = ops.cast(ops.equal(ops.expand_dims(tags, -1), ops.arange(3)), logits.dtype)
            loss = -ops.sum(truth * ops.log_softmax(logits)) / ops.maximum(ops.sum(truth), 1)
            self.add_loss(_LOSS_WEIGHT * loss)
        return ops.softmax(logits)

    def compute_output_shape(self, states_shape: Any) -> Shape:
        return (*states_shape[:-1], 3)
