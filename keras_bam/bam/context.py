"""The context of the ready-made model: gated convolutions, which can learn negation."""

from typing import Any

import keras
from keras import ops

from keras_bam.layers.types import Shape, Tensor


@keras.saving.register_keras_serializable("keras_bam")
class GatedContext(keras.layers.Layer):
    """Residual blocks x + a · tanh(g), where a and g are convolutions of width 3 over x.

    The gate can be negative, so a word such as "not" can turn another word's sign round. The
    dilation doubles with each block: three blocks see seven words on each side.

    Args:
        width: The width of the states.
        blocks: How many blocks there are.

    Call arguments:
        states: Of shape `(batch, length, any width)`.
        is_token: 1 for a token and 0 for padding, of shape `(batch, length, 1)`.

    Returns:
        States of shape `(batch, length, width)`, which are zero for padding.
    """

    def __init__(self, width: int, blocks: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width = width
        self.blocks = blocks
        self.projection = keras.layers.Dense(width, name="projection")
        self.values = [keras.layers.Dense(width, name=f"value_{n}") for n in range(blocks)]
        self.gates = [keras.layers.Dense(width, name=f"gate_{n}") for n in range(blocks)]

    def build(self, states_shape: Shape, is_token_shape: Shape) -> None:
        self.projection.build(states_shape)
        for layer in (*self.values, *self.gates):
            layer.build((None, 3 * self.width))

    def call(self, states: Tensor, is_token: Tensor) -> Tensor:
        states = self.projection(states) * is_token
        shape = (ops.shape(states)[0], ops.shape(states)[1], self.width)
        for block, (value, gate) in enumerate(zip(self.values, self.gates, strict=True)):
            # A dense layer over shifted copies: TFLite has no dilated convolution of any length.
            dilation = 2**block
            padded = ops.pad(states, [[0, 0], [dilation, dilation], [0, 0]])
            before, after = (ops.slice(padded, (0, at, 0), shape) for at in (0, 2 * dilation))
            window = ops.reshape(ops.concatenate([before, states, after], -1), (-1, 3 * self.width))
            states += ops.reshape(value(window) * ops.tanh(gate(window)), shape) * is_token
        return states

    def compute_output_shape(self, states_shape: Shape, is_token_shape: Shape) -> Shape:
        return (*states_shape[:-1], self.width)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "width": self.width, "blocks": self.blocks}
