"""The BAM paper's models and baselines, from our layers and stock Keras."""

import dataclasses
from typing import Any, Literal

import keras
import numpy as np
from keras import layers, ops

from keras_bam.layers import NTMEncoder, SentimentPriorAttention, TopicWordAttention

_UNITS = 50
_FILTERS = 64


@dataclasses.dataclass(frozen=True)
class Design:
    """One model. The defaults are BAM as printed.

    Attributes:
        pooling: How the sequence becomes one vector.
        recurrence: The bidirectional layer that comes before that, if any.
        topics: K; 0 for no topic-word attention.
        prior: The size of the sentiment prior.
        vectors: How the word vectors are learnt.
        topics_alone: Whether the words' own vectors are dropped after the topic-word attention.
        tokens: jieba's words, or the package's longest match.
    """

    pooling: Literal["attention", "convolution", "last", "max"] = "attention"
    recurrence: Literal["GRU", "LSTM", ""] = ""
    topics: int = 40
    prior: int = 100
    vectors: Literal["fasttext", "word2vec"] = "fasttext"
    topics_alone: bool = False
    tokens: Literal["jieba", "longest"] = "jieba"

    def __str__(self) -> str:
        return "_".join(map(str, dataclasses.astuple(self)))


def build(design: Design, vectors: np.ndarray, classes: int) -> keras.Model:
    """Returns a model from padded ids to probabilities."""
    ids = keras.Input((None,), dtype="int32")
    mask = ids > 0
    states = layers.Dropout(0.3)(layers.Embedding(*vectors.shape, weights=vectors)(ids))
    if design.topics:
        states, _ = TopicWordAttention()(states, *NTMEncoder(len(vectors), design.topics)(ids))
    if design.topics_alone:
        states = states[:, :, vectors.shape[1] :]
    words = states = states * ops.cast(ops.expand_dims(mask, -1), "float32")
    if design.recurrence:
        cell = getattr(layers, design.recurrence)(_UNITS, return_sequences=design.pooling != "last")
        states = layers.Bidirectional(cell)(states, mask=mask)

    match design.pooling:
        case "attention":
            states, _ = SentimentPriorAttention(design.prior)(states, mask=mask)
        case "convolution":
            windows = (
                layers.Conv1D(_FILTERS, n, padding="same", activation="relu") for n in (3, 4, 5)
            )
            states = _max(ops.concatenate([window(states) for window in windows], axis=-1), mask)
        case "max":
            joined = ops.concatenate([words, states], axis=-1)
            states = _max(layers.Dense(2 * _UNITS, "tanh")(joined), mask)
    hidden = layers.Dense(100, "relu")(layers.Dropout(0.3)(states))
    return keras.Model(ids, layers.Dense(classes, "softmax")(hidden))


def _max(states: Any, mask: Any) -> Any:
    return ops.max(ops.where(ops.expand_dims(mask, -1), states, -1.0), axis=1)
