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
        self.predictor = keras.Model(ids, self._wire(ids), name="bdpt_network")

    def __call__(
        self, ids: Tensor, own_votes: Tensor | None = None, training: bool = False
    ) -> Tensor:
        """Runs the predictor. It counts nothing, so `own_votes` makes no difference."""
        with self.bert.computing_in(self.dtypes[training]):
            # Padding may run past the last position.
            return self.predictor(ids[:, : self.bert.embeddings.max_length], training=training)

    def _wire(self, ids: Tensor) -> Tensor:
        token_ids, segments, is_aspect, block_ids, distances = (
            ids[:, :, channel] for channel in range(CHANNELS)
        )
        mask = ops.greater(segments, 0)
        states = self.bert(token_ids, ops.maximum(segments - 1, 0), mask)

        parts = [self.bert.pooler(states[:, 0])] if self.options.sentence_pooling else []
        if self.options.aspect_pooling and self.has_aspects:
            weights = ops.expand_dims(ops.cast(is_aspect, "float32"), -1)
            parts.append(ops.sum(states * weights, 1) / ops.maximum(ops.sum(weights, 1), 1))
        if self.blocks:
            parts.append(self.blocks(states, block_ids, distances)[0])
        logits = self.classifier(self.dropout(ops.concatenate(parts, axis=-1)))
        return self.verdict(logits, mask[:, :1])
