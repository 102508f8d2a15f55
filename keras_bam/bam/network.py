"""The BAM network: ids in, probabilities out."""

import dataclasses
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_bam.bam.context import GatedContext
from keras_bam.bam.evidence import NgramEvidence
from keras_bam.bam.lookup import Lookup
from keras_bam.core.options import BamOptions
from keras_bam.layers import NTMEncoder, SentimentPriorAttention, TopicWordAttention
from keras_bam.layers.types import Tensor
from keras_bam.runtime.counts import LENGTH_OFFSET
from keras_bam.text.vocabulary import MAX_PARTS
from keras_bam.training.network import make_head, mode

_MOST_TOKENS, _MOST_TOKENS_BY_CLASSES = 2**17, 2**20
# Adam moves every weight by about the same step, so a weight's scale sets how fast it
# learns: word vectors slowly, as they overfit first, and the evidence's sum quickly.
_VECTOR_SCALE, _EVIDENCE_SCALE = 0.2, 3.0
# These are scaled down, so that the pretrained head relies mainly on the logits and overfits less.
_HIDDEN_SCALE, _POOLED_SCALE = 0.2, 0.5
_VECTOR_SPREAD = 0.4
_NAIVE_BAYES_START = 0.1
_STRONGEST_WORD_START, _SUM_SHARE = 0.3, 0.3  # With several labels.
_VERY_LOW = -1e4


@dataclasses.dataclass(frozen=True)
class BamSizes:
    """The sizes that come from the training data. Each count of ids includes padding."""

    classes: int
    tokens: int
    embedding_size: int
    topic_words: int
    parts: int
    pair_buckets: int
    multi_label: bool = False


class BamLayers:
    """BAM's layers, from ids to logits.

    Args:
        options: Which layers there are, and their widths.
        sizes: The other sizes.
        pretrained: The layers of another BAM over the same ids, which are frozen. A linear head
            on its logits, its hidden layer and its word vectors is added to the logits.
        prefix: What the layers' names start with.
    """

    def __init__(
        self,
        options: BamOptions,
        sizes: BamSizes,
        pretrained: "BamLayers | None" = None,
        prefix: str = "",
    ) -> None:
        self.options, self.sizes, self.pretrained = options, sizes, pretrained
        layers = keras.layers

        def dense(units: int, name: str, **more: object) -> keras.layers.Dense:
            return layers.Dense(units, name=prefix + name, **more)

        self.embedding = layers.Embedding(
            sizes.tokens, sizes.embedding_size, name=f"{prefix}embedding"
        )
        self.dropout = layers.Dropout(options.dropout, name=f"{prefix}dropout")
        self.topic_model = _topic_model(options, sizes, prefix) if options.topics else None
        self.topic_word_ids = Lookup(sizes.tokens, name=f"{prefix}topic_word_ids")
        scale = options.topics if options.topic_model == "nmf" else 1
        self.topic_attention = TopicWordAttention(scale, name=f"{prefix}topic_attention")
        self.evidence = _evidence(sizes, prefix) if options.evidence else None
        self.context = _context(options, prefix) if options.context_size else None
        self.attention = SentimentPriorAttention(
            options.prior_size, name=f"{prefix}sentiment_attention"
        )
        self.hidden = dense(options.hidden_size, "hidden", activation="relu")
        self.classifier = dense(sizes.classes, "classifier", kernel_initializer="zeros")
        self.evidence_sum = dense(
            sizes.classes, "evidence_sum", use_bias=False, kernel_initializer="zeros"
        )
        self.pretrained_head = dense(sizes.classes, "pretrained_head", kernel_initializer="zeros")
        self.label_scores = (
            dense(sizes.classes, "label_scores", use_bias=False, kernel_initializer="zeros")
            if sizes.multi_label
            else None
        )
        for layer in pretrained.layers if pretrained else ():
            layer.trainable = False

    @property
    def layers(self) -> list[keras.layers.Layer]:
        """Its own layers, in a fixed order. Those that the options do not use are never built."""
        return [value for value in vars(self).values() if isinstance(value, keras.layers.Layer)]

    def forward(
        self,
        ids: Tensor,
        own_counts: Tensor | None = None,
        gates: Tensor | None = None,
        pretrained: Tensor | None = None,
        training: bool | None = None,
    ) -> dict[str, Tensor]:
        """Calls the layers, and returns the `logits` and what leads to them.

        Args:
            ids: Of shape `(batch, length)`.
            own_counts: What each text added to the word counts, to be left out of its evidence.
            gates: A factor on each token, for `explain` to take gradients at. They must all be 1.
            pretrained: The result of `pretrained_features`, if it is known already.
            training: Whether this is a step of training.
        """
        mask, activations = ops.greater(ids, 0), {}
        present = to_context = is_token = ops.expand_dims(ops.cast(mask, "float32"), -1)
        if gates is not None:
            # When a word is deleted, its neighbours get another neighbour in its place. So the
            # convolution sees only half of the gate's effect, as its square root.
            to_context = is_token * ops.expand_dims(ops.sqrt(gates), -1)
            present = is_token * ops.expand_dims(gates, -1)
        activations["length"] = ops.sum(present, axis=1)

        states = activations["vectors"] = self.embedding(ids) * _VECTOR_SCALE
        if self.dropout.trainable:
            states = self.dropout(states, **mode(training))
        if self.topic_model:
            words = self.topic_word_ids(ids)
            activations["topics"], vectors = self.topic_model(words, counts=gates, **mode(training))
            states, activations["word_topics"] = self.topic_attention(
                states, activations["topics"], vectors
            )
        if self.evidence:
            evidence = self.evidence(ids, own_counts=own_counts, gates=gates)
            states = ops.concatenate([states, evidence], axis=-1)
        # Padding is zeroed, so that a last word has the same neighbour in any batch.
        if isinstance(self.context, GatedContext):
            # The gate is on the word in its context: there, "rude" after "never" is praise.
            states = self.context(states, is_token)
            states = states if gates is None else states * present
        else:
            states = self.context(states * to_context) if self.context else states * to_context
        pooled, activations["attention"] = self.attention(states, mask=mask)

        logits = self.classifier(hidden := self.hidden(pooled))
        # Attention averages, so ten sentiment words score the same as one. A sum counts them.
        scale = ops.rsqrt(activations["length"] + LENGTH_OFFSET)
        if self.evidence:
            logits += self.evidence_sum(_EVIDENCE_SCALE * (ops.sum(evidence * present, 1) * scale))
        if self.label_scores:
            # One attention cannot serve several labels. So each also takes its own strongest word.
            clues = ops.concatenate([states, evidence], axis=-1) if self.evidence else states
            scores = _EVIDENCE_SCALE * self.label_scores(clues) * present
            scores += _VERY_LOW * (1 - is_token)
            # With `keepdims`, the gradient has only ops that TFLite has built in.
            logits += ops.squeeze(ops.max(scores, axis=1, keepdims=True), 1)
        if self.pretrained:
            if pretrained is None:
                pretrained = self.pretrained_features(ids, gates)
            logits += self.pretrained_head(pretrained)
        return activations | {
            "present": present,
            "scale": scale,
            "hidden": hidden,
            "logits": logits,
        }

    def pretrained_features(self, ids: Tensor, gates: Tensor | None = None) -> Tensor:
        """Returns the frozen BAM's logits, its hidden layer and the sum of its word vectors."""
        assert self.pretrained
        known = self.pretrained.forward(ids, gates=gates)
        pooled_vectors = ops.sum(known["vectors"] * known["present"], 1) * known["scale"]
        features = [
            known["logits"],
            _HIDDEN_SCALE * known["hidden"],
            _POOLED_SCALE * pooled_vectors,
        ]
        return ops.concatenate(features, axis=-1)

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


class BamNetwork(BamLayers):
    """BAM's layers, and its head.

    Attributes:
        predictor: Maps ids of shape `(batch, length)`, padded at the end with zeros, to
            calibrated probabilities.
        head: Its last layer.
    """

    def __init__(
        self, options: BamOptions, sizes: BamSizes, pretrained: BamLayers | None = None
    ) -> None:
        super().__init__(options, sizes, pretrained)
        # Each token of a batch holds a count for each of its parts in each class.
        self.training_tokens = min(_MOST_TOKENS, _MOST_TOKENS_BY_CLASSES // sizes.classes)
        self.head = make_head(sizes.multi_label)
        ids = keras.Input((None,), dtype="int32", name="ids")
        self.predictor = keras.Model(ids, self(ids), name="bam_network")
        if self.evidence:
            self._start_from_evidence(self.evidence)

    def _start_from_evidence(self, evidence: NgramEvidence) -> None:
        """Makes the untrained network a naive Bayes classifier with small logits."""
        kernel = _NAIVE_BAYES_START * evidence.sum_of_ratios()
        if self.label_scores:
            # One word often decides a label, and a rare label has too few rows to learn that.
            strongest = _STRONGEST_WORD_START * evidence.sum_of_ratios(parts=0, pair=0.5)
            others = self.label_scores.kernel.shape[0] - len(strongest)
            self.label_scores.kernel.assign(np.pad(strongest, [(others, 0), (0, 0)]))
            kernel *= _SUM_SHARE
        self.evidence_sum.kernel.assign(kernel)

    @property
    def layers(self) -> list[keras.layers.Layer]:
        """Its own layers, without the predictor."""
        return [layer for layer in super().layers if not isinstance(layer, keras.Model)]

    def __call__(self, ids: Tensor, **inputs: Any) -> Tensor:
        """Returns the probabilities. It takes what `forward` takes."""
        return self.outputs(ids, **inputs)["probabilities"]

    def outputs(self, ids: Tensor, **inputs: Any) -> dict[str, Tensor]:
        """Returns what `forward` does, and the `probabilities`.

        Among them are `attention` (β); and, with a topic model, `topics` (θ) and `word_topics` (α).
        """
        activations = self.forward(ids, **inputs)
        return activations | {
            "probabilities": self.head(activations["logits"], activations["length"] > 0)
        }

    def topic_mixtures(self, ids: Tensor) -> Tensor:
        """Returns θ, which is zero for a text with no word of any topic."""
        assert self.topic_model
        words = self.topic_word_ids(ids)
        has_words = ops.cast(ops.max(words, axis=1, keepdims=True) > 0, "float32")
        return self.topic_model(words)[0] * has_words


def _topic_model(options: BamOptions, sizes: BamSizes, prefix: str) -> NTMEncoder:
    shape, name = (sizes.topic_words, options.topics, options.topic_size), f"{prefix}topic_model"
    if options.topic_model == "paper":
        return NTMEncoder(*shape, name=name)
    return NTMEncoder(
        *shape,
        hidden_size=options.topics,
        mixing_layers=0,
        decoder="mixture",
        kl_weight=0.1,
        detach=True,
        name=name,
    )


def _evidence(sizes: BamSizes, prefix: str) -> NgramEvidence:
    shape = sizes.tokens, MAX_PARTS, sizes.parts, sizes.pair_buckets, sizes.classes
    return NgramEvidence(*shape, sizes.multi_label, name=f"{prefix}evidence")


def _context(options: BamOptions, prefix: str) -> keras.layers.Layer:
    size, name = options.context_size, f"{prefix}context"
    if options.gated_blocks:
        return GatedContext(size, options.gated_blocks, name=name)
    return keras.layers.Conv1D(size, 3, padding="same", activation="relu", name=name)
