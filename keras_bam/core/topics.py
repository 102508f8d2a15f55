"""A BAM's topics: their words, and the texts that each of them leads."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from keras_bam.core.privacy import mask
from keras_bam.core.results import Label, Topic
from keras_bam.core.terminal import shorten

_TYPICAL_TEXTS = 3
_CANDIDATES = 200
_WIDEST_TEXT = 200


@dataclasses.dataclass(frozen=True)
class TopicSummary:
    """What a model keeps of its training texts' topics. It holds none of the texts.

    Attributes:
        numbers: The topics that are shown: their indices in θ.
        words: The words of each.
        counts: For each, how many texts of each class it leads.
        texts: How many texts were counted.
        sizes: How many texts each leads. By default, the sum of its `counts`.
    """

    numbers: list[int]
    words: list[list[str]]
    counts: list[list[int]]
    texts: int
    sizes: list[int] | None = None

    @property
    def names(self) -> dict[int, str]:
        """Each topic's first words."""
        return {n: " ".join(words[:4]) for n, words in zip(self.numbers, self.words, strict=True)}

    def leaders(self, mixtures: np.ndarray) -> np.ndarray:
        """Returns the index in `numbers` of each text's largest topic; -1 if it has none."""
        if not self.numbers:
            return np.full(len(mixtures), -1)
        return np.where(mixtures.any(axis=1), mixtures[:, self.numbers].argmax(axis=1), -1)

    def recount(self, mixtures: np.ndarray, labels: np.ndarray) -> "TopicSummary":
        """Returns the same topics, counted over other texts.

        Args:
            mixtures: Each text's θ.
            labels: A column for each class, which says whether the text has it.
        """
        leads = self.leaders(mixtures) == np.arange(len(self.numbers))[:, np.newaxis]
        counts = [labels[rows].sum(axis=0).tolist() for rows in leads]
        sizes = leads.sum(axis=1).tolist()
        return dataclasses.replace(self, counts=counts, texts=len(labels), sizes=sizes)

    def describe(
        self, classes: Sequence[Label], words: int, texts: Sequence[str] = (), mixtures: Any = None
    ) -> list[Topic]:
        """Returns the topics, the largest first; with `texts`, each with its typical ones."""
        leaders = self.leaders(mixtures) if texts else np.zeros(0)
        topics = []
        for place, (number, counts) in enumerate(zip(self.numbers, self.counts, strict=True)):
            rows = np.flatnonzero(leaders == place)
            best = rows[np.argsort(-mixtures[rows, number])[:_CANDIDATES]] if texts else rows
            size = self.sizes[place] if self.sizes else sum(counts)
            topics.append(
                Topic(
                    words=self.words[place][:words],
                    number=number,
                    share=size / max(self.texts, 1),
                    classes={c: n / max(size, 1) for c, n in zip(classes, counts, strict=True)},
                    texts=_typical([texts[row] for row in best], self.words[place][:10]),
                )
            )
        return sorted(topics, key=lambda topic: -topic.share)


def _typical(texts: Sequence[str], words: Sequence[str]) -> list[str]:
    """Returns those that have most of the topic's words for their length, masked and cut."""

    def density(text: str) -> float:
        return sum(word in text.lower() for word in words) / (len(text) + 40) ** 0.5

    best = sorted(dict.fromkeys(texts), key=density, reverse=True)[:_TYPICAL_TEXTS]
    return [shorten(mask(text), _WIDEST_TEXT) for text in best]
