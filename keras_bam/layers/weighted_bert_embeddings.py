"""The input embeddings of BDPT: equation 1."""

import math
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_bam.layers.types import Shape, Tensor


@keras.saving.register_keras_serializable("keras_bam")
class WeightedBertEmbeddings(keras.layers.Layer):
    """BERT's embeddings, with a weight on each of the three.

    A token's vector is E = α·TE + β·SE + γ·PE (equation 1), from its token, segment and
    position embeddings, with α + β + γ = 1. As in BERT, E is then layer-normalised. It is
    tripled first, so that equal weights give BERT's own sum exactly.

    Args:
        vocabulary_size: How many tokens there are.
        width: The width of an embedding.
        max_length: How many positions there are.
        segments: How many segments there are.
        mixture: α, β and γ, which are scaled to sum to 1. The paper's are 0.65, 0.2 and 0.15.
        learn_mixture: Whether they are only a start, from which they are trained.
        epsilon: That of the layer normalisation.

    Call arguments:
        token_ids: Integers of shape `(batch, length)`.
        segment_ids: The same shape; by default all 0.

    Returns:
        Vectors of shape `(batch, length, width)`.

    Example:
        >>> layer = WeightedBertEmbeddings(100, 16, mixture=(0.65, 0.2, 0.15))
        >>> tuple(layer(ops.ones((2, 5), "int32")).shape)
        (2, 5, 16)

    Reference:
        The BDPT paper, section 3.1.
    """

    def __init__(
        self,
        vocabulary_size: int,
        width: int,
        max_length: int = 512,
        segments: int = 2,
        mixture: Sequence[float] = (1, 1, 1),
        learn_mixture: bool = False,
        epsilon: float = 1e-12,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if len(mixture) != 3 or min(mixture) < 0 or not sum(mixture) > 0:
            raise ValueError(f"`mixture` must be three weights from 0 up, but is {mixture!r}.")
        self.vocabulary_size = vocabulary_size
        self.width = width
        self.max_length = max_length
        self.segments = segments
        self.start = tuple(mixture)
        self.learn_mixture = learn_mixture
        self.epsilon = epsilon
        self.norm = keras.layers.LayerNormalization(
            epsilon=epsilon, dtype=self.dtype_policy, name="norm"
        )

    def build(self, token_ids_shape: Shape) -> None:
        def table(name: str, rows: int) -> keras.Variable:
            start = keras.initializers.TruncatedNormal(stddev=0.02)
            return self.add_weight((rows, self.width), start, autocast=False, name=name)

        self.token_table = table("token_table", self.vocabulary_size)
        self.segment_table = table("segment_table", self.segments)
        self.position_table = table("position_table", self.max_length)
        logits = keras.initializers.Constant([math.log(max(w, 1e-30)) for w in self.start])
        self.logits = self.add_weight(
            (3,), logits, trainable=self.learn_mixture, autocast=False, name="logits"
        )
        self.norm.build((None, None, self.width))

    @property
    def mixture(self) -> Tensor:
        """α, β and γ as they are now."""
        return ops.softmax(self.logits)

    def call(self, token_ids: Tensor, segment_ids: Tensor | None = None) -> Tensor:
        segment_ids = ops.zeros_like(token_ids) if segment_ids is None else segment_ids
        alpha, beta, gamma = ops.unstack(3 * self.mixture, 3)
        tokens = ops.take(self.token_table, token_ids, axis=0)
        segments = ops.take(self.segment_table, segment_ids, axis=0)
        positions = self.position_table[: ops.shape(token_ids)[1]]
        return self.norm(alpha * tokens + beta * segments + gamma * positions)

    def compute_output_shape(self, token_ids_shape: Shape) -> Shape:
        return (*token_ids_shape, self.width)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "vocabulary_size": self.vocabulary_size,
            "width": self.width,
            "max_length": self.max_length,
            "segments": self.segments,
            "mixture": list(self.start),
            "learn_mixture": self.learn_mixture,
            "epsilon": self.epsilon,
        }
