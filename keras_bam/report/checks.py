"""How a model does on the rows of a file that have labels, and that it has not learnt from."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from keras_bam.core.evaluation import Evaluation, wilson_interval
from keras_bam.core.predictor import Predictor
from keras_bam.core.task import Inputs
from keras_bam.data.classes import class_numbers
from keras_bam.data.inputs import take

_BAND_EDGES = (0, 0.6, 0.7, 0.8, 0.9, 0.97, 1)
_CONFIDENT = 0.9
_MISTAKES = 15


@dataclasses.dataclass(frozen=True)
class Band:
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
        mistakes: The row, answer and score of its most confident mistakes.
    """

    evaluation: Evaluation
    bands: list[Band]
    mistakes: list[tuple[int, Any, float]]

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
            Band(low, high, own.sum(), scores[own].mean(), is_right[own].mean())
            for n, (low, high) in enumerate(itertools.pairwise(_BAND_EDGES))
            if (own := (numbers == n) & is_read).any()
        ]
        wrong = np.flatnonzero(is_read & ~is_right & (scores >= _CONFIDENT))
        worst = wrong[np.argsort(-scores[wrong])[:_MISTAKES]]
        mistakes = [(rows[i], model.classes[answers.numbers[i]], scores[i]) for i in worst]
        return cls(evaluation, bands, mistakes)
