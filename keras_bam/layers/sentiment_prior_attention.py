"""The sequence-level attention of BAM: equations 9 to 11."""

from typing import Any

import keras
from keras import ops

from keras_bam.layers.types import Shape, Tensor


@keras.saving.register_keras_serializable("keras_bam")
class SentimentPriorAttention(keras.layers.Layer):
    """Pools a sequence by how well each place matches a learnt sentiment prior.

    Each state h is encoded as e = tanh(W h + b) (equation 11) and matched with the
    prior A: β = softmax(e · A) (equation 10). The result is F = Σ β h (equation 9).

    Args:
        prior_size: The size of A.

    Call arguments:
        states: H, of shape `(batch, length, width)`.
        mask: Booleans of shape `(batch, length)`. False places get no attention, and
            a sequence that is masked throughout pools to zeros.

    Returns:
        F, of shape `(batch, width)`, and β, of shape `(batch, length)`.

    Example:
        >>> pooled, attention = SentimentPriorAttention()(ops.ones((2, 5, 32)))
        >>> tuple(pooled.shape), tuple(attention.shape)
        ((2, 32), (2, 5))

    Reference:
        Liu et al., "Bi-Level Attention Model for Sentiment Analysis of Short Texts",
        IEEE Access 7, 2019, section III-C.
    """

    def __init__(self, prior_size: int = 100, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.prior_size = prior_size

    def build(self, states_shape: Shape) -> None:
        size = self.prior_size
        self.kernel = self.add_weight(shape=(states_shape[-1], size), name="kernel")
        self.bias = self.add_weight(shape=(size,), initializer="zeros", name="bias")
        self.prior = self.add_weight(shape=(size, 1), name="prior")

    def call(self, states: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        encoded = ops.tanh(ops.matmul(states, self.kernel) + self.bias)
        scores = ops.squeeze(ops.matmul(encoded, self.prior), axis=-1)
        if mask is None:
            attention = ops.softmax(scores)
        else:
            # The tanh bounds the scores far above this floor, which float16 can hold.
            attention = ops.softmax(ops.where(mask, scores, -1e4)) * ops.cast(mask, scores.dtype)
        pooled = ops.squeeze(ops.matmul(ops.expand_dims(attention, 1), states), axis=1)
        return pooled, attention

    def compute_mask(self, states: Tensor, previous_mask: Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, states_shape: Shape) -> tuple[Shape, Shape]:
        batch, length, width = states_shape
        return (batch, width), (batch, length)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "prior_size": self.prior_size}
