"""The text representation of BDPT: equations 7 to 10."""

from typing import Any

import keras
from keras import ops

from keras_bam.layers.types import Shape, Tensor


@keras.saving.register_keras_serializable("keras_bam")
class SyntaxBlockPooling(keras.layers.Layer):
    """Pools each syntax block by attention, and joins the blocks.

    A token with state h, at distance d in the dependency tree, scores s = w·h + b[d]. Within
    each block, a = softmax(s), which sums to 1 (equation 7), and the block's vector is Σ a h
    (equations 9 and 10). An empty block's vector is zero.

    Args:
        blocks: How many blocks there are: in the paper subject, predicate, object and other.
        max_distance: Greater distances count as this one.
        decay: b starts at -decay·d, so that near tokens count for more.

    Call arguments:
        states: Of shape `(batch, length, width)`.
        block_ids: Each token's block, from 1, of shape `(batch, length)`. 0 is in no block.
        distances: Integers of the same shape.
        mask: Booleans of the same shape; false places are in no block either.

    Returns:
        The blocks, of shape `(batch, blocks * width)`; and each token's attention within
        its block, of shape `(batch, length)`.

    Example:
        >>> places = ops.convert_to_tensor([[1, 2, 2, 3, 0]])
        >>> pooled, attention = SyntaxBlockPooling()(ops.ones((1, 5, 8)), places, places)
        >>> tuple(pooled.shape), tuple(attention.shape)
        ((1, 32), (1, 5))

    Reference:
        The BDPT paper, section 3.3.
    """

    def __init__(
        self, blocks: int = 4, max_distance: int = 14, decay: float = 1.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.blocks = blocks
        self.max_distance = max_distance
        self.decay = decay

    def build(self, states_shape: Shape) -> None:
        start = keras.initializers.Constant([-self.decay * d for d in range(self.max_distance + 1)])
        self.kernel = self.add_weight((states_shape[-1], 1), "zeros", name="kernel")
        self.distance_bias = self.add_weight((self.max_distance + 1,), start, name="distance_bias")

    def call(
        self, states: Tensor, block_ids: Tensor, distances: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        scores = ops.squeeze(ops.matmul(states, self.kernel), axis=-1)
        scores += ops.take(self.distance_bias, ops.minimum(distances, self.max_distance), axis=0)
        if mask is not None:
            block_ids = ops.where(mask, block_ids, 0)
        numbers = ops.reshape(ops.arange(1, self.blocks + 1, dtype=block_ids.dtype), (1, -1, 1))
        is_member = ops.equal(ops.expand_dims(block_ids, 1), numbers)
        attention = ops.softmax(ops.where(is_member, ops.expand_dims(scores, 1), -1e4))
        # Not in place: PyTorch needs the softmax as it was, for its gradient.
        attention = attention * ops.cast(is_member, attention.dtype)
        pooled = ops.reshape(ops.matmul(attention, states), (-1, self.blocks * states.shape[-1]))
        return pooled, ops.sum(attention, axis=1)

    def compute_mask(self, states: Tensor, previous_mask: Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, states_shape: Any) -> tuple[Shape, Shape]:
        batch, length, width = states_shape
        return (batch, self.blocks * width), (batch, length)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "blocks": self.blocks,
            "max_distance": self.max_distance,
            "decay": self.decay,
        }
