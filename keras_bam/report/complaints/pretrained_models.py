"""The ready-made models that find complaints, whichever model judges the whole reviews."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from keras_bam.core.predictor import Predictor
from keras_bam.report.complaints.words import WordVectors

_SAMPLE, _CLAUSES_AT_ONCE = 10_000, 50_000
_LEAST_PROBABILITY = 0.6
_PRIOR_CLAUSES = 300
"""The themes' shares in training count as so many clauses, so that a small file moves little."""


@dataclasses.dataclass(frozen=True)
class PretrainedModels:
    """The ready-made models and word vectors that find complaints.

    Attributes:
        sentiment: Says whether a clause is negative, neutral or positive.
        themes: Gives a clause one of the catalogue's themes.
        words: The words' meanings.
    """

    sentiment: Predictor
    themes: Predictor
    words: WordVectors

    def polarity_scores(self, texts: Sequence[str]) -> np.ndarray:
        """Returns each text's sentiment, from -1 to 1. It is 0 for one that is not read."""
        answers = self.sentiment.answer(texts)
        return np.where(answers.numbers < 0, 0, answers.probabilities @ [-1, 0, 1])

    def likeliest_themes(self, clauses: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Returns the class number of each clause's theme or else -1, and its probability.

        The themes were about equally common in training, but a file has few subjects. So the
        choice allows for the themes' shares in the file (Saerens et al., 2002). The probability
        that is returned is the model's own.
        """
        prior = np.array([*self.themes.training_rows.values()], np.float32) + 1
        prior /= prior.sum()
        sample = self.themes.answer(clauses[:: len(clauses) // _SAMPLE + 1])
        weights = sample.probabilities.sum(axis=0) / prior + _PRIOR_CLAUSES
        numbers, scores = np.zeros(len(clauses), int), np.zeros(len(clauses))
        for start in range(0, len(clauses), _CLAUSES_AT_ONCE):
            part = slice(start, start + _CLAUSES_AT_ONCE)
            answers = self.themes.answer(clauses[part]) if len(clauses) >= _SAMPLE else sample
            table = answers.probabilities * weights
            best = table.argmax(axis=1)
            is_clear = table.max(axis=1) >= _LEAST_PROBABILITY * table.sum(axis=1)
            numbers[part] = np.where(is_clear & (answers.numbers >= 0), best, -1)
            scores[part] = answers.probabilities[np.arange(len(best)), best]
        return numbers, scores
