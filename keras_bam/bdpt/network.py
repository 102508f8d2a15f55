"""The BDPT network: tokens in, probabilities out."""

import keras
from keras import ops

from keras_bam.bdpt.bert import Bert, BertSizes
from keras_bam.bdpt.tagger import AspectTagger
from keras_bam.core.options import BdptOptions
from keras_bam.core.task import Task
from keras_bam.layers import SyntaxBlockPooling
from keras_bam.layers.types import Tensor
from keras_bam.training.network import make_head

CHANNELS = 5
"""A token's id, segment from 1, whether it is in the aspect, block, and tree distance."""


class BdptNetwork:
    """BDPT's layers, connected as a functional model.

    Where it finds aspects, the encoder is not told the aspect. So one pass over a text serves all
    of its aspects, and also the tagger that finds them.

    Attributes:
        predictor: Maps tokens of shape `(batch, length, CHANNELS)`, padded at the end with
            zeros, to calibrated probabilities.
        tagger: Finds aspects, if it pools them. Its weights are not among the predictor's.
        training_dtype: What the transformer layers compute in, in training.
    """

    # BERT-base keeps about 1 MB of activations for each token that it trains on.
    training_tokens = 2**12
    # Few enough for a batch's activations to stay in the processor's cache.
    prediction_tokens = 2**10

    def __init__(self, options: BdptOptions, sizes: BertSizes, task: Task) -> None:
        classes, pools_aspects = len(task.classes), task.finds_aspects
        self.options = options
        self.training_dtype = "float32"
        self.bert = Bert(sizes, options.mixture, options.learn_mixture)
        self.blocks = SyntaxBlockPooling(name="syntax_blocks") if options.syntax else None
        self.dropout = keras.layers.Dropout(options.dropout, name="dropout")
        start = keras.initializers.TruncatedNormal(stddev=0.02)
        self.classifier = keras.layers.Dense(classes, kernel_initializer=start, name="classifier")
        self.head = make_head(task.multi_label)
        self.tagger = AspectTagger(name="aspect_tagger") if pools_aspects else None

        ids = keras.Input((None, CHANNELS), dtype="int32", name="ids")
        states = self.bert(ids[:, :, 0], ops.maximum(ids[:, :, 1] - 1, 0), ids[:, :, 1] > 0)
        probabilities, attention = self._classify(ids, states)
        self.predictor = keras.Model(ids, probabilities, name="bdpt_network")
        self._with_attention = keras.Model(ids, (probabilities, ops.expand_dims(attention, -1)))
        if self.tagger:
            self._with_tags = keras.Model(ids, (probabilities, self.tagger(states)))
            self._encoder = keras.Model(ids, states)
            given = keras.Input(states.shape[1:])
            self._head = keras.Model([ids, given], self._classify(ids, given)[0])

    def __call__(self, ids: Tensor, training: bool = False) -> Tensor:
        """Does what the predictor does.

        To train the tagger, each token has its tag in one more channel.
        """
        ids = self._within_positions(ids)
        with self.bert.computing_in(self.training_dtype if training else "float32"):
            if not self.tagger:
                return self.predictor(ids, training=training)
            firsts, membership = _runs_of_one_text(ids[:, :, 0])
            texts = ops.take(ids, firsts, axis=0)
            states = self._encoder(texts[:, :, :CHANNELS], training=training)
        if training:
            self.tagger(states, texts[:, :, CHANNELS])
        states = ops.einsum("rt,tlw->rlw", membership, states)
        return self._head([ids[:, :, :CHANNELS], states], training=training)

    def attend(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Returns probabilities, and each token's weight in its block, or else in the aspect."""
        return self._with_attention(self._within_positions(ids))

    def tag(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Returns probabilities, and the tagger's for each token."""
        return self._with_tags(self._within_positions(ids))

    def _within_positions(self, ids: Tensor) -> Tensor:
        """Cuts off padding that runs past the last position."""
        return ids[:, : self.bert.embeddings.max_length]

    def _classify(self, ids: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        segments, is_aspect, block_ids, distances = (ids[:, :, c] for c in range(1, CHANNELS))
        parts = [self.bert.pooler(states[:, 0])] if self.options.sentence_pooling else []
        attention = ops.cast(is_aspect, "float32") * float(self.options.aspect_pooling)
        attention /= ops.maximum(ops.sum(attention, axis=1, keepdims=True), 1)
        if self.tagger:
            parts.append(ops.sum(states * ops.expand_dims(attention, -1), axis=1))
        if self.blocks:
            blocks, attention = self.blocks(states, block_ids, distances)
            parts.append(blocks)
        logits = self.classifier(self.dropout(ops.concatenate(parts, axis=-1)))
        return self.head(logits, segments[:, :1] > 0), attention


def _runs_of_one_text(token_ids: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the first row of each run of equal rows, and a 1 where a row is in a run."""
    differs = ops.any(ops.not_equal(token_ids[1:], token_ids[:-1]), axis=1)
    is_first = ops.pad(ops.cast(differs, "int32"), [[1, 0]], constant_values=1)
    firsts, runs = ops.nonzero(is_first)[0], ops.cumsum(is_first)
    return firsts, ops.cast(ops.equal(ops.expand_dims(runs, 1), ops.take(runs, firsts)), "float32")
