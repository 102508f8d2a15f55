"""Trains the theme model, and makes the word vectors that go with it."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from keras_bam.bam.model import BAM
from keras_bam.bam.recipe import build
from keras_bam.bam.recipe.corpora import Example
from keras_bam.bam.recipe.training_set import TrainingSet
from keras_bam.bam.recipe.word_vectors import reduce_vectors
from keras_bam.text.tokenizer import Tokenizer
from keras_bam.text.vocabulary import Vocabulary

_OPTIONS = dataclasses.replace(
    build.OPTIONS, topics=0, context_size=64, gated_blocks=2, hidden_size=128, dropout=0.2
)
_TRAINING = build.Training(options=_OPTIONS, epochs=3, batch_size=512, learning_rate=8e-3)
_VECTOR_SIZE = 128
_LEVELS_PER_UNIT = 16


def train(labelled: Sequence[Example], vocabulary: Vocabulary, embeddings: np.ndarray) -> BAM:
    """Returns the theme model, ready to be saved."""
    examples, validation = build.split(labelled, seed=0)
    data = TrainingSet(examples, np.ones(len(examples), np.float32))
    vectors = reduce_vectors(embeddings, _OPTIONS.embedding_size)
    return build.train(data, validation, vocabulary, vectors, _TRAINING)


def word_tables(
    tokenizer: Tokenizer, embeddings: np.ndarray, clauses: Sequence[Example]
) -> dict[str, np.ndarray]:
    """Returns each token's vector in 8 bits, and its rate among the clauses of its language."""
    rates = np.zeros(len(embeddings))
    for language in ("en", "zh"):
        rows = tokenizer.encode([one.text for one in clauses if one.language == language])
        ids = np.concatenate(list(map(np.unique, rows)))
        rates = np.maximum(rates, np.bincount(ids, minlength=len(rates)) / len(rows))
    vectors = np.round(reduce_vectors(embeddings, _VECTOR_SIZE) * _LEVELS_PER_UNIT)
    return {"vectors": vectors.clip(-127, 127).astype(np.int8), "rates": rates.astype(np.float16)}
