"""What a report, or an export, may ask of a trained model."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from keras_bam.core.evaluation import Evaluation
from keras_bam.core.explanation import Explanations
from keras_bam.core.results import Answers, Aspect, Label, Topic
from keras_bam.core.task import Inputs, Task


class Predictor(Protocol):
    """A trained model of any kind, with or without TensorFlow."""

    @property
    def task(self) -> Task:
        """What it reads and answers."""

    @property
    def classes(self) -> list[Label]:
        """Its labels, sorted."""

    @property
    def held_out(self) -> Evaluation | None:
        """How it did on the rows that training held out, if there were any."""

    @property
    def training_rows(self) -> dict[Label, int]:
        """About how many distinct rows of each class it has learnt from."""

    def answer(self, texts: Any) -> Answers:
        """Returns the answer for each text."""

    def answer_unseen(self, inputs: Inputs, labels: Sequence[Any]) -> tuple[np.ndarray, Answers]:
        """Returns the indices of the rows that it was not trained on, and its answers for them."""

    def explain(self, texts: Any, label: Label | None = None) -> Explanations:
        """Returns what each word did for each answer."""

    def topics(self, texts: Any = None, words: int = 10) -> list[Topic]:
        """Returns its topics."""


class AspectPredictor(Predictor, Protocol):
    """A model whose task says that it finds aspects."""

    def find_aspects(self, texts: Any) -> list[list[Aspect]]:
        """Returns the aspects of each text."""
