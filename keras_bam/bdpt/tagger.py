"""Marks the tokens of spans, such as aspects and opinions, with BIO tags."""

from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from keras_bam.core.aspects import Span
from keras_bam.graph.ragged import keep, positions_in
from keras_bam.layers.types import Shape, Tensor
from keras_bam.text.subwords import END, OPENS_WORD, START
from keras_bam.text.tags import BEGINS, CONTINUES, OUTSIDE, WIDEST_GAP

NO_TAG = -1

# Most tokens are plainly outside, so their mean loss is small beside the classifier's.
_LOSS_WEIGHT = 3.0


@keras.saving.register_keras_serializable("keras_bam")
class SpanTagger(keras.layers.Layer):
    """Says of each token whether it is outside every span, begins one, or continues one.

    Call arguments:
        states: Of shape `(batch, length, width)`.
        tags: The true ones, of shape `(batch, length)`, with `NO_TAG` for what is not from the
            text. If they are given, the layer adds its cross-entropy to the loss.
        weights: Each row's weight in that loss.

    Returns:
        Probabilities of shape `(batch, length, 3)`.
    """

    def build(self, states_shape: Shape) -> None:
        start = keras.initializers.TruncatedNormal(stddev=0.02)
        self.kernel = self.add_weight((states_shape[-1], 3), start, name="kernel")
        self.bias = self.add_weight((3,), "zeros", name="bias")

    def call(self, states: Tensor, tags: Tensor | None = None, weights: Tensor = 1.0) -> Tensor:
        logits = ops.matmul(states, self.kernel) + self.bias
        if tags is not None:
            truth = ops.cast(ops.equal(ops.expand_dims(tags, -1), ops.arange(3)), logits.dtype)
            # A mean over rows stays the same however devices share the rows out.
            losses = -ops.sum(truth * ops.log_softmax(logits), axis=(1, 2))
            losses /= ops.maximum(ops.sum(truth, axis=(1, 2)), 1)
            self.add_loss(_LOSS_WEIGHT * ops.mean(weights * losses))
        return ops.softmax(logits)

    def compute_output_shape(self, states_shape: Any) -> Shape:
        return (*states_shape[:-1], 3)


@keras.saving.register_keras_serializable("keras_bam")
class AspectTagger(SpanTagger):
    """The tagger of aspects. Keras finds a layer's saved weights by the name of its class."""


def to_tags(tokens: np.ndarray, spans: Iterable[Span]) -> np.ndarray:
    """Returns the true tags of one row's tokens, which have their spans."""
    starts, ends = tokens[:, START], tokens[:, END]
    tags = np.where(starts < ends, OUTSIDE, NO_TAG).astype(np.int32)
    for start, end in sorted(spans):
        inside = np.flatnonzero((tags != NO_TAG) & (starts < end) & (ends > start))
        tags[inside], tags[inside[:1]] = CONTINUES, BEGINS
    return tags


def to_spans(tokens: tf.RaggedTensor, tags: tf.Tensor) -> tf.RaggedTensor:
    """Takes the tagger's probabilities for `tokens.values`. Returns shape `(batch, None, 2)`."""
    is_visible = tokens.values[:, START] < tokens.values[:, END]
    tokens, tags = keep(tokens, is_visible), tf.boolean_mask(tags, is_visible)
    starts, ends = tokens.values[:, START], tokens.values[:, END]
    is_near = (positions_in(tokens) > 0) & (starts - tf.roll(ends, 1, 0) <= WIDEST_GAP)
    # All pieces of a word go with its first.
    opens_word = (tokens.values[:, OPENS_WORD] > 0) | ~is_near
    words = tf.cumsum(tf.cast(opens_word, tf.int32)) - 1
    tags = tf.gather(tf.boolean_mask(tags, opens_word), words)

    is_inside = tags[:, OUTSIDE] < 0.5
    goes_on = ~opens_word | (tags[:, CONTINUES] >= tags[:, BEGINS])
    is_joined = is_inside & tf.roll(is_inside, 1, 0) & is_near & goes_on
    is_first, is_last = is_inside & ~is_joined, is_inside & ~tf.roll(is_joined, -1, 0)
    spans = [tf.boolean_mask(starts, is_first), tf.boolean_mask(ends, is_last)]
    return keep(tokens, is_first).with_values(tf.stack(spans, axis=1))
