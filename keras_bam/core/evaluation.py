"""How well a model's answers agree with true labels."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from keras_bam.core.results import Answers, Label
from keras_bam.core.terminal import table

_Z_95 = 1.959964


@dataclasses.dataclass(frozen=True)
class ClassScores:
    """How well one class is found, and how many rows have it."""

    precision: float
    recall: float
    f1: float
    rows: float


@dataclasses.dataclass(frozen=True, repr=False)
class Evaluation:
    """How a model did on labelled texts. It unpacks as `loss, accuracy`, as in Keras.

    Attributes:
        classes: The model's labels.
        confusion: A row for each true class, and a column for each predicted one. One
            more column, the last, counts texts that got no label; they count as wrong.
        loss: The mean cross-entropy.
        skipped: How many rows were not scored, as the model had been trained on them.
        learnt: How many of the scored rows the model had learnt from. They flatter it.
    """

    classes: list[Label]
    confusion: list[list[float]]
    loss: float
    skipped: int = 0
    learnt: int = 0

    @classmethod
    def measure(cls, answers: Answers, truth: np.ndarray, weights: np.ndarray) -> Self:
        """Scores `answers` against the class numbers in `truth`."""
        classes, probabilities = answers.classes, answers.probabilities
        weights = weights / weights[weights > 0].mean(dtype=np.float64)
        confusion = np.zeros((len(classes), len(classes) + 1))
        np.add.at(confusion, (truth, answers.numbers), weights)
        losses = -np.log(np.maximum(probabilities[np.arange(len(truth)), truth], 1e-7))
        cells = confusion.astype(int) if (confusion % 1 == 0).all() else confusion
        return cls(list(classes), cells.tolist(), float(np.average(losses, weights=weights)))

    @property
    def rows(self) -> int:
        """How many rows were scored."""
        return round(sum(map(sum, self.confusion)))

    @property
    def accuracy(self) -> float:
        """The share of rows that got their own label."""
        return float(np.trace(self.confusion) / np.sum(self.confusion))

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        return wilson_interval(self.accuracy, self.rows)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering with these rows' commonest class."""
        return float(max(map(sum, self.confusion)) / np.sum(self.confusion))

    @property
    def by_class(self) -> dict[Label, ClassScores]:
        """The scores of each class that is among the labels or the answers."""
        scores = {}
        for index, (label, row) in enumerate(zip(self.classes, self.confusion, strict=True)):
            right, true, given = row[index], sum(row), sum(r[index] for r in self.confusion)
            if true or given:
                precision, recall = right / (given or 1), right / (true or 1)
                scores[label] = ClassScores(precision, recall, 2 * right / (true + given), true)
        return scores

    @property
    def macro_f1(self) -> float:
        """The mean of the classes' F1, in which a rare class counts as much as any."""
        return float(np.mean([scores.f1 for scores in self.by_class.values()]))

    @property
    def notes(self) -> list[str]:
        """Says if the model had learnt from any of the rows."""
        if self.skipped:
            return [
                f"The model was trained on {self.skipped:,} of these rows. "
                f"Only the other {self.rows:,} are scored."
            ]
        if self.learnt:
            return [
                f"The model was trained on {self.learnt:,} of these {self.rows:,} rows, "
                "so it will do worse than this on new texts."
            ]
        return []

    def as_dict(self) -> dict[str, Any]:
        """Returns every figure, as JSON's types."""
        names = "rows skipped learnt accuracy interval baseline macro_f1 loss classes".split()
        return {name: getattr(self, name) for name in names} | {
            "by_class": {label: vars(scores) for label, scores in self.by_class.items()},
            "confusion": [row[:-1] for row in self.confusion],
            "no_label": [row[-1] for row in self.confusion],
        }

    def __iter__(self) -> Iterator[float]:
        return iter((self.loss, self.accuracy))

    def __repr__(self) -> str:
        low, high = self.interval
        answers = [f"as {label}" for label in self.classes]
        if any(row[-1] for row in self.confusion):
            answers.append("no label")
        cells = dict(zip(self.classes, self.confusion, strict=True))
        rows = [
            [str(label), f"{s.rows:,.0f}", f"{s.recall:.1%}", f"{s.precision:.1%}", f"{s.f1:.1%}"]
            + [f"{count:,.0f}" for count in cells[label][: len(answers)]]
            for label, s in self.by_class.items()
        ]
        return "\n".join(
            [
                *self.notes,
                f"accuracy {self.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}) "
                f"on {self.rows:,} rows",
                f"macro-F1 {self.macro_f1:.1%}",
                f"majority baseline {self.baseline:.1%}",
                table([["class", "rows", "recall", "precision", "F1", *answers], *rows]),
            ]
        )


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """Returns the 95% interval of a share that was seen among `count` rows."""
    spread = _Z_95**2 / count
    centre, margin = share + spread / 2, math.sqrt(spread * share * (1 - share) + spread**2 / 4)
    return max((centre - margin) / (1 + spread), 0), min((centre + margin) / (1 + spread), 1)


def held_out_summary(evaluation: Evaluation | None) -> str:
    """Returns what training ends by printing."""
    if evaluation is None:
        return "No rows were held out, so the accuracy on new texts is not known."
    return f"Held-out {evaluation}"
