"""What is known of words beforehand: their meanings as vectors, and how common they are."""

import dataclasses
import functools
import re
from collections.abc import Sequence

import numpy as np

from keras_bam.core.characters import HAN
from keras_bam.core.privacy import redact
from keras_bam.text import chinese
from keras_bam.text.content_words import STOP_WORDS
from keras_bam.text.tokenizer import Tokenizer

RAREST = 1e-5
"""The rate that is assumed for a word that is not known."""

_HALF_WEIGHT_RATE = 3e-3
_ALIKE = 0.8
_RUN = re.compile(rf"([{HAN}]+)|[^\W\d_{HAN}]+")


@dataclasses.dataclass(frozen=True)
class WordVectors:
    """Static word vectors.

    Attributes:
        tokenizer: Turns texts into ids.
        vectors: Each id's vector, of length 1.
        rates: The share of its language's clauses that have each id, over many subjects.
    """

    tokenizer: Tokenizer
    vectors: np.ndarray
    rates: np.ndarray

    @functools.cached_property
    def weights(self) -> np.ndarray:
        """Each id's smooth inverse frequency (Arora et al., 2017)."""
        return _HALF_WEIGHT_RATE / (_HALF_WEIGHT_RATE + self.rates)

    def rate(self, word: str) -> float:
        """Returns a folded word's rate."""
        return max(self._rates.get(word, 0), RAREST)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Returns each text's weighted mean vector, of length 1; or zeros, if it has no token."""
        sums = np.zeros((len(texts), self.vectors.shape[1]), np.float32)
        for row, ids in enumerate(self.tokenizer.encode(texts)):
            sums[row] = self.weights[ids] @ self.vectors[ids]
        return unit(sums)

    def group(self, terms: Sequence[str]) -> list[int]:
        """Returns, for each term, the index of the first term that means the same."""
        vectors = self.embed(terms)
        # A word that is read in pieces has no trustworthy vector.
        vectors[[any(map(self._is_unknown, term.split())) for term in terms]] = 0
        leaders: list[int] = []
        groups = []
        for number, vector in enumerate(vectors):
            near = np.flatnonzero(vectors[leaders] @ vector >= _ALIKE)
            groups.append(leaders[near[0]] if len(near) else number)
            if not len(near):
                leaders.append(number)
        return groups

    def _is_unknown(self, word: str) -> bool:
        return word not in self._rates

    @functools.cached_property
    def _rates(self) -> dict[str, float]:
        return dict(zip(self.tokenizer.vocabulary.tokens, self.rates.tolist(), strict=True))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scales each row to length 1, unless it is all zeros."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def content_words(text: str) -> list[str]:
    """Returns a text's folded words, with a blank in the place of each that cannot name a thing.

    >>> content_words("The ice machine, 冰箱也坏了")
    ['', 'ice', 'machine', '冰箱', '', '', '']
    """
    runs = _RUN.finditer(redact(text))
    words = (word for run in runs for word in (chinese.segment(run[0]) if run[1] else [run[0]]))
    return [w if len(w) > 1 + w.isascii() and w not in STOP_WORDS else "" for w in words]
