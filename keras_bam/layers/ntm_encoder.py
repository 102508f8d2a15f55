"""The neural topic model of BAM: equations 1 to 3, and the loss of equation 13."""

from typing import Any, Literal

import keras
import numpy as np
from keras import ops

from keras_bam.layers.types import Shape, Tensor


@keras.saving.register_keras_serializable("keras_bam")
class NTMEncoder(keras.layers.Layer):
    """Finds the topics of a text with a variational autoencoder over its bag of words.

    The bag of words gives z ~ N(μ, σ²), and from it the text's topic mixture
    θ = softmax(f_θ(z)) (equation 1). A decoder with kernel W_φ rebuilds the bag from θ
    (equation 2), and each topic's vector is a row of T = relu(f_T(W_φ)) (equation 3).
    In training, z is sampled and the layer adds its own loss (equation 13).
    Otherwise z = μ.

    The defaults are the model as printed.

    Args:
        vocabulary_size: How many ids there are, counting 0, which is never a word.
        topics: K, the number of topics.
        topic_size: E, the width of a topic's vector.
        hidden_size: The width of the encoder's hidden layer.
        mixing_layers: The depth of f_θ. With 0, θ = softmax(z).
        decoder: With `"sigmoid"`, each word is present with probability
            sigmoid(θ W_φ + b). With `"mixture"`, each topic is a distribution over
            words, softmax(W_φ), and words are drawn from θ's blend of them; f_T then
            reads those distributions.
        kl_weight: The weight of the KL divergence in the loss.
        detach: Whether to keep later layers' gradients from θ and W_φ in training, so that
            only the texts shape the topics.
        seed: Seeds the sampling of z.

    Call arguments:
        ids: Integers of shape `(batch, length)`. Zeros are left out of the bag.
        mask: Booleans of the same shape; false positions are left out too.
        training: Whether to sample z and add the loss. A frozen layer does neither.
        counts: How much each position adds to the bag that is encoded; by default 1.

    Returns:
        θ, of shape `(batch, topics)`, and T, of shape `(topics, topic_size)`.

    Example:
        >>> layer = NTMEncoder(vocabulary_size=100, topics=8, topic_size=16)
        >>> topic_mixture, topic_vectors = layer(np.array([[4, 9, 9, 0]]))
        >>> tuple(topic_mixture.shape), tuple(topic_vectors.shape)
        ((1, 8), (8, 16))

    Reference:
        Liu et al., "Bi-Level Attention Model for Sentiment Analysis of Short Texts",
        IEEE Access 7, 2019, section III-A.
    """

    def __init__(
        self,
        vocabulary_size: int,
        topics: int = 40,
        topic_size: int = 50,
        hidden_size: int = 100,
        mixing_layers: int = 3,
        decoder: Literal["sigmoid", "mixture"] = "sigmoid",
        kl_weight: float = 1.0,
        detach: bool = False,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if decoder not in ("sigmoid", "mixture"):
            raise ValueError(f"`decoder` must be 'sigmoid' or 'mixture', but is {decoder!r}.")
        self.vocabulary_size = vocabulary_size
        self.topics = topics
        self.topic_size = topic_size
        self.hidden_size = hidden_size
        self.mixing_layers = mixing_layers
        self.decoder = decoder
        self.kl_weight = kl_weight
        self.detach = detach
        self.seed = seed
        self.seed_generator = keras.random.SeedGenerator(seed)

        def dense(units: int, name: str, activation: str | None = None) -> keras.layers.Dense:
            return keras.layers.Dense(units, activation, name=name, dtype=self.dtype_policy)

        self.mean = dense(topics, "mean")
        self.log_variance = dense(topics, "log_variance")
        self.mixing = [
            dense(topics, f"mixing_{depth}", "relu" if depth < mixing_layers else None)
            for depth in range(1, mixing_layers + 1)
        ]
        self.topic_projection = dense(topic_size, "topic_projection", "relu")

    def build(self, ids_shape: Shape) -> None:
        words, hidden = self.vocabulary_size, self.hidden_size
        self.bag_kernel = self.add_weight(shape=(words, hidden), name="bag_kernel")
        self.bag_bias = self.add_weight(shape=(hidden,), initializer="zeros", name="bag_bias")
        self.topic_words = self.add_weight(shape=(self.topics, words), name="topic_words")
        if self.decoder == "sigmoid":
            self.word_bias = self.add_weight(shape=(words,), initializer="zeros", name="word_bias")
        self.mean.build((None, hidden))
        self.log_variance.build((None, hidden))
        for layer in self.mixing:
            layer.build((None, self.topics))
        self.topic_projection.build((None, words))

    def call(
        self,
        ids: Tensor,
        mask: Tensor | None = None,
        training: bool = False,
        counts: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        ids, training = ops.cast(ids, "int32"), training and self.trainable
        if mask is not None:
            ids = ids * ops.cast(mask, "int32")
        # The bag times the kernel, without the bag: the sum of its words' rows.
        is_word = ops.cast(ops.arange(self.vocabulary_size) > 0, self.compute_dtype)
        rows = ops.take(self.bag_kernel * ops.expand_dims(is_word, 1), ids, axis=0)
        if counts is not None:
            rows *= ops.expand_dims(counts, -1)
        hidden = ops.relu(ops.sum(rows, axis=1) + self.bag_bias)

        latent = mean = self.mean(hidden)
        if training:
            # Bounded, as a very long text would otherwise overflow the exponential.
            log_variance = ops.clip(self.log_variance(hidden), -20.0, 10.0)
            noise = keras.random.normal(ops.shape(mean), dtype=mean.dtype, seed=self.seed_generator)
            latent = mean + ops.exp(log_variance / 2) * noise
        for layer in self.mixing:
            latent = layer(latent)
        topic_mixture = ops.softmax(latent)

        if training:
            divergence = ops.sum(mean**2 + ops.exp(log_variance) - log_variance - 1, axis=1) / 2
            reconstruction = self._reconstruction_loss(ids, topic_mixture)
            self.add_loss(
                ops.mean(ops.cast(self.kl_weight * divergence + reconstruction, "float32"))
            )

        topic_words = ops.convert_to_tensor(self.topic_words)
        if self.decoder == "mixture":
            topic_words = ops.exp(ops.log_softmax(topic_words))
        if self.detach and training:
            topic_mixture, topic_words = map(ops.stop_gradient, (topic_mixture, topic_words))
        return topic_mixture, self.topic_projection(topic_words)

    def _reconstruction_loss(self, ids: Tensor, topic_mixture: Tensor) -> Tensor:
        """Returns -log p(x | z) for each text."""
        if self.decoder == "mixture":
            probabilities = ops.matmul(topic_mixture, ops.exp(ops.log_softmax(self.topic_words)))
            losses = -ops.log(ops.take_along_axis(probabilities, ids, axis=1) + 1e-10)
            return ops.sum(ops.where(ids > 0, losses, 0), axis=1)
        logits = ops.matmul(topic_mixture, self.topic_words) + self.word_bias
        rows = ops.broadcast_to(ops.expand_dims(ops.arange(ops.shape(ids)[0]), 1), ops.shape(ids))
        indices = ops.reshape(ops.stack([rows, ids], axis=-1), (-1, 2))
        bag = ops.scatter(indices, ops.ones_like(indices[:, 0], logits.dtype), ops.shape(logits))
        losses = ops.binary_crossentropy(ops.minimum(bag, 1), logits, from_logits=True)
        return ops.sum(losses[:, 1:], axis=1)

    def start_from(self, topic_words: np.ndarray) -> None:
        """Sets a built layer to topics found elsewhere, such as by NMF.

        From random weights, θ tends to collapse to one topic. This start lets each
        word point to the topics that use it, so θ follows the text from the first step.

        Args:
            topic_words: Non-negative weights of shape `(topics, vocabulary_size)`.
        """
        if self.decoder != "mixture" or self.mixing_layers or self.hidden_size < self.topics:
            raise ValueError(
                "`start_from` needs decoder='mixture', mixing_layers=0, "
                "and a hidden_size of at least the number of topics."
            )
        probabilities = topic_words / (topic_words.sum(axis=1, keepdims=True) + 1e-12)
        probabilities += 0.01 / self.vocabulary_size
        affinity = (probabilities / probabilities.sum(axis=0)).T
        pass_on = np.eye(self.hidden_size, self.topics)
        self.topic_words.assign(np.log(probabilities))
        self.bag_kernel.assign(affinity @ pass_on.T)
        self.mean.kernel.assign(pass_on)
        # Each topic's vector lies along an axis: its own, if there are enough.
        axes = np.eye(self.topic_size)[np.arange(self.topics) % self.topic_size]
        self.topic_projection.kernel.assign(affinity @ axes)
        self.log_variance.kernel.assign(0 * pass_on)
        self.log_variance.bias.assign(np.full(self.topics, -2.0))

    def compute_mask(self, ids: Tensor, previous_mask: Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, ids_shape: Shape) -> tuple[Shape, Shape]:
        return (ids_shape[0], self.topics), (self.topics, self.topic_size)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "vocabulary_size": self.vocabulary_size,
            "topics": self.topics,
            "topic_size": self.topic_size,
            "hidden_size": self.hidden_size,
            "mixing_layers": self.mixing_layers,
            "decoder": self.decoder,
            "kl_weight": self.kl_weight,
            "detach": self.detach,
            "seed": self.seed,
        }
