"""What a model gives back: small objects that print well."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from keras_bam.core.decision import decide_each
from keras_bam.core.terminal import printable

type Label = str | int | float | bool


@dataclasses.dataclass(frozen=True, slots=True)
class Prediction:
    """A model's answer for one text.

    Attributes:
        label: The likeliest class; `None` for a text that the model cannot read.
        score: The highest of the probabilities.
        probabilities: The probability of each class.
    """

    label: Label | None
    score: float
    probabilities: dict[Label, float]


@dataclasses.dataclass(frozen=True, slots=True)
class MultiLabelPrediction(Prediction):
    """The answer of a model of several labels. Its `label` is the likeliest, given or not.

    Attributes:
        labels: Those whose probability reaches their threshold, in the order of the classes.
    """

    labels: list[Label]


@dataclasses.dataclass(frozen=True, slots=True)
class Aspect:
    """A thing that a text speaks of, and the `Prediction` for it.

    Attributes:
        text: The term, which is the text from `start` to `end`.
        opinion: The words that judge it, from `opinion_start` to `opinion_end`. All three are
            `None` if no words do, or if the model was not trained with opinions.
    """

    text: str
    start: int
    end: int
    label: Label | None
    score: float
    probabilities: dict[Label, float]
    opinion: str | None = None
    opinion_start: int | None = None
    opinion_end: int | None = None


@dataclasses.dataclass(frozen=True)
class Answers:
    """A model's answers for many texts, as arrays.

    Attributes:
        classes: The model's labels.
        probabilities: Of shape `(texts, classes)`.
        numbers: The index of each text's label in `classes`; -1 for no label.
    """

    classes: Sequence[Label]
    probabilities: np.ndarray
    numbers: np.ndarray

    def take(self, rows: Any) -> Self:
        """Returns the answers at the indices `rows`."""
        return dataclasses.replace(
            self, probabilities=self.probabilities[rows], numbers=self.numbers[rows]
        )

    @property
    def chosen(self) -> np.ndarray:
        """Booleans of shape `(texts, classes)`: whether the text gets that label."""
        return self.numbers[:, np.newaxis] == np.arange(len(self.classes))

    def explained(self, label: Label | None = None) -> np.ndarray:
        """Returns, like `chosen`, what to explain: `label`; or a text's own; or its likeliest."""
        chosen, indices = self.chosen, np.arange(len(self.classes))
        likeliest = self.numbers[:, np.newaxis] == indices
        if label is not None:
            return likeliest.any(axis=1, keepdims=True) & (indices == self.classes.index(label))
        return np.where(chosen.any(axis=1, keepdims=True), chosen, likeliest)

    @property
    def scores(self) -> np.ndarray:
        """The highest probability of each text."""
        return self.probabilities.max(axis=1)

    @property
    def margins(self) -> np.ndarray:
        """Each label's lead over the next class. The rows where it is least are worth labelling."""
        ranked = np.sort(self.probabilities, axis=1)
        return np.where(self.numbers < 0, np.inf, ranked[:, -1] - ranked[:, -2])

    def each(self) -> list[Prediction]:
        """Returns the answer for each text."""
        labels = [*self.classes, None]
        return [
            Prediction(labels[number], max(row), dict(zip(self.classes, row, strict=True)))
            for row, number in zip(self.probabilities.tolist(), self.numbers.tolist(), strict=True)
        ]


@dataclasses.dataclass(frozen=True)
class MultiLabelAnswers(Answers):
    """The answers of a model of several labels. Its `numbers` are those of the likeliest.

    Attributes:
        thresholds: The least probability at which each label is given.
    """

    thresholds: Sequence[float]

    @property
    def chosen(self) -> np.ndarray:
        """Booleans of shape `(texts, classes)`: whether the text gets that label."""
        return decide_each(self.probabilities, self.thresholds, self.numbers >= 0)

    @property
    def labels(self) -> list[list[Label]]:
        """Each text's labels."""
        return [list(itertools.compress(self.classes, row)) for row in self.chosen.tolist()]

    @property
    def margins(self) -> np.ndarray:
        """How near each text comes to a threshold. The nearest are worth labelling."""
        distances = np.abs(self.probabilities - self.thresholds).min(axis=1)
        return np.where(self.numbers < 0, np.inf, distances)

    def each(self) -> list[Prediction]:
        """Returns a `MultiLabelPrediction` for each text."""
        return [
            MultiLabelPrediction(one.label, one.score, one.probabilities, labels)
            for one, labels in zip(super().each(), self.labels, strict=True)
        ]


@dataclasses.dataclass(frozen=True)
class Topic:
    """One of a model's topics.

    Attributes:
        words: Its words, the strongest first.
        number: What explanations call it.
        share: The share of the texts in which it is the largest topic.
        classes: How those texts divide among the classes.
        texts: Typical ones, if texts were given.
    """

    words: list[str]
    number: int
    share: float
    classes: dict[Label, float]
    texts: list[str]

    def __str__(self) -> str:
        return " ".join(self.words)

    def as_text(self) -> str:
        """Returns all of it, for a terminal."""
        classes = sorted(self.classes.items(), key=lambda pair: -pair[1])[:3]
        split = ", ".join(f"{label} {share:.0%}" for label, share in classes)
        lines = [f"{self.share:4.0%}  {self}", split, *(f"“{text}”" for text in self.texts)]
        return "\n      ".join(map(printable, lines))
