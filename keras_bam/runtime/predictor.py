"""The methods that every trained model has, with or without TensorFlow."""

import abc
import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from keras_bam.core.evaluation import Evaluation, evaluate_answers
from keras_bam.core.explanation import Explanations
from keras_bam.core.predictor import AspectPredictor
from keras_bam.core.results import Answers, Label, Prediction, Topic
from keras_bam.core.seen import SeenExamples
from keras_bam.core.task import Inputs, Task
from keras_bam.data.classes import label_table
from keras_bam.data.examples import as_examples
from keras_bam.runtime import reviews
from keras_bam.runtime.extraction import with_extraction

if TYPE_CHECKING:
    from keras_bam.report import Report
    from keras_bam.report.complaints.results import Complaints


class BasePredictor(abc.ABC):
    """A `Predictor` over raw strings and the user's own labels.

    Attributes:
        held_out: How the last `fit` did on its held-out rows, if there were any.
        seen: Which rows it has learnt from.
    """

    held_out: Evaluation | None
    seen: SeenExamples

    @property
    @abc.abstractmethod
    def task(self) -> Task:
        """What it reads and answers."""

    @property
    @abc.abstractmethod
    def training_rows(self) -> dict[Label, int]:
        """About how many distinct rows of each class it has learnt from."""

    @abc.abstractmethod
    def answer(self, texts: Any) -> Answers:
        """Returns what `classify` does as arrays, which is faster for many texts."""

    @abc.abstractmethod
    def answer_unseen(self, inputs: Inputs, labels: Sequence[Any]) -> tuple[np.ndarray, Answers]:
        """Returns the indices of the rows that it was not trained on, and its answers for them."""

    @abc.abstractmethod
    def explain(self, texts: Any, label: Label | None = None) -> Explanations:
        """Returns, for each text, its answer and what each of its words did for it."""

    @abc.abstractmethod
    def topics(self, texts: Any = None, words: int = 10) -> list[Topic]:
        """Returns the topics, the largest first."""

    @property
    def classes(self) -> list[Label]:
        """The labels, sorted: the columns of `predict`."""
        return list(self.task.classes)

    @property
    def thresholds(self) -> dict[Label, float]:
        """The least probability at which each of several labels is given. Empty for one label."""
        task = self.task
        return dict(zip(task.classes, task.thresholds, strict=task.multi_label))

    def predict(self, x: Any, batch_size: Any = None, verbose: Any = None) -> np.ndarray:
        """Returns probabilities of shape `(texts, classes)`.

        A text that the model cannot read gets the class prior: each class's share in training.
        `batch_size` and `verbose` are accepted, as in Keras, but not used.
        """
        return self.answer(x).probabilities

    def classify(self, texts: Any) -> list[Prediction]:
        """Returns the label, score and probabilities of each text."""
        return self.answer(texts).each()

    def evaluate(
        self,
        x: Any,
        y: Any = None,
        batch_size: Any = None,
        verbose: Any = 0,
        sample_weight: Any = None,
        return_dict: bool = False,
        skip_learnt: bool = False,
    ) -> Any:
        """Scores labelled texts, given as to `fit`.

        With `skip_learnt`, the rows that the model was trained on are left out. Without it,
        the result says how many there are.

        Returns:
            An `Evaluation`; or, with `return_dict`, its figures as a dict. A model that finds
            aspects is also scored on that, so give each text all of its aspects.
        """
        task = self.task
        examples = as_examples(
            x,
            y,
            sample_weight,
            fields=task.fields,
            classes=task.classes,
            multi_label=task.multi_label,
        )
        truth = label_table(examples.labels, task.classes)
        if skip_learnt:
            rows, answers = self.answer_unseen(examples.inputs, examples.labels)
            learnt = 0
        else:
            rows, answers = np.arange(len(examples)), self.answer(examples.inputs)
            learnt = int(self.seen.has(self.seen.hash(examples.inputs)).sum())
        if not examples.weights[rows].any():
            raise ValueError(
                f"The model was trained on all {len(examples):,} of these rows, so they cannot "
                "test it. Use other rows, or score them all the same with `skip_learnt=False`."
            )
        evaluation = evaluate_answers(answers, truth[rows], examples.weights[rows])
        evaluation = dataclasses.replace(
            evaluation, skipped=len(examples) - len(rows), learnt=learnt
        )
        if self.task.finds_aspects:
            evaluation = with_extraction(evaluation, cast(AspectPredictor, self), examples, rows)
        return evaluation.as_dict() if return_dict else evaluation

    def complaints(self, texts: Any, praise: bool = False, **options: Any) -> "Complaints":
        """Returns what the reviews complain about, the largest complaint first.

        Args:
            texts: The reviews. A model of aspects finds them, unless they are given too.
            praise: Whether to list praise in the place of complaints.
            **options: `top`, how many to list; `themes`, your own; `language`, of the names;
                and `negative`, `neutral` and `positive`, if the classes' names do not say.
        """
        return reviews.find_complaints(self, texts, praise, options)

    def report(self, texts: Any, labels: Any = None, **options: Any) -> "Report":
        """Returns a page about many reviews, to `save` or to show in a notebook.

        Args:
            texts: The reviews. A model of aspects finds them, unless they are given too.
            labels: Their true labels, `None` where unknown, to check the model against.
            **options: Each review's `categories` and `dates`, a `title`, and the options of
                `complaints`.
        """
        return reviews.make_report(self, texts, labels, options)
