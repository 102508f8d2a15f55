"""An export's `explain` signature: raw text in, each word's attributions out."""

from typing import Any

import tensorflow as tf

from keras_bam.bam.gradients import GradientExplainer
from keras_bam.bam.graph_tokenizer import GraphTokenizer
from keras_bam.bam.network import BamNetwork
from keras_bam.graph.padding import map_tokens_by_length
from keras_bam.runtime.batches import BATCH_TOKENS, TOKEN_OUTPUTS


class GraphExplainer:
    """Joins a tokenizer and a `GradientExplainer` into one graph."""

    def __init__(self, tokenizer: GraphTokenizer, network: BamNetwork) -> None:
        self._tokenizer = tokenizer
        self._explain = GradientExplainer(network)
        self._classes = network.predictor.output_shape[1]
        self._topics = network.topic_model.topics if network.topic_model else 0

    def __call__(self, text: tf.Tensor) -> dict[str, Any]:
        """Returns `probabilities` and `topics` for each text, and ragged fields for its words."""
        ids, word_of_token, spans = self._tokenizer.with_words(text)
        sizes = self._classes + self._topics, len(TOKEN_OUTPUTS) if self._topics else 2
        of_texts, of_tokens = map_tokens_by_length(self._as_two_tables, sizes, BATCH_TOKENS, ids)
        words = tf.shape(spans.values)[0]
        sums = tf.math.unsorted_segment_sum(of_tokens[:, :2], word_of_token, words)
        fields = {
            "start": spans.values[:, 0],
            "end": spans.values[:, 1],
            "contribution": sums[:, 0],
            "attention": sums[:, 1],
        }
        outputs = {"probabilities": of_texts[:, : self._classes]}
        if self._topics:
            firsts = tf.gather(of_tokens, tf.searchsorted(word_of_token, tf.range(words)))
            fields |= {"topic": tf.cast(firsts[:, 2], tf.int32), "topic_weight": firsts[:, 3]}
            outputs["topics"] = of_texts[:, self._classes :]
        return outputs | {name: spans.with_values(values) for name, values in fields.items()}

    def _as_two_tables(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        outputs = self._explain(ids)
        of_texts = [outputs[name] for name in ("probabilities", "topics") if name in outputs]
        of_tokens = [tf.cast(outputs[n], tf.float32) for n in TOKEN_OUTPUTS if n in outputs]
        return tf.concat(of_texts, axis=1), tf.stack(of_tokens, axis=-1)
