"""The BDPT network: tokens in, probabilities out."""

import keras
from keras import ops

from keras_bam.layers import SyntaxBlockPooling
from keras_bam.layers.types import Tensor
from keras_bam.networks.bert import Bert, BertSizes
from keras_bam.networks.verdict import Verdict
from keras_bam.options import BdptOptions

CHANNELS = 5
"""A token's id, segment from 1, whether it is in the aspect, block, and tree distance."""


class BdptNetwork:
    """BDPT's layers, wired as a functional model.

    Attributes:
        predictor: Maps tokens of shape `(batch, length, CHANNELS)`, padded at the end with
            zeros, to calibrated probabilities.
        dtypes: What the transformer layers compute in, in prediction and in training.
    """

    # BERT-base keeps about 1 MB of activations for each token that it trains on.
    training_tokens = 2**12
    prediction_tokens = 2**10

    def __init__(self, options: BdptOptions, sizes: BertSizes, classes: int, aspects: bool) -> None:
        self.options = options
        self.has_aspects = aspects
        self.dtypes = {False: "float32", True: "float32"}
        self.bert = Bert(sizes, options.mixture, options.learn_mixture)
        self.blocks = SyntaxBlockPooling(name="syntax_blocks") if options.syntax else None
        self.dropout = keras.layers.Dropout(options.dropout, name="dropout")
        start = keras.initializers.TruncatedNormal(stddev=0.02)
        self.classifier = keras.layers.Dense(classes, kernel_initializer=start, name="classifier")
        self.verdict = Verdict(name="verdict")
        ids = keras.Input((None, CHANNELS), dtype="int32", name="ids")
        probabilities, attention = self._wire(ids)
        self.predictor = keras.Model(ids, probabilities, name="bdpt_network")
        self._attender = keras.Model(ids, (probabilities, ops.expand_dims(attention, -1)))

    def __call__(
        self, ids: Tensor, own_votes: Tensor | None = None, training: bool = False
    ) -> Tensor:
        """Runs the predictor. It counts nothing, so `own_votes` makes no difference."""
        with self.bert.computing_in(self.dtypes[training]):
            return self.predictor(self._within_positions(ids), training=training)

    def attend(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Returns probabilities, and each token's weight in its block, or else in the aspect."""
        return self._attender(self._within_positions(ids))

    def _within_positions(self, ids: Tensor) -> Tensor:
        """Cuts off padding that runs past the last position."""
        return ids[:, : self.bert.embeddings.max_length]

    def _wire(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        token_ids, segments, is_aspect, block_ids, distances = (
            ids[:, :, channel] for channel in range(CHANNELS)
        )
        mask = ops.greater(segments, 0)
        states = self.bert(token_ids, ops.maximum(segments - 1, 0), mask)

        parts = [self.bert.pooler(states[:, 0])] if self.options.sentence_pooling else []
        attention = ops.cast(is_aspect, "float32") * float(self.options.aspect_pooling)
        attention /= ops.maximum(ops.sum(attention, axis=1, keepdims=True), 1)
        if self.options.aspect_pooling and self.has_aspects:
            parts.append(ops.sum(states * ops.expand_dims(attention, -1), axis=1))
        if self.blocks:
            blocks, attention = self.blocks(states, block_ids, distances)
            parts.append(blocks)
        logits = self.classifier(self.dropout(ops.concatenate(parts, axis=-1)))
        return self.verdict(logits, mask[:, :1]), attention
