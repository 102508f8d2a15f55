"""The BDPT network: tokens in, probabilities out."""

from typing import Any, NamedTuple

import keras
from keras import ops

from keras_bam.bdpt.bert import Bert, BertSizes
from keras_bam.bdpt.hardware import has_gpu
from keras_bam.bdpt.marker import AspectMarker
from keras_bam.bdpt.tagger import AspectTagger, SpanTagger
from keras_bam.core.options import BdptOptions
from keras_bam.core.task import Task
from keras_bam.layers import SyntaxBlockPooling
from keras_bam.layers.types import Tensor
from keras_bam.text.subwords import BLOCK, CHANNELS, DISTANCE, ID, IS_ASPECT, SEGMENT
from keras_bam.training.network import make_head, mode


class Outputs(NamedTuple):
    """What the network makes of a row.

    Attributes:
        probabilities: Of each class.
        attention: Each token's weight in its block, or else in the aspect.
        states: Each token's, from the last layer.
    """

    probabilities: Tensor
    attention: Tensor
    states: Tensor


class BdptNetwork:
    """BDPT's layers, in two stages.

    `encode` reads a text, and is not told the aspect. So one pass serves the tagger that finds
    the aspects, and then each of them. `classify` marks one aspect, runs the encoder's last
    `aspect_layers` layers, and pools. Its states also show the aspect's opinions.

    Attributes:
        predictor: Maps tokens of shape `(batch, length, CHANNELS)`, padded at the end with
            zeros, to calibrated probabilities.
        tagger: Finds aspects, if the task is to. Its weights are not among the predictor's.
        opinion_tagger: The same for opinions.
        training_dtype: What the transformer layers compute in, in training.
        prediction_tokens: About how many tokens it should be given at a time.
    """

    # BERT-base keeps about 1 MB of activations for each token that it trains on.
    training_tokens = 2**12

    def __init__(self, options: BdptOptions, sizes: BertSizes, task: Task) -> None:
        self.options = options
        self.training_dtype = "float32"
        # A CPU is fastest while the activations stay in its cache, and a GPU when it is full.
        self.prediction_tokens = 2**14 if has_gpu() else 2**10
        aspect_layers = min(options.aspect_layers, sizes.layers // 2) if task.finds_aspects else 0
        self._shared_layers = sizes.layers - aspect_layers
        self.bert = Bert(sizes, options.mixture, options.learn_mixture)
        self.marker = AspectMarker(name="aspect_marker") if aspect_layers else None
        self.blocks = SyntaxBlockPooling(name="syntax_blocks") if options.syntax else None
        self.dropout = keras.layers.Dropout(options.dropout, name="dropout")
        start = keras.initializers.TruncatedNormal(stddev=0.02)
        self.classifier = keras.layers.Dense(
            len(task.classes), kernel_initializer=start, name="classifier"
        )
        self.head = make_head(task.multi_label)
        self.tagger: Any = AspectTagger(name="aspect_tagger") if task.finds_aspects else None
        self.opinion_tagger = SpanTagger(name="opinion_tagger") if task.finds_opinions else None
        for tagger in filter(None, (self.tagger, self.opinion_tagger)):
            tagger.build((None, None, sizes.width))

        ids = keras.Input((None, CHANNELS), dtype="int32", name="ids")
        probabilities = self.classify(ids, self.encode(ids)).probabilities
        self.predictor = keras.Model(ids, probabilities, name="bdpt_network")
        self.bert.freeze(int(options.frozen_share * sizes.layers))

    def __call__(
        self, ids: Tensor, tag_weights: Tensor | None = None, training: bool = False
    ) -> Tensor:
        """Does what the predictor does, but reads a text once for all of its rows.

        Args:
            ids: The tokens. To train the taggers, two more channels hold their tags.
            tag_weights: Each row's weights in the losses of the two taggers.
            training: Whether this is a step of training.
        """
        ids = self.within_positions(ids)
        with self.bert.computing_in(self.training_dtype if training else "float32"):
            if self.tagger:
                firsts, membership = _runs_of_one_text(ids[:, :, ID])
                of_texts = self.encode(ops.take(ids, firsts, axis=0), training)
                states = ops.einsum("rt,tlw->rlw", membership, of_texts)
            else:
                states = self.encode(ids, training)
            outputs = self.classify(ids, states, training)
        if training and tag_weights is not None:
            taggers = (self.tagger, states), (self.opinion_tagger, outputs.states)
            for number, (tagger, own) in enumerate(taggers):
                if tagger:
                    tagger(own, ids[:, :, CHANNELS + number], tag_weights[:, number])
        return outputs.probabilities

    def attend(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the probabilities, and the attention as a last axis of size 1."""
        ids = self.within_positions(ids)
        outputs = self.classify(ids, self.encode(ids))
        return outputs.probabilities, ops.expand_dims(outputs.attention, -1)

    def within_positions(self, ids: Tensor) -> Tensor:
        """Cuts off padding that runs past the last position."""
        return ids[:, : self.bert.embeddings.max_length]

    def encode(self, ids: Tensor, training: bool | None = None) -> Tensor:
        """Returns each token's state, from the layers that are not told the aspect."""
        segments = ids[:, :, SEGMENT]
        states = self.bert.embed(ids[:, :, ID], segments - 1, training)
        return self.bert.transform(states, segments > 0, slice(self._shared_layers), training)

    def classify(self, ids: Tensor, states: Tensor, training: bool | None = None) -> Outputs:
        """Goes on from the states that `encode` gave."""
        is_token, is_aspect = ids[:, :, SEGMENT] > 0, ids[:, :, IS_ASPECT]
        if self.marker:
            last_layers = slice(self._shared_layers, None)
            states = self.marker(states, is_aspect)
            states = self.bert.transform(states, is_token, last_layers, training)
        parts = [self.bert.pooler(states[:, 0])] if self.options.sentence_pooling else []
        attention = ops.cast(is_aspect, "float32") * float(self.options.aspect_pooling)
        attention /= ops.maximum(ops.sum(attention, axis=1, keepdims=True), 1)
        if self.tagger:
            parts.append(ops.sum(states * ops.expand_dims(attention, -1), axis=1))
        if self.blocks:
            blocks, attention = self.blocks(states, ids[:, :, BLOCK], ids[:, :, DISTANCE])
            parts.append(blocks)
        features = self.dropout(ops.concatenate(parts, axis=-1), **mode(training))
        return Outputs(self.head(self.classifier(features), is_token[:, :1]), attention, states)


def _runs_of_one_text(token_ids: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the first row of each run of equal rows, and a 1 where a row is in a run."""
    differs = ops.any(ops.not_equal(token_ids[1:], token_ids[:-1]), axis=1)
    is_first = ops.pad(ops.cast(differs, "float32"), [[1, 0]], constant_values=1)
    firsts, runs = ops.nonzero(is_first)[0], ops.cumsum(is_first)
    return firsts, ops.cast(ops.equal(ops.expand_dims(runs, 1), ops.take(runs, firsts)), "float32")
