"""The ready-made models that find complaints, whichever model judges the whole reviews."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from keras_bam.core.predictor import Predictor
from keras_bam.report.complaints.words import WordVectors


@dataclasses.dataclass(frozen=True)
class Knowledge:
    """What is known before a file is read.

    Attributes:
        sentiment: Says whether a clause is negative, neutral or positive.
        themes: Gives a clause one of the catalogue's themes.
        words: The words' meanings.
    """

    sentiment: Predictor
    themes: Predictor
    words: WordVectors

    def leanings(self, texts: Sequence[str]) -> np.ndarray:
        """Returns each text's sentiment, from -1 to 1. It is 0 for one that is not read."""
        answers = self.sentiment.answer(texts)
        return np.where(answers.numbers < 0, 0, answers.probabilities @ [-1, 0, 1])
