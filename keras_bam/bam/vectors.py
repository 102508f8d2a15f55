"""The table of word vectors that a BAM starts from."""

import math
import os
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from keras_bam.core.extras import require_gensim
from keras_bam.core.options import BamOptions
from keras_bam.text.vocabulary import Vocabulary

_TOKEN_BUDGET = 1_000_000
_WINDOW = 5
_CONTEXT_SMOOTHING = 0.75
_HALF_TRUSTED_COUNT = 5


def word_vectors(
    texts: Sequence[np.ndarray], vocabulary: Vocabulary, options: BamOptions
) -> np.ndarray:
    """Returns a vector for each token, from the source that the options name.

    Args:
        texts: The ids of each text.
        vocabulary: What the ids stand for.
        options: The model's.
    """
    source, size = os.fspath(options.vectors), options.embedding_size
    if source.startswith("hf://") or os.path.isdir(source):
        from keras_bam.bam.bert_vectors import bert_vectors

        return bert_vectors(source, vocabulary, size)
    if source not in ("svd", "fasttext", "word2vec"):
        require_gensim()
        from keras_bam.bam.gensim_vectors import read_vectors

        return _standardized(read_vectors(source, vocabulary))
    if not any(map(len, texts)):
        return np.zeros((len(vocabulary), size), np.float32)

    if source == "svd":
        table = _factorize_pmi(texts, len(vocabulary), size, options.seed)
    else:
        require_gensim()
        from keras_bam.bam.gensim_vectors import skip_gram_vectors

        table = skip_gram_vectors(texts, vocabulary, source, size, options.seed)
    # A rare word's vector mostly identifies the few texts that have it, and the classifier
    # would overfit to it. So it is shrunk.
    counts = np.bincount(np.concatenate(texts), minlength=len(vocabulary))[:, np.newaxis]
    return _standardized(table) * counts / (counts + _HALF_TRUSTED_COUNT)


def _factorize_pmi(texts: Sequence[np.ndarray], tokens: int, size: int, seed: int) -> np.ndarray:
    """Returns the truncated SVD of positive pointwise mutual information (Levy et al., 2015)."""
    sample = texts[:: math.ceil(sum(map(len, texts)) / _TOKEN_BUDGET)]
    used, ids = np.unique(np.concatenate(sample), return_inverse=True)
    text_numbers = np.repeat(np.arange(len(sample)), list(map(len, sample)))
    pairs = sparse.csr_array((len(used), len(used)), dtype=np.float32)
    for gap in range(1, _WINDOW + 1):
        firsts = np.flatnonzero(text_numbers[:-gap] == text_numbers[gap:])
        weights = np.full(len(firsts), 1 / gap, np.float32)
        pairs += sparse.csr_array((weights, (ids[firsts], ids[firsts + gap])), pairs.shape)

    pairs = (pairs + pairs.T).tocoo()
    totals = pairs.sum(axis=1)
    contexts = totals**_CONTEXT_SMOOTHING
    ratios = pairs.data * contexts.sum() / (totals[pairs.row] * contexts[pairs.col])
    pairs.data = np.log(np.maximum(ratios, 1))
    table = np.zeros((tokens, size), np.float32)
    if pairs.data.any():
        left, values, _ = randomized_svd(pairs.tocsr(), size, n_iter=3, random_state=seed)
        vectors = left * np.sqrt(values)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        table[used, : len(values)] = vectors / np.maximum(lengths, 1e-6)
    return table


def _standardized(table: np.ndarray) -> np.ndarray:
    """Centres the rows that are not all zeros, and gives them unit variance."""
    found = table.any(axis=1)
    if found.sum() > 1:
        table[found] -= table[found].mean(axis=0)
        table /= table[found].std() + 1e-12
    return table
