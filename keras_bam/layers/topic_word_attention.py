"""The topic-word attention of BAM: equations 4 to 8."""

from typing import Any

import keras
from keras import ops

from keras_bam.layers.types import Shape, Tensor


@keras.saving.register_keras_serializable("keras_bam")
class TopicWordAttention(keras.layers.Layer):
    """Extends each word's vector with the topics that it speaks of in this text.

    A word u is matched with each topic vector t: P = f_U(u) · t (equations 4 and 5).
    Its attention to the topics is α = softmax(P θ) (equation 6), its topic vector is
    g = Σ α t (equation 7), and the result is [u; g] (equation 8).

    Args:
        scale: Multiplies θ in equation 6. As printed it is 1; but θ averages 1/K, which
            leaves α all but uniform. A scale of K undoes that.

    Call arguments:
        words: U, of shape `(batch, length, width)`. Its mask is passed on.
        topic_mixture: θ, of shape `(batch, topics)`.
        topic_vectors: T, of shape `(topics, topic_size)`.

    Returns:
        H, of shape `(batch, length, width + topic_size)`, and α, of shape
        `(batch, length, topics)`.

    Example:
        >>> words, topic_vectors = ops.ones((2, 5, 32)), ops.ones((8, 16))
        >>> topic_mixture = ops.full((2, 8), 1 / 8)
        >>> states, attention = TopicWordAttention(scale=8)(words, topic_mixture, topic_vectors)
        >>> tuple(states.shape), tuple(attention.shape)
        ((2, 5, 48), (2, 5, 8))

    Reference:
        Liu et al., "Bi-Level Attention Model for Sentiment Analysis of Short Texts",
        IEEE Access 7, 2019, section III-B.
    """

    def __init__(self, scale: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale = scale

    def build(
        self, words_shape: Shape, topic_mixture_shape: Shape, topic_vectors_shape: Shape
    ) -> None:
        topic_size = topic_vectors_shape[-1]
        self.kernel = self.add_weight(shape=(words_shape[-1], topic_size), name="kernel")
        self.bias = self.add_weight(shape=(topic_size,), initializer="zeros", name="bias")

    def call(
        self, words: Tensor, topic_mixture: Tensor, topic_vectors: Tensor
    ) -> tuple[Tensor, Tensor]:
        # (U W + b) Tᵀ, bracketed so that the words pass through one product, not two.
        topics = ops.transpose(topic_vectors)
        match = ops.matmul(words, ops.matmul(self.kernel, topics))
        match += ops.matmul(ops.expand_dims(self.bias, 0), topics)
        attention = ops.softmax(match * ops.expand_dims(self.scale * topic_mixture, 1))
        word_topics = ops.matmul(attention, topic_vectors)
        return ops.concatenate([words, word_topics], axis=-1), attention

    def compute_mask(self, words: Tensor, previous_mask: Tensor | None = None) -> Any:
        return previous_mask, previous_mask

    def compute_output_shape(
        self, words_shape: Any, topic_mixture_shape: Shape, topic_vectors_shape: Any
    ) -> tuple[Shape, Shape]:
        batch, length, width = words_shape
        topics, topic_size = topic_vectors_shape
        return (batch, length, width + topic_size), (batch, length, topics)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "scale": self.scale}
