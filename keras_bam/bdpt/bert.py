"""The encoder of BERT and its relatives: KerasHub's layers, over our weighted embeddings."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence

import keras
import numpy as np
from keras_hub.layers import TransformerEncoder

from keras_bam.layers import WeightedBertEmbeddings
from keras_bam.layers.types import Tensor
from keras_bam.training.network import mode


@dataclasses.dataclass(frozen=True)
class BertSizes:
    """A checkpoint's architecture."""

    tokens: int
    width: int
    layers: int
    heads: int
    inner_width: int
    positions: int
    segments: int
    epsilon: float
    approximate_gelu: bool
    pooler_activation: str = "tanh"
    dropout: float = 0.1


@dataclasses.dataclass(frozen=True, repr=False)
class BertWeights:
    """A checkpoint's weights, laid out as KerasHub's.

    Attributes:
        embeddings: The token, segment and position tables, then their norm's scale and shift.
        layers: For each layer, the kernel and bias of its query, key, value and attention output,
            of its two norms, and of its two dense layers.
        pooler: The kernel and bias over `[CLS]`, if the checkpoint has them.
    """

    embeddings: Sequence[np.ndarray]
    layers: Sequence[Sequence[np.ndarray]]
    pooler: Sequence[np.ndarray]


class _Precision(keras.DTypePolicy):
    """Float32 weights, and a type to compute in that can be changed before each trace."""

    def __init__(self) -> None:
        super().__init__("float32")
        self.now = "float32"

    @property
    def compute_dtype(self) -> str:
        return self.now


def _gelu(inputs: Tensor, approximate: bool) -> Tensor:
    if inputs.dtype == "bfloat16" and not approximate:
        # TensorFlow's own uses erfc, which in bfloat16 is six times as slow on a CPU as erf.
        return inputs * (0.5 + 0.5 * keras.ops.erf(inputs * 0.5**0.5))
    return keras.activations.gelu(inputs, approximate)


class Bert:
    """The layers of an encoder, to be wired into a functional model.

    Args:
        sizes: Its architecture.
        mixture: The weights of the token, segment and position embeddings.
        learn_mixture: Whether those are trained.
    """

    def __init__(self, sizes: BertSizes, mixture: Sequence[float], learn_mixture: bool) -> None:
        self._precision = _Precision()
        shape = sizes.tokens, sizes.width, sizes.positions, sizes.segments
        self.embeddings = WeightedBertEmbeddings(
            *shape, mixture, learn_mixture, sizes.epsilon, name="embeddings"
        )
        self.dropout = keras.layers.Dropout(sizes.dropout, name="embeddings_dropout")
        gelu = functools.partial(_gelu, approximate=sizes.approximate_gelu)
        self.layers = [
            TransformerEncoder(
                *(sizes.inner_width, sizes.heads, sizes.dropout, gelu, sizes.epsilon),
                kernel_initializer="zeros",  # Random numbers would take seconds, to be overwritten.
                dtype=self._precision,
                name=f"transformer_{number}",
            )
            for number in range(sizes.layers)
        ]
        self.pooler = keras.layers.Dense(sizes.width, sizes.pooler_activation, name="pooler")

    def embed(self, token_ids: Tensor, segment_ids: Tensor, training: bool | None = None) -> Tensor:
        """Returns each token's vector. An encoder with one segment reads a pair in that one."""
        segment_ids = keras.ops.clip(segment_ids, 0, self.embeddings.segments - 1)
        return self.dropout(self.embeddings(token_ids, segment_ids), **mode(training))

    def transform(
        self,
        states: Tensor,
        mask: Tensor,
        layers: slice = slice(None),
        training: bool | None = None,
    ) -> Tensor:
        """Returns each token's state after some of the transformer layers."""
        for layer in self.layers[layers]:
            states = layer(states, padding_mask=mask, **mode(training and layer.trainable))
        return keras.ops.cast(states, "float32")

    def freeze(self, layers: int) -> None:
        """Keeps so many of the first layers as they are; and, if any, the embeddings too."""
        own = self.embeddings
        tables = own.token_table, own.segment_table, own.position_table, own.norm
        for part in (*tables, *self.layers[:layers]) if layers else ():
            part.trainable = False

    @contextlib.contextmanager
    def computing_in(self, dtype: str) -> Iterator[None]:
        """Makes what is traced inside the block run the transformer layers in `dtype`."""
        self._precision.now = dtype
        try:
            yield
        finally:
            self._precision.now = "float32"

    def load(self, weights: BertWeights) -> None:
        """Sets the layers, once they are wired, to a checkpoint's weights."""
        tokens, segments, positions, *norm = weights.embeddings
        self.embeddings.token_table.assign(tokens)
        self.embeddings.segment_table.assign(segments)
        self.embeddings.position_table.assign(positions)
        self.embeddings.norm.set_weights(norm)
        for layer, own in zip(self.layers, weights.layers, strict=True):
            layer.set_weights([w.reshape(v.shape) for w, v in zip(own, layer.weights, strict=True)])
        if self.pooler.built and weights.pooler:
            self.pooler.set_weights(weights.pooler)
