"""How well a model's answers agree with true labels."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from keras_bam.core.results import Answers, Label, MultiLabelAnswers
from keras_bam.core.terminal import table

_Z_95 = 1.959964
_LEAST_PROBABILITY = 1e-7
_MOST_CONFUSION_COLUMNS = 20  # Past this, the printed table would be too wide to read.


@dataclasses.dataclass(frozen=True)
class ClassScores:
    """How well one class is found, and how many rows have it."""

    precision: float
    recall: float
    f1: float
    rows: float

    @classmethod
    def from_counts(cls, right: float, true: float, given: float) -> Self:
        """Takes how many rows rightly got the class, how many have it, and how many got it."""
        return cls(right / (given or 1), right / (true or 1), 2 * right / (true + given or 1), true)

    def cells(self) -> list[str]:
        """Returns the rows, the recall, the precision and the F1, for a table."""
        return [f"{self.rows:,.0f}", *(f"{x:.1%}" for x in (self.recall, self.precision, self.f1))]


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
        losses = -np.log(
            np.maximum(probabilities[np.arange(len(truth)), truth], _LEAST_PROBABILITY)
        )
        return cls(list(classes), _as_counts(confusion), float(np.average(losses, weights=weights)))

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
                scores[label] = ClassScores.from_counts(right, true, given)
        return scores

    @property
    def macro_f1(self) -> float:
        """The mean of the classes' F1, in which a rare class counts as much as any."""
        return float(np.mean([scores.f1 for scores in self.by_class.values()] or 0))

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
        if len(self.classes) > _MOST_CONFUSION_COLUMNS:
            answers = []
        cells = dict(zip(self.classes, self.confusion, strict=True))
        rows = [
            [str(label), *scores.cells(), *(f"{n:,.0f}" for n in cells[label][: len(answers)])]
            for label, scores in self.by_class.items()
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


@dataclasses.dataclass(frozen=True, repr=False, kw_only=True)
class MultiLabelEvaluation(Evaluation):
    """How a model of several labels did. Its `accuracy` is the subset accuracy.

    Attributes:
        confusion: For each label: true negatives, false positives, false negatives and
            true positives.
        loss: The mean of each row's binary cross-entropy, summed over the labels.
        exact: How many rows got exactly their own labels.
        commonest: How many rows have the commonest set of labels.
    """

    exact: float
    commonest: float

    @classmethod
    def measure(cls, answers: Answers, truth: np.ndarray, weights: np.ndarray) -> Self:
        """Scores `answers` against `truth`, which has a column of booleans for each label."""
        chosen, probabilities = answers.chosen, answers.probabilities
        weights = weights / weights[weights > 0].mean(dtype=np.float64)
        outcomes = 2 * truth.astype(np.int8) + chosen
        confusion = np.column_stack([weights @ (outcomes == outcome) for outcome in range(4)])
        likelihoods = np.where(truth, probabilities, 1 - probabilities)
        losses = -np.log(np.maximum(likelihoods, _LEAST_PROBABILITY)).sum(axis=1)
        _, label_sets = np.unique(truth, axis=0, return_inverse=True)
        return cls(
            list(answers.classes),
            _as_counts(confusion),
            float(np.average(losses, weights=weights)),
            exact=float(weights @ (chosen == truth).all(axis=1)),
            commonest=float(np.bincount(label_sets.ravel(), weights).max()),
        )

    @property
    def rows(self) -> int:
        """How many rows were scored."""
        return round(sum(self.confusion[0]))

    @property
    def accuracy(self) -> float:
        """The share of rows that got exactly their own labels."""
        return min(self.exact / self.rows, 1)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering with these rows' commonest set of labels."""
        return self.commonest / self.rows

    @property
    def by_class(self) -> dict[Label, ClassScores]:
        """The scores of each label that is among the true ones or the answers."""
        pairs = zip(self.classes, self.confusion, strict=True)
        return {label: _label_scores(*counts) for label, counts in pairs if any(counts[1:])}

    @property
    def micro_f1(self) -> float:
        """The F1 over all labels together, in which a common label counts most."""
        return _label_scores(*np.sum(self.confusion, axis=0).tolist()).f1

    def as_dict(self) -> dict[str, Any]:
        """Returns every figure, as JSON's types."""
        figures = super().as_dict() | {"micro_f1": self.micro_f1, "confusion": self.confusion}
        del figures["no_label"]
        return figures

    def __repr__(self) -> str:
        rows = [[str(label), *scores.cells()] for label, scores in self.by_class.items()]
        return "\n".join(
            [
                *self.notes,
                f"micro-F1 {self.micro_f1:.1%} on {self.rows:,} rows",
                f"macro-F1 {self.macro_f1:.1%}",
                f"all labels right in {self.accuracy:.1%} of the rows",
                table([["label", "rows", "recall", "precision", "F1"], *rows]),
            ]
        )


def evaluate_answers(answers: Answers, truth: np.ndarray, weights: np.ndarray) -> Evaluation:
    """Scores answers of either kind. `truth` has a column of booleans for each class."""
    if isinstance(answers, MultiLabelAnswers):
        return MultiLabelEvaluation.measure(answers, truth, weights)
    return Evaluation.measure(answers, truth.argmax(axis=1), weights)


def restore_evaluation(fields: dict[str, Any] | None) -> Evaluation | None:
    """Returns the evaluation of either kind that a saved model's config holds."""
    if not fields:
        return None
    return MultiLabelEvaluation(**fields) if "exact" in fields else Evaluation(**fields)


def _label_scores(_: float, extra: float, missed: float, right: float) -> ClassScores:
    return ClassScores.from_counts(right, right + missed, right + extra)


def _as_counts(cells: np.ndarray) -> list[list[float]]:
    return (cells.astype(int) if (cells % 1 == 0).all() else cells).tolist()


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
