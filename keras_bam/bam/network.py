"""The BAM network: ids in, probabilities out."""

import dataclasses

import keras
import numpy as np
from keras import ops

from keras_bam.bam.evidence import LENGTH_OFFSET, NgramEvidence
from keras_bam.bam.lookup import Lookup
from keras_bam.core.options import BamOptions
from keras_bam.layers import NTMEncoder, SentimentPriorAttention, TopicWordAttention
from keras_bam.layers.types import Tensor
from keras_bam.text.vocabulary import MAX_PARTS
from keras_bam.training.softmax import Verdict

_DROPOUT = 0.4
# Adam moves every weight at about the same pace, so a weight's scale sets how fast it
# learns: word vectors slowly, as they overfit first, and the evidence's sum quickly.
_VECTOR_PACE, _EVIDENCE_PACE = 0.2, 3.0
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
    """BAM's layers, wired as two functional models that share every weight.

    Attributes:
        predictor: Maps ids of shape `(batch, length)`, padded at the end with zeros, to
            calibrated probabilities.
        learner: Does the same for `[ids, own_votes]`, with each text's own votes left
            out of its evidence.
    """

    training_tokens = 2**17
    prediction_tokens = 2**14

    def __init__(self, options: BamOptions, sizes: BamSizes) -> None:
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
        self.verdict = Verdict(name="verdict")

        ids = keras.Input((None,), dtype="int32", name="ids")
        own_votes = keras.Input((sizes.classes,), name="own_votes")
        probabilities = self._wire(ids)["probabilities"]
        self.predictor = self.learner = keras.Model(ids, probabilities, name="bam_network")
        if self.evidence:
            self.learner = keras.Model(
                [ids, own_votes], self._wire(ids, own_votes)["probabilities"]
            )
            # Untrained, the network is a cautious naive Bayes, and not a coin.
            self.evidence_sum.kernel.assign(_NAIVE_BAYES_START * self.evidence.sum_of_ratios())

    def __call__(
        self, ids: Tensor, own_votes: Tensor | None = None, training: bool = False
    ) -> Tensor:
        """Runs the predictor; or the learner, for texts that are in the counts."""
        if own_votes is None or not self.evidence:
            return self.predictor(ids, training=training)
        return self.learner([ids, own_votes], training=training)

    def probe(self) -> keras.Model:
        """Returns the predictor with a gate on each token, and with what goes on inside it.

        It maps `[ids, gates]` to `probabilities`, `logits` and `attention` (β); and, with a
        topic model, `topics` (θ) and `word_topics` (α). The gates must be 1, where they change
        nothing: they are there to take gradients at.
        """
        ids, gates = keras.Input((None,), dtype="int32"), keras.Input((None,))
        return keras.Model([ids, gates], self._wire(ids, gates=gates))

    def topic_reader(self) -> keras.Model:
        """Returns a model from ids to θ, which is zero for a text with no word of any topic."""
        assert self.topic_model
        ids = keras.Input((None,), dtype="int32")
        words = self.topic_word_ids(ids)
        has_words = ops.cast(ops.max(words, axis=1, keepdims=True) > 0, "float32")
        return keras.Model(ids, self.topic_model(words)[0] * has_words)

    def _wire(
        self, ids: Tensor, own_votes: Tensor | None = None, gates: Tensor | None = None
    ) -> dict[str, Tensor]:
        mask, seen = ops.greater(ids, 0), {}
        present = heard = ops.expand_dims(ops.cast(mask, "float32"), -1)
        if gates is not None:
            # A word that goes is replaced, for its neighbours, by another: they lose about half.
            heard, present = (present * ops.expand_dims(g, -1) for g in (ops.sqrt(gates), gates))
        length = ops.sum(present, axis=1)

        states = self.dropout(self.embedding(ids) * _VECTOR_PACE)
        if self.topic_model:
            seen["topics"], vectors = self.topic_model(self.topic_word_ids(ids), counts=gates)
            states, seen["word_topics"] = self.topic_attention(states, seen["topics"], vectors)
        if self.evidence:
            evidence = self.evidence(ids, own_votes=own_votes, gates=gates)
            states = ops.concatenate([states, evidence], axis=-1)
        # Padding is zeroed, so that a last word has the same neighbour in any batch.
        states = self.context(states * heard) if self.context else states * heard
        pooled, seen["attention"] = self.attention(states, mask=mask)

        logits = self.classifier(self.hidden(pooled))
        if self.evidence:
            # Attention averages, and so cannot tell one clue from ten. A sum can.
            total = ops.sum(evidence * present, axis=1) * ops.rsqrt(length + LENGTH_OFFSET)
            logits += self.evidence_sum(_EVIDENCE_PACE * total)
        return seen | {"logits": logits, "probabilities": self.verdict(logits, length > 0)}

    def set_word_vectors(self, vectors: np.ndarray) -> None:
        """Starts the embedding from vectors of unit variance."""
        self.embedding.embeddings.assign(vectors * (_VECTOR_SPREAD / _VECTOR_PACE))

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
