"""Carries weights over to a network with a larger vocabulary."""

import dataclasses
import math
from collections.abc import Iterable

import keras
import numpy as np

from keras_bam.bam.counting import number_parts
from keras_bam.bam.network import BamLayers, BamSizes
from keras_bam.text.longest_match import PIECE_MARK
from keras_bam.text.tokenizer import Tokenizer
from keras_bam.text.vocabulary import Vocabulary


def grown_sizes(sizes: BamSizes, vocabulary: Vocabulary) -> BamSizes:
    """Returns `sizes` with room for a vocabulary that starts with the old tokens."""
    parts = int(number_parts(vocabulary).max()) + 1
    return dataclasses.replace(sizes, tokens=len(vocabulary), parts=parts)


def copy_padded(sources: Iterable[keras.Variable], targets: Iterable[keras.Variable]) -> None:
    """Copies each variable into one that may have more rows, which become zeros."""
    for source, target in zip(sources, targets, strict=True):
        widths = [(0, new - old) for old, new in zip(source.shape, target.shape, strict=True)]
        target.assign(np.pad(source.numpy(), widths) if widths else source.numpy())


def copy_layers(
    old: BamLayers, new: BamLayers, old_vocabulary: Vocabulary, vocabulary: Vocabulary
) -> None:
    """Copies all weights. A new token's vector is the mean of those that it was read as before."""
    for source, target in zip(old.layers, new.layers, strict=False):  # One may lack the head.
        if target.built:
            copy_padded(source.weights, target.weights)

    known = len(old_vocabulary)
    reads_all = dataclasses.replace(old_vocabulary, credits=(math.inf,) * known)
    spellings = [token.replace(PIECE_MARK, "") for token in vocabulary.tokens[known:]]
    vectors = new.embedding.embeddings.numpy()
    for number, ids in enumerate(Tokenizer(reads_all).encode(spellings), known):
        vectors[number] = vectors[ids].mean(axis=0) if len(ids) else 0
    new.embedding.embeddings.assign(vectors)

    if new.evidence:
        offsets = new.evidence.pair_offsets.numpy()
        rng = np.random.default_rng([new.options.seed, known])
        offsets[known:] = rng.integers(new.sizes.pair_buckets, size=len(spellings))
        new.evidence.pair_offsets.assign(offsets)
        new.evidence.word_parts.assign(number_parts(vocabulary))
    if old.pretrained and new.pretrained:
        copy_layers(old.pretrained, new.pretrained, old_vocabulary, vocabulary)
