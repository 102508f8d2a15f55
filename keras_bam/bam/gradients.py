"""BAM's contributions: how the answer moves as each word is faded out.

The network has a gate on each token, through which goes all that the token brings: its vector,
its evidence, the pairs that it is in, and its place in the bag of words. A word's contribution is
the gradient of the predicted class's log-odds at its gates.

Attention lets the strongest words hide the others. So those keep their own gradients, and the
others get theirs from a second pass, on the text without them.
"""

import functools
from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from keras_bam.bam.graph_tokenizer import Tokenizer
from keras_bam.bam.network import BamNetwork
from keras_bam.core.explanation import Findings
from keras_bam.core.results import Answers, Label
from keras_bam.graph.features import Feed, as_tensors, map_chunks
from keras_bam.graph.padding import map_tokens_by_length

_STRONGEST_SHARE = 1 / 25


class GradientExplainer:
    """Joins a tokenizer and a network into one graph that explains."""

    def __init__(self, tokenizer: Tokenizer, network: BamNetwork) -> None:
        self._tokenizer = tokenizer
        self._network = network
        self._probe = network.probe()

    def graph(self, text: tf.Tensor) -> dict[str, tf.Tensor | tf.RaggedTensor]:
        """Returns `probabilities` and `topics` for each text, and the fields of its words."""
        ids, word_of_token, spans = self._tokenizer.with_words(text)
        classes = self._network.predictor.output_shape[1]
        topics = self._network.topic_model.topics if self._network.topic_model else 0
        sizes = classes + topics, 4
        of_texts, of_tokens = map_tokens_by_length(
            self._explain_batch, sizes, self._network.prediction_tokens, ids
        )
        words = tf.shape(spans.values)[0]
        sums = tf.math.unsorted_segment_sum(of_tokens[:, :2], word_of_token, words)
        firsts = tf.gather(of_tokens[:, 2:], tf.searchsorted(word_of_token, tf.range(words)))
        fields = {
            "start": spans.values[:, 0],
            "end": spans.values[:, 1],
            "contribution": sums[:, 0],
            "attention": sums[:, 1],
        }
        results = {"probabilities": of_texts[:, :classes]}
        if topics:
            fields |= {"topic": tf.cast(firsts[:, 0], tf.int32), "topic_weight": firsts[:, 1]}
            results["topics"] = of_texts[:, classes:]
        return results | {name: spans.with_values(values) for name, values in fields.items()}

    def __call__(self, feed: Feed, classes: list[Label], names: Mapping[int, str]) -> Findings:
        """Explains any number of texts."""
        parts = map_chunks(lambda rows: self._traced(**as_tensors(feed, rows)), feed["text"])

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(part[name], "values", part[name]) for part in parts])

        lengths = np.concatenate([part["start"].row_lengths() for part in parts])
        answers = Answers.from_probabilities(classes, joined("probabilities"), lengths)
        words = {
            n: joined(n) for n, value in parts[0].items() if isinstance(value, tf.RaggedTensor)
        }
        mixtures = joined("topics") if "topics" in parts[0] else None
        return Findings(answers, np.cumsum(np.pad(lengths, (1, 0))), words, mixtures, names)

    @functools.cached_property
    def _traced(self) -> tf.types.experimental.ConcreteFunction:
        function = tf.function(self.graph, autograph=False)
        return function.get_concrete_function(text=tf.TensorSpec([None], tf.string))

    def _explain_batch(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        seen, first = self._gradients(ids)
        is_token = ids > 0
        counts = tf.cast(tf.math.count_nonzero(is_token, axis=1), tf.float32)
        last = tf.cast(tf.math.ceil(tf.maximum(counts, 1) * _STRONGEST_SHARE), tf.int32) - 1
        best, _ = tf.math.top_k(tf.where(is_token, first, -np.inf), tf.reduce_max(last) + 1)
        stays = is_token & (first < tf.expand_dims(tf.gather(best, last, batch_dims=1), 1))

        starts = tf.expand_dims(tf.range(tf.shape(ids)[0]) * tf.shape(ids)[1], 1)
        moved_to = starts + tf.cumsum(tf.cast(stays, tf.int32), axis=1, exclusive=True)
        rest = tf.math.unsorted_segment_sum(tf.where(stays, ids, 0), moved_to, tf.size(ids))
        _, second = self._gradients(tf.reshape(rest, tf.shape(ids)), seen["logits"])
        contributions = tf.where(stays, tf.gather(tf.reshape(second, [-1]), moved_to), first)

        of_texts, of_tokens = [seen["probabilities"]], [contributions, seen["attention"]] * 2
        if "topics" in seen:
            of_texts.append(seen["topics"])
            alpha = seen["word_topics"]
            of_tokens[2:] = tf.cast(tf.argmax(alpha, -1), tf.float32), tf.reduce_max(alpha, -1)
        return tf.concat(of_texts, axis=1), tf.stack(of_tokens, axis=-1)

    def _gradients(
        self, ids: tf.Tensor, verdict: tf.Tensor | None = None
    ) -> tuple[dict[str, tf.Tensor], tf.Tensor]:
        """Differentiates the log-odds of the class that leads in `verdict`, or else here."""
        gates = tf.ones_like(ids, tf.float32)
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(gates)
            seen = self._probe([ids, gates])
            logits = seen["logits"] * self._network.verdict.sharpness
            chosen = tf.one_hot(
                tf.argmax(logits if verdict is None else verdict, 1), logits.shape[1]
            )
            rivals = tf.reduce_logsumexp(logits - 1e9 * chosen, axis=1)
            log_odds = tf.reduce_sum(logits * chosen, axis=1) - rivals
        return seen, tape.gradient(log_odds, gates)
