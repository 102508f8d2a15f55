"""The topic model's words, and the NMF topics that it starts from."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer

from keras_bam.bam.counting import presence
from keras_bam.text.content_words import content_words
from keras_bam.text.vocabulary import Vocabulary

_MAX_WORDS = 2_000
_MAX_TEXTS = 50_000


def find_topics(
    texts: Sequence[np.ndarray], vocabulary: Vocabulary, topics: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the ids of the commonest content words, and each topic's weights on them.

    Args:
        texts: The ids of each text.
        vocabulary: What the ids stand for.
        topics: How many topics to find. Those that the texts are too few for are flat.
        seed: Seeds the factorisation.
    """
    texts = texts[:: math.ceil(len(texts) / _MAX_TEXTS)]
    bags = presence(np.concatenate(texts), np.array(list(map(len, texts))), len(vocabulary))
    frequency = bags.sum(axis=0)
    candidates = [word for word in content_words(vocabulary) if frequency[word] > 1]
    words = np.array(sorted(candidates, key=lambda word: -frequency[word])[:_MAX_WORDS], np.int32)

    weights = np.zeros((topics, len(words)))
    if found := min(topics, len(words), len(texts)):
        matrix = sparse.csr_array(TfidfTransformer().fit_transform(bags[:, words]))
        # Under SciPy 1.18, scikit-learn before 1.9 fails on fewer rows than columns. Empty rows
        # add nothing to the topics.
        matrix.resize(max(matrix.shape), len(words))
        with warnings.catch_warnings():
            # It is only a start, which training carries on from.
            warnings.simplefilter("ignore", ConvergenceWarning)
            nmf = NMF(found, init="nndsvd", max_iter=100, random_state=seed)
            weights[:found] = nmf.fit(matrix).components_
    return words, weights
