"""What every model of this package does once it is trained: answer, evaluate, save, export."""

import dataclasses
import os
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import keras
import numpy as np
import tensorflow as tf

from keras_bam.core.explanation import Explanations, Findings
from keras_bam.core.results import Answers, Evaluation, Label, Prediction, Topic
from keras_bam.core.task import Task
from keras_bam.data.classes import class_numbers
from keras_bam.data.examples import as_examples
from keras_bam.data.inputs import as_inputs, take
from keras_bam.data.splits import input_prints
from keras_bam.graph.classification import Scorer
from keras_bam.graph.features import Feed, GraphTokenizer
from keras_bam.training import batching, distribution, saving
from keras_bam.training.ledger import Ledger
from keras_bam.training.network import Network

if TYPE_CHECKING:
    from keras_bam.report import Report


class TextPredictor(keras.Model):
    """A Keras model over raw strings and the user's own labels.

    Attributes:
        options: What it was built with.
        task: What it reads and answers.
        tokenizer: Its tokenizer, of graph ops.
        network: The functional model from padded ids to probabilities.
        scorer: Those two, joined.
        report_rows: How many texts it explains for the table of a report.
        held_out: How the last `fit` did on its held-out rows, if there were any.
    """

    report_rows: int
    _options_type: ClassVar[type]
    _ledger: Ledger
    _is_compressible = True

    def __init__(self, options: Any, name: str | None = None) -> None:
        if keras.backend.backend() != "tensorflow":
            raise RuntimeError(
                f"Keras is running on {keras.backend.backend()}, and this model's tokenizer needs "
                "TensorFlow. Set KERAS_BACKEND=tensorflow before Keras is imported."
            )
        super().__init__(name=name or type(self).__name__.lower())
        self.options = options
        self.task = Task(classes=())
        self.held_out: Evaluation | None = None

    @property
    def classes(self) -> list[Label]:
        """The labels, sorted: the columns of `predict`. Empty before the first `fit`."""
        return list(self.task.classes)

    def predict(self, x: Any, batch_size: Any = None, verbose: Any = None) -> np.ndarray:
        """Returns probabilities of shape `(texts, classes)`.

        A text with no known token gets the classes' shares in training. `batch_size` and
        `verbose` are taken, as in Keras, but not used: texts are batched by length.
        """
        return self.answer(x).probabilities

    def classify(self, texts: Any) -> list[Prediction]:
        """Returns the label, score and probabilities of each text."""
        return self.answer(texts).each()

    def answer(self, texts: Any) -> Answers:
        """Returns what `classify` does as arrays, which is faster for many texts."""
        self._require_fitted()
        return self.scorer(self.task.feed(self.task.read(texts)))

    def answer_unlearnt(self, texts: Any) -> tuple[np.ndarray, Answers]:
        """Returns the places of the rows that can test the model, and its answers for them.

        Those are the rows that it was not trained on. One that it has only counted is answered
        as if it had not.
        """
        self._require_fitted()
        inputs = self.task.read(texts)
        prints = input_prints(inputs)
        rows = np.flatnonzero(~self._ledger.trained_on(prints))
        feed = self.task.feed(take(inputs, rows))
        return rows, self.scorer(feed, self._ledger.votes_of(prints[rows]))

    def explain(self, texts: Any) -> Explanations:
        """Returns, for each text, its answer and what each of its words did for it."""
        self._require_fitted()
        inputs = self.task.read(texts)
        return Explanations(inputs, self._find(self.task.feed(inputs)))

    def topics(self, texts: Any = None, words: int = 10) -> list[Topic]:
        """Returns the topics, of which only a BAM has any."""
        return []

    def report(self, texts: Any, labels: Any = None, **options: Any) -> "Report":
        """Returns a page about many reviews, to `save` or to show in a notebook.

        Args:
            texts: The reviews. A model of aspects finds them, unless they are given too.
            labels: Their true labels, `None` where unknown, to check the model against.
            **options: Any of `keras_bam.report.ReportOptions`.
        """
        from keras_bam.report import Report, ReportOptions

        self._require_fitted()
        inputs = as_inputs(texts, None if self.task.finds_aspects else self.task.roles)
        return Report(self, inputs, labels, ReportOptions(**options))

    @property
    def training_rows(self) -> dict[Label, int]:
        """About how many distinct rows of each class it has learnt from."""
        counts = self._wiring.verdict.shares.numpy() * len(self._ledger.prints)
        return dict(zip(self.classes, map(round, counts.tolist()), strict=True))

    def evaluate(
        self,
        x: Any,
        y: Any = None,
        batch_size: Any = None,
        verbose: Any = 0,
        sample_weight: Any = None,
        return_dict: bool = False,
        skip_learnt: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Scores labelled texts, given as to `fit`.

        With `skip_learnt`, only the rows of `answer_unlearnt` are scored.

        Returns:
            An `Evaluation`; or, with `return_dict`, its figures as a dict.
        """
        if batching.is_batches(x):  # Keras's `fit` validates through this method.
            return super().evaluate(x, verbose=verbose, return_dict=return_dict, **kwargs)
        if kwargs:
            raise TypeError(f"`evaluate` takes no argument {next(iter(kwargs))!r}.")
        self._require_fitted()
        examples = as_examples(x, y, sample_weight, roles=self.task.roles)
        truth, rows = class_numbers(examples.labels, self.classes), np.arange(len(examples))
        if skip_learnt:
            rows, answers = self.answer_unlearnt(examples.inputs)
        else:
            answers = self.answer(examples.inputs)
        if not examples.weights[rows].any():
            raise ValueError(
                f"The model was trained on all {len(examples):,} of these rows, so they cannot "
                "test it. Use other rows, or score them all the same with --all-rows."
            )
        evaluation = Evaluation.measure(answers, truth[rows], examples.weights[rows])
        evaluation = dataclasses.replace(evaluation, skipped=len(examples) - len(rows))
        return evaluation.as_dict() if return_dict else evaluation

    def save(self, filepath: str | os.PathLike[str], overwrite: bool = True) -> None:
        """Writes the whole model to one `.keras` file, atomically. Of workers, only the chief."""
        self._require_fitted()
        if not overwrite and os.path.exists(filepath):
            raise FileExistsError(f"{filepath} exists. Choose another name, or overwrite it.")
        if distribution.is_chief(self.distribute_strategy):
            saving.save(self, filepath, self._is_compressible)
        else:  # Reading the metrics takes every worker, so each must go through the motions.
            with tempfile.TemporaryDirectory() as nowhere:
                saving.save(self, Path(nowhere, Path(filepath).name), compress=False)

    def export(
        self,
        filepath: str | os.PathLike[str],
        format: Literal["savedmodel", "tflite"] = "savedmodel",
        int8: bool = True,
    ) -> Path:
        """Writes the model into a folder, for TF Serving or for a phone.

        Args:
            filepath: The folder. A SavedModel goes into it as the next numbered version.
            format: `"savedmodel"` or `"tflite"`.
            int8: Whether TFLite's weights are 8-bit, and not floats.

        Returns:
            The folder that holds the new files.
        """
        from keras_bam.deploy import savedmodel, tflite

        self._require_fitted()
        if format not in ("savedmodel", "tflite"):
            raise ValueError(f"`format` must be 'savedmodel' or 'tflite', but is {format!r}.")
        if not distribution.is_chief(self.distribute_strategy):
            return Path(filepath)
        if self.task.syntax:
            warnings.warn(
                f"This export needs each text's syntax, from the parser {self.task.syntax.parser}. "
                "`keras_bam.Client` sends it. For one that takes raw text, train with syntax off.",
                stacklevel=2,
            )
        if format == "tflite":
            return tflite.export(self, Path(filepath), int8)
        return savedmodel.export(self, Path(filepath))

    def build(self, input_shape: Any = None) -> None:
        """Does nothing: the network's shape comes from the texts, in the first `fit`."""
        self._require_fitted()

    def call(self, inputs: Any, training: bool = False) -> tf.Tensor:
        """Maps a tensor of strings, or one of `fit`'s batches, to probabilities."""
        if isinstance(inputs, Mapping):
            return self._wiring(**inputs, training=training)
        if list(self.tokenizer.inputs) != ["text"]:
            raise TypeError("This model reads more than a tensor of strings. Call `predict`.")
        return self.scorer.score({"text": tf.reshape(inputs, [-1])})[0]

    def get_config(self) -> dict[str, Any]:
        """Returns all that is needed to make the model again, but its weights."""
        return {
            "format_version": saving.FORMAT_VERSION,
            "name": self.name,
            "options": self.options.get_config(),
            "classes": self.classes,
            "held_out": self.held_out and vars(self.held_out),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Reverses `get_config`. It needs no backbone, parser or file of vectors."""
        saving.check_format(config)
        model = cls(cls._options_type(**config["options"]), config["name"])
        if config["classes"]:
            model._restore(config)
            model.held_out = config["held_out"] and Evaluation(**config["held_out"])
        return model

    def save_own_variables(self, store: Any) -> None:
        """Saves the ledger, which grows with each `fit`, and so cannot be a weight."""
        for name, array in vars(self._ledger).items():
            store[name] = array

    def load_own_variables(self, store: Any) -> None:
        """Reverses `save_own_variables`."""
        self._ledger = Ledger(**{name: store[name][...] for name in vars(self._ledger)})

    def _restore(self, config: dict[str, Any]) -> None:
        """Makes the tokenizer and the network that `config` describes, and calls `_attach`."""
        raise NotImplementedError

    def _find(self, feed: Feed) -> Findings:
        """Explains rows."""
        raise NotImplementedError

    def _attach(self, task: Task, tokenizer: GraphTokenizer, wiring: Network) -> None:
        self.task = task
        self.tokenizer = tokenizer
        self.network = wiring.predictor
        self.scorer = Scorer(tokenizer, wiring, task.classes)
        self._wiring = wiring
        self._ledger = Ledger.empty(len(task.classes))
        self.build()

    def _require_fitted(self) -> None:
        if not self.task.classes:
            raise RuntimeError(
                "This model is not fitted yet. Call `fit(texts, labels)` first, "
                "or open a trained model with `keras_bam.load(path)`."
            )
