"""How a model does on the rows of a file that have labels, and that it has not learnt from."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from keras_bam.core.evaluation import Evaluation, wilson_interval
from keras_bam.core.polarity import Polarity
from keras_bam.core.predictor import Predictor
from keras_bam.core.results import Answers
from keras_bam.core.task import Inputs
from keras_bam.data.classes import class_numbers
from keras_bam.data.inputs import take
from keras_bam.report.groups import members

_BAND_EDGES = (0, 0.6, 0.7, 0.8, 0.9, 0.97, 1)
_CONFIDENT = 0.9
_MISTAKES = 10
_PRIOR_NEGATIVE = {Polarity.NEGATIVE: 1.0, Polarity.NEUTRAL: 0.0, Polarity.POSITIVE: 0.0}


@dataclasses.dataclass(frozen=True)
class CalibrationBin:
    """The rows whose score is from `low` to `high`: their mean score, and how many are right."""

    low: float
    high: float
    rows: int
    score: float
    accuracy: float

    @property
    def interval(self) -> tuple[float, float]:
        """The accuracy's 95% interval."""
        return wilson_interval(self.accuracy, self.rows)


@dataclasses.dataclass(frozen=True)
class Checks:
    """The evidence for trusting a model on one file.

    Attributes:
        evaluation: Its scores.
        bands: Its calibration.
        rows: The indices of the rows that it is checked on.
        truth: The class number of each one's label.
        answers: Its answers for them.
    """

    evaluation: Evaluation
    bands: list[CalibrationBin]
    rows: np.ndarray
    truth: np.ndarray
    answers: Answers

    @classmethod
    def run(cls, model: Predictor, inputs: Inputs, labels: Sequence[Any]) -> Self | None:
        """Returns `None` if no row can test the model."""
        pairs = zip(inputs["text"], labels, strict=True)
        labelled = np.flatnonzero([y is not None and bool(text.strip()) for text, y in pairs])
        unseen, answers = model.answer_unseen(
            take(inputs, labelled), [labels[i] for i in labelled.tolist()]
        )
        if not len(unseen):
            return None
        rows = labelled[unseen]
        truth = class_numbers([labels[row] for row in rows], model.classes)
        evaluation = Evaluation.measure(answers, truth, np.ones(len(rows)))
        evaluation = dataclasses.replace(evaluation, skipped=len(labelled) - len(rows))

        scores, is_right, is_read = answers.scores, answers.numbers == truth, answers.numbers >= 0
        numbers = np.digitize(scores, _BAND_EDGES[1:-1])
        bands = [
            CalibrationBin(low, high, own.sum(), scores[own].mean(), is_right[own].mean())
            for n, (low, high) in enumerate(itertools.pairwise(_BAND_EDGES))
            if (own := (numbers == n) & is_read).any()
        ]
        return cls(evaluation, bands, rows, truth, answers)

    def mistakes(self, confident: bool) -> list[tuple[int, Any, float]]:
        """Returns the row, answer and score of its surest mistakes; or of others, at random."""
        numbers, scores = self.answers.numbers, self.answers.scores
        wrong = np.flatnonzero((numbers >= 0) & (numbers != self.truth))
        wrong = wrong[np.argsort(-scores[wrong], kind="stable")]
        surest = min(np.count_nonzero(scores[wrong] >= _CONFIDENT), _MISTAKES)
        shown = (
            wrong[:surest] if confident else np.random.default_rng(0).permutation(wrong[surest:])
        )
        classes = self.answers.classes
        return [(self.rows[i], classes[numbers[i]], scores[i]) for i in shown[:_MISTAKES]]

    def by_category(self, names: Sequence[str]) -> dict[str, Evaluation]:
        """Returns its scores within each category, the least accurate first."""
        scores = {
            name: Evaluation.measure(self.answers.take(own), self.truth[own], np.ones(len(own)))
            for name, own in members([names[row] for row in self.rows] if names else []).items()
        }
        return dict(sorted(scores.items(), key=lambda pair: pair[1].accuracy))

    def negative_share(
        self, is_negative: Sequence[bool | None], polarities: np.ndarray
    ) -> tuple[float, float]:
        """Returns the share of negative reviews, corrected by the labels, and its 95% margin.

        A review that has a label counts by it. One that has none counts by how often the checked
        reviews with its polarity are labelled negative.

        Args:
            is_negative: Whether each review's label is negative; `None` if it has no label.
            polarities: Each review's `Polarity`, by the model.
        """
        models = np.array(is_negative, float)
        total, variance = np.nansum(models), 0.0
        for polarity in np.unique(polarities[np.isnan(models)]):
            size = np.count_nonzero(np.isnan(models) & (polarities == polarity))
            checked = models[self.rows[polarities[self.rows] == polarity]]
            # One more row, on the model's side, stands in where there are few to check.
            rate = (checked.sum() + _PRIOR_NEGATIVE.get(polarity, 0.5)) / (len(checked) + 1)
            low, high = wilson_interval(rate, len(checked) + 1)
            total += size * rate
            variance += (size * max(high - rate, rate - low)) ** 2
        return total / len(models), variance**0.5 / len(models)
