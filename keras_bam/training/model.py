"""What both Keras models do besides training: hold a network, compile, save and export."""

import abc
import dataclasses
import os
import tempfile
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar, Literal, Self

import keras
import numpy as np
import tensorflow as tf

from keras_bam.core import formats
from keras_bam.core.evaluation import restore_evaluation
from keras_bam.core.results import Label
from keras_bam.core.seen import SeenExamples
from keras_bam.core.task import Task
from keras_bam.graph.classification import GraphClassifier
from keras_bam.graph.conversion import Signatures
from keras_bam.graph.forks import claim_tensorflow
from keras_bam.runtime.predictor import BasePredictor
from keras_bam.text.features import Features
from keras_bam.training import batching, distribution, format1, saving
from keras_bam.training.head import Head
from keras_bam.training.network import Network, head_type
from keras_bam.training.softmax import LOSSES


class TextModel(BasePredictor, distribution.WorkerSteps):
    """A Keras model over raw strings and the user's own labels.

    Attributes:
        options: What it was built with.
        network: The functional model from padded ids to probabilities.
    """

    compiled: bool
    optimizer: Any
    tokenizer: Any
    _options_type: ClassVar[type]
    _compression: ClassVar[int]
    _learnt: ClassVar[tuple[str, ...]] = ("held_out", "seen")
    """The attributes, beside the weights, that training sets."""

    def __init__(self, options: Any, name: str | None = None) -> None:
        if keras.backend.backend() != "tensorflow":
            raise RuntimeError(
                f"Keras is running on {keras.backend.backend()}, and this model's tokenizer needs "
                "TensorFlow. Set KERAS_BACKEND=tensorflow before Keras is imported."
            )
        claim_tensorflow()
        super().__init__(name=name or type(self).__name__.lower())
        self.options = options
        self.held_out = None
        self.seen = SeenExamples()
        self._task = Task(classes=())
        # In a namespace, Keras does not track the metrics among these as layers of the model.
        self._compile_options = SimpleNamespace()
        self._optimizer_is_temporary = False

    @property
    def task(self) -> Task:
        """What it reads and answers. All use of a trained model starts by asking for this."""
        self._require_fitted()
        if not self._task.multi_label:
            return self._task
        with tf.init_scope():
            return dataclasses.replace(self._task, thresholds=self._head().decision_thresholds())

    @property
    def classes(self) -> list[Label]:
        """The labels, sorted: the columns of `predict`. Empty before the first `fit`."""
        return list(self._task.classes)

    @property
    def training_rows(self) -> dict[Label, int]:
        """About how many distinct rows of each class it has learnt from."""
        counts = self._head().class_prior.numpy() * len(self.seen)
        return dict(zip(self.task.classes, map(round, counts.tolist()), strict=True))

    def evaluate(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        """Scores labelled texts, given as to `fit`, and returns an `Evaluation`.

        It takes Keras's `sample_weight` and `return_dict`. With `skip_learnt=True`, the rows that
        the model was trained on are left out. Without it, the result says how many there are.
        """
        if batching.is_batches(x):  # Keras's `fit` validates through this method.
            return keras.Model.evaluate(self, x, *args, **kwargs)
        return super().evaluate(x, *args, **kwargs)

    def compile(self, optimizer: Any = None, **kwargs: Any) -> None:
        """As in Keras. What you leave out, the optimizer too, stays as `fit` would choose it."""
        self._compile_options = SimpleNamespace(**kwargs)
        self._compile(optimizer)

    def get_compile_config(self) -> dict[str, Any]:
        """As in Keras, but without an optimizer that serves only the present run."""
        config = super().get_compile_config()
        return config | {"optimizer": None} if self._optimizer_is_temporary else config

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Restores the optimizer, which Keras leaves to a model with its own `compile`."""
        config = format1.migrate_compile_config(config)
        self.compile(**keras.saving.deserialize_keras_object(config))
        if self.optimizer:
            self.optimizer.build(self.trainable_variables)

    def save(self, filepath: str | os.PathLike[str], overwrite: bool = True) -> None:
        """Writes the whole model to one `.keras` file, atomically. Of workers, only the chief."""
        self.build()
        if not overwrite and os.path.exists(filepath):
            raise FileExistsError(f"{filepath} exists. Choose another name, or overwrite it.")
        if distribution.is_chief(self.distribute_strategy):
            saving.save(self, filepath, self._compression)
        else:  # Reading the metrics takes every worker, so each must save, if only to nowhere.
            with tempfile.TemporaryDirectory() as nowhere:
                saving.save(self, Path(nowhere, Path(filepath).name), self._compression)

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

        task, folder = self.task, Path(filepath)
        if format not in ("savedmodel", "tflite"):
            raise ValueError(f"`format` must be 'savedmodel' or 'tflite', but is {format!r}.")
        if not distribution.is_chief(self.distribute_strategy):
            return folder
        if task.syntax:
            warnings.warn(
                f"This export needs each text's syntax, from the parser {task.syntax.parser}. "
                "`keras_bam.Client` sends it. For one that takes raw text, train with syntax off.",
                stacklevel=2,
            )
        if format == "tflite":
            tables, stages = self.tokenizer.tables(), self._tflite_stages()
            return tflite.export(self, self.network, stages, tables, self.encode, folder, int8)
        graphs = self._classifier(), self._text_signatures()
        return savedmodel.export(task, *graphs, self._extra_assets(), folder)

    def build(self, input_shape: Any = None) -> None:
        """Checks that the model is fitted: the network's shape comes from the first `fit`."""
        self._require_fitted()

    def call(self, inputs: Any, training: bool = False) -> tf.Tensor:
        """Maps a tensor of strings, or one of `fit`'s batches, to probabilities."""
        if isinstance(inputs, Mapping):
            return self._net(**inputs, training=training)
        if self.task.graph_inputs != ["text"]:
            raise TypeError("This model reads more than a tensor of strings. Call `predict`.")
        return self._classifier()(text=tf.reshape(inputs, [-1]))[0]

    def get_config(self) -> dict[str, Any]:
        """Returns all that is needed to make the model again, but its weights."""
        return {
            "format_version": formats.FORMAT_VERSION,
            "name": self.name,
            "options": self.options.get_config(),
            "classes": self.classes,
            "held_out": self.held_out and vars(self.held_out),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Reverses `get_config`. It needs no backbone, parser or file of vectors."""
        formats.check_format(config)
        model = cls(cls._options_type(**config["options"]), config["name"])
        if config["classes"]:
            model._assemble_from(config)
            model.held_out = restore_evaluation(config["held_out"])
            if config["format_version"] == 1:
                format1.expect_weights(model._head())
        return model

    def save_own_variables(self, store: Any) -> None:
        """Saves the seen examples, which grow with each `fit`, and so cannot be weights."""
        for name, array in self.seen.as_arrays().items():
            store[name] = array

    def load_own_variables(self, store: Any) -> None:
        """Reverses `save_own_variables`."""
        self.seen = SeenExamples.from_arrays(store)

    @abc.abstractmethod
    def _assemble_from(self, config: dict[str, Any]) -> None:
        """Makes the tokenizer and the network that `config` describes, and calls `_attach`."""

    @abc.abstractmethod
    def encode(self, features: Features) -> list[np.ndarray]:
        """Returns each row's tokens."""

    @abc.abstractmethod
    def _classifier(self) -> GraphClassifier:
        """Returns the graph from raw rows to probabilities."""

    @abc.abstractmethod
    def _text_signatures(self) -> dict[str, Callable[[tf.Tensor], dict[str, Any]]]:
        """Returns an export's other signatures. Each takes texts, and may give ragged outputs."""

    def _require_fitted(self) -> None:
        claim_tensorflow()
        if not self._task.classes:
            raise RuntimeError(
                "This model is not fitted yet. Call `fit(texts, labels)` first, "
                "or open a trained model with `keras_bam.load(path)`."
            )

    def _head(self) -> Head:
        # Not a property: Keras would save the layer's weights under that name.
        self._require_fitted()
        return self.network.layers[-1]

    def _tflite_stages(self) -> Signatures:
        """Returns a TFLite export's other signatures."""
        return {}

    def _extra_assets(self) -> dict[Path, bytes]:
        """Returns more files for a SavedModel's folder."""
        return {}

    def _drop_layers(self) -> None:
        """Makes the model ready for a new network. The old objects are left as they are.

        Keras cannot take layers out of a model, so it is initialised again.
        """
        old, strategy = dict(vars(self)), self.distribute_strategy
        kept = {name: getattr(self, name) for name in ("build", "_compile_options", *self._learnt)}
        self.__dict__.clear()
        with strategy.scope():
            TextModel.__init__(self, old["options"], old["name"])
            self.__dict__.update(kept)
            if old["compiled"]:
                self._compile(old["optimizer"])

    def _attach(self, task: Task, network: Network) -> None:
        self._task = task
        self._net = network
        self.network = network.predictor
        self.build()

    def _compile(self, optimizer: Any, is_soft: bool = False, is_weighted: bool = False) -> None:
        """Calls Keras's `compile`, with defaults for what the user's own call left out."""
        # XLA would compile the step anew for each batch's length.
        options = {"jit_compile": False} | vars(self._compile_options)
        loss, metric = head_type(self._task.multi_label).loss_and_metric(is_soft)
        if options.get("loss") in (None, *LOSSES):
            options["loss"] = loss
        if not (options.get("metrics") or options.get("weighted_metrics")):
            options["weighted_metrics" if is_weighted else "metrics"] = [metric]
        super().compile(optimizer, **options)
