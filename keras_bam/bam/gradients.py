"""BAM's attributions: how the answer moves as each word is faded out.

The network has a gate on each token. All that the token brings goes through it: its vector, its
evidence, the pairs that it is in, and its count in the bag of words. A token's contribution is
the gradient of the predicted class's log-odds at its gate; or, with several labels, of the sum of
theirs.

Attention lets the strongest words hide the others. So those keep their own gradients, and the
others get theirs from a second pass, on the text without them. A network that reads negation has
no second pass: without "never", the "rude" of "never rude" would turn into a complaint.
"""

import tensorflow as tf

from keras_bam.bam.network import BamNetwork

_STRONGEST_SHARE = 1 / 25
_VERY_LOW = -1e9


class GradientExplainer:
    """Explains a padded batch of ids, in graph ops."""

    def __init__(self, network: BamNetwork) -> None:
        self._head = network.head
        self._outputs = network.outputs
        self._reads_negation = bool(network.pretrained or network.options.gated_blocks)

    def __call__(self, ids: tf.Tensor, asked: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        """Returns each text's `probabilities`, and each token's `contribution` and `attention`.

        With a topic model, also each text's `topics`, and each token's `topic` and `topic_weight`.
        Where `asked` has a 1 in a text's row, that label is explained in the place of its own.
        """
        activations, gradients = self._gradients(ids, asked)
        if not self._reads_negation:
            gradients = self._uncover(ids, gradients, activations["chosen"])
        outputs = {name: activations[name] for name in ("probabilities", "attention")}
        outputs["contribution"] = gradients
        if "topics" in activations:
            outputs["topics"] = activations["topics"]
            outputs["topic"] = tf.argmax(activations["word_topics"], -1, tf.int32)
            outputs["topic_weight"] = tf.reduce_max(activations["word_topics"], -1)
        return outputs

    def _uncover(self, ids: tf.Tensor, first: tf.Tensor, chosen: tf.Tensor) -> tf.Tensor:
        """Returns the `first` gradients of the strongest words, and the second pass's of others."""
        is_token = ids > 0
        counts = tf.reduce_sum(tf.cast(is_token, tf.float32), axis=1)
        last = tf.cast(tf.math.ceil(tf.maximum(counts, 1) * _STRONGEST_SHARE), tf.int32) - 1
        best, _ = tf.math.top_k(tf.where(is_token, first, _VERY_LOW), tf.reduce_max(last) + 1)
        stays = is_token & (first < tf.expand_dims(tf.gather(best, last, batch_dims=1), 1))

        starts = tf.expand_dims(tf.range(tf.shape(ids)[0]) * tf.shape(ids)[1], 1)
        moved_to = starts + tf.cumsum(tf.cast(stays, tf.int32), axis=1, exclusive=True)
        rest = tf.math.unsorted_segment_sum(tf.where(stays, ids, 0), moved_to, tf.size(ids))
        _, second = self._gradients(tf.reshape(rest, tf.shape(ids)), chosen)
        return tf.where(stays, tf.gather(tf.reshape(second, [-1]), moved_to), first)

    def _gradients(
        self, ids: tf.Tensor, asked: tf.Tensor | None
    ) -> tuple[dict[str, tf.Tensor], tf.Tensor]:
        """Differentiates the log-odds of the classes that are `asked`, or else of the answer."""
        gates = tf.ones_like(ids, tf.float32)
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(gates)
            activations = self._outputs(ids, gates=gates)
            chosen = self._head.chosen(tf.stop_gradient(activations["logits"]))
            if asked is not None:
                chosen = asked + chosen * (1 - tf.reduce_max(asked, axis=1, keepdims=True))
            log_odds = self._head.log_odds(activations["logits"], chosen)
        return activations | {"chosen": chosen}, tape.gradient(log_odds, gates)
