"""The BAM network: ids in, probabilities out."""

import dataclasses

import keras
import numpy as np
from keras import ops

from keras_bam.bam.evidence import NgramEvidence
from keras_bam.bam.lookup import Lookup
from keras_bam.core.options import BamOptions
from keras_bam.layers import NTMEncoder, SentimentPriorAttention, TopicWordAttention
from keras_bam.layers.types import Tensor
from keras_bam.runtime.counts import LENGTH_OFFSET
from keras_bam.text.vocabulary import MAX_PARTS
from keras_bam.training.softmax import CalibratedSoftmax

_MOST_TOKENS, _MOST_TOKENS_BY_CLASSES = 2**17, 2**20
_DROPOUT = 0.4
# Adam moves every weight by about the same step, so a weight's scale sets how fast it
# learns: word vectors slowly, as they overfit first, and the evidence's sum quickly.
_VECTOR_SCALE, _EVIDENCE_SCALE = 0.2, 3.0
_VECTOR_SPREAD = 0.4
_NAIVE_BAYES_START = 0.1


@dataclasses.dataclass(frozen=True)
class BamSizes:
    """The sizes that come from the training data. Each count of ids includes padding."""

    classes: int
    tokens: int
    embedding_size: int
    topic_words: int
    parts: int
    pair_buckets: int


class BamNetwork:
    """BAM's layers, connected as two functional models that share every weight.

    Attributes:
        predictor: Maps ids of shape `(batch, length)`, padded at the end with zeros, to
            calibrated probabilities.
        leave_one_out: Does the same for `[ids, own_counts]`, with each text's own counts left
            out of its evidence.
    """

    def __init__(self, options: BamOptions, sizes: BamSizes) -> None:
        # Each token of a batch holds a count for each of its parts in each class.
        self.training_tokens = min(_MOST_TOKENS, _MOST_TOKENS_BY_CLASSES // sizes.classes)
        layers = keras.layers
        self.embedding = layers.Embedding(sizes.tokens, sizes.embedding_size, name="embedding")
        self.dropout = layers.Dropout(_DROPOUT, name="dropout")
        self.topic_model = _topic_model(options, sizes) if options.topics else None
        self.topic_word_ids = Lookup(sizes.tokens, name="topic_word_ids")
        scale = options.topics if options.topic_model == "nmf" else 1
        self.topic_attention = TopicWordAttention(scale, name="topic_attention")
        self.evidence = _evidence(sizes) if options.evidence else None
        self.context = _context(options.context_size) if options.context_size else None
        self.attention = SentimentPriorAttention(options.prior_size, name="sentiment_attention")
        self.hidden = layers.Dense(options.hidden_size, "relu", name="hidden")
        self.classifier = layers.Dense(sizes.classes, kernel_initializer="zeros", name="classifier")
        self.evidence_sum = layers.Dense(
            sizes.classes, use_bias=False, kernel_initializer="zeros", name="evidence_sum"
        )
        self.softmax = CalibratedSoftmax(name="softmax")

        ids = keras.Input((None,), dtype="int32", name="ids")
        own_counts = keras.Input((sizes.classes,), name="own_counts")
        probabilities = self._connect(ids)["probabilities"]
        self.predictor = self.leave_one_out = keras.Model(ids, probabilities, name="bam_network")
        if self.evidence:
            self.leave_one_out = keras.Model(
                [ids, own_counts], self._connect(ids, own_counts)["probabilities"]
            )
            # Before training, the network is a naive Bayes classifier with small logits.
            self.evidence_sum.kernel.assign(_NAIVE_BAYES_START * self.evidence.sum_of_ratios())

    def __call__(
        self, ids: Tensor, own_counts: Tensor | None = None, training: bool = False
    ) -> Tensor:
        """Runs the predictor; or `leave_one_out`, for texts that are in the counts."""
        if own_counts is None or not self.evidence:
            return self.predictor(ids, training=training)
        return self.leave_one_out([ids, own_counts], training=training)

    def probe(self) -> keras.Model:
        """Returns the predictor with a gate on each token, and with what goes on inside it.

        It maps `[ids, gates]` to `probabilities`, `logits` and `attention` (β); and, with a
        topic model, `topics` (θ) and `word_topics` (α). The gates must be 1, where they change
        nothing: they are there to take gradients at.
        """
        ids, gates = keras.Input((None,), dtype="int32"), keras.Input((None,))
        return keras.Model([ids, gates], self._connect(ids, gates=gates))

    def topic_reader(self) -> keras.Model:
        """Returns a model from ids to θ, which is zero for a text with no word of any topic."""
        assert self.topic_model
        ids = keras.Input((None,), dtype="int32")
        words = self.topic_word_ids(ids)
        has_words = ops.cast(ops.max(words, axis=1, keepdims=True) > 0, "float32")
        return keras.Model(ids, self.topic_model(words)[0] * has_words)

    def _connect(
        self, ids: Tensor, own_counts: Tensor | None = None, gates: Tensor | None = None
    ) -> dict[str, Tensor]:
        mask, inner = ops.greater(ids, 0), {}
        present = to_context = ops.expand_dims(ops.cast(mask, "float32"), -1)
        if gates is not None:
            # When a word is deleted, its neighbours get another neighbour in its place. So the
            # convolution sees only half of the gate's effect, as its square root.
            to_context, present = (
                present * ops.expand_dims(g, -1) for g in (ops.sqrt(gates), gates)
            )
        length = ops.sum(present, axis=1)

        states = self.dropout(self.embedding(ids) * _VECTOR_SCALE)
        if self.topic_model:
            inner["topics"], vectors = self.topic_model(self.topic_word_ids(ids), counts=gates)
            states, inner["word_topics"] = self.topic_attention(states, inner["topics"], vectors)
        if self.evidence:
            evidence = self.evidence(ids, own_counts=own_counts, gates=gates)
            states = ops.concatenate([states, evidence], axis=-1)
        # Padding is zeroed, so that a last word has the same neighbour in any batch.
        states = self.context(states * to_context) if self.context else states * to_context
        pooled, inner["attention"] = self.attention(states, mask=mask)

        logits = self.classifier(self.hidden(pooled))
        if self.evidence:
            # Attention takes a mean, which is the same for one clue as for ten. A sum is not.
            total = ops.sum(evidence * present, axis=1) * ops.rsqrt(length + LENGTH_OFFSET)
            logits += self.evidence_sum(_EVIDENCE_SCALE * total)
        return inner | {"logits": logits, "probabilities": self.softmax(logits, length > 0)}

    def set_word_vectors(self, vectors: np.ndarray) -> None:
        """Starts the embedding from vectors of unit variance."""
        self.embedding.embeddings.assign(vectors * (_VECTOR_SPREAD / _VECTOR_SCALE))

    def set_topics(self, topic_words: np.ndarray, vectors: np.ndarray) -> None:
        """Starts the topic model from given topics, and each word's attention on its own.

        Args:
            topic_words: Each topic's weights on the topic model's words.
            vectors: Those words' vectors.
        """
        assert self.topic_model
        self.topic_model.start_from(np.pad(topic_words, [(0, 0), (1, 0)]))
        _, topic_vectors = self.topic_model(np.zeros((1, 1), np.int32))
        centres = topic_words @ vectors / (topic_words.sum(axis=1, keepdims=True) + 1e-12)
        centres -= centres.mean(axis=0)
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-6
        # Solved so that equation 5 gives a word's nearness to each topic's centre.
        kernel, *_ = np.linalg.lstsq(ops.convert_to_numpy(topic_vectors), centres, rcond=0.1)
        self.topic_attention.kernel.assign(kernel.T)


def _topic_model(options: BamOptions, sizes: BamSizes) -> NTMEncoder:
    shape = (sizes.topic_words, options.topics, options.topic_size)
    if options.topic_model == "paper":
        return NTMEncoder(*shape, name="topic_model")
    return NTMEncoder(
        *shape,
        hidden_size=options.topics,
        mixing_layers=0,
        decoder="mixture",
        kl_weight=0.1,
        detach=True,
        name="topic_model",
    )


def _evidence(sizes: BamSizes) -> NgramEvidence:
    return NgramEvidence(
        sizes.tokens, MAX_PARTS, sizes.parts, sizes.pair_buckets, sizes.classes, name="evidence"
    )


def _context(size: int) -> keras.layers.Conv1D:
    return keras.layers.Conv1D(size, 3, padding="same", activation="relu", name="context")
