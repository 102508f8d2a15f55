"""Groups a file's reviews by what they are about: k-means on their mean word vectors."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from keras_bam.report.complaints.words import WordVectors, content_words, unit

_MOST_TOPICS, _LEAST_TEXTS = 10, 50
_SAMPLE, _CHARACTERS_READ, _TEXTS_AT_ONCE = 3_000, 300, 50_000
_ROUNDS = 20
_WORDS_IN_NAME = 4
_COMMON_RATE = 5e-3


def topic_names(texts: Sequence[str], words: WordVectors) -> list[str | None]:
    """Returns the name of each text's topic, or `None`. A few texts have no topics."""
    starts = [text[:_CHARACTERS_READ] for text in texts]
    sample = list(dict.fromkeys(starts[:: math.ceil(len(starts) / _SAMPLE)]))
    if (count := min(len(sample) // _LEAST_TEXTS, _MOST_TOPICS)) < 2:
        return []
    vectors = words.embed(sample)
    mean = vectors.mean(axis=0)
    centres = _k_means(unit(vectors - mean), count)

    def nearest(vectors: np.ndarray) -> np.ndarray:
        return np.where(vectors.any(axis=1), ((vectors - mean) @ centres.T).argmax(axis=1), count)

    names = [*_names(sample, nearest(vectors), count, words), None]
    parts = (starts[at : at + _TEXTS_AT_ONCE] for at in range(0, len(starts), _TEXTS_AT_ONCE))
    return [names[topic] for part in parts for topic in nearest(words.embed(part))]


def _k_means(vectors: np.ndarray, count: int) -> np.ndarray:
    """Returns the centres, by cosine."""
    centres = np.random.default_rng(0).choice(vectors, count, replace=False)
    for _ in range(_ROUNDS):
        centres = unit(np.eye(count)[(vectors @ centres.T).argmax(axis=1)].T @ vectors)
    return centres


def _names(
    texts: list[str], topics: np.ndarray, count: int, words: WordVectors
) -> list[str | None]:
    """Names each topic by the words that it has more often than the other topics."""
    counts: list[Counter[str]] = [Counter() for _ in range(count + 1)]
    for text, topic in zip(texts, topics, strict=True):
        counts[topic].update({w for w in content_words(text) if w and words.rate(w) < _COMMON_RATE})
    everywhere = sum(counts, Counter[str]())

    def name(own: Counter[str], share: float) -> str | None:
        scores = {w: n * math.log(n / (share * everywhere[w])) for w, n in own.items() if n > 2}
        return " ".join(sorted(scores, key=lambda w: (-scores[w], w))[:_WORDS_IN_NAME]) or None

    return [name(counts[topic], np.mean(topics == topic)) for topic in range(count)]
