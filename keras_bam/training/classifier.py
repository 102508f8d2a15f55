"""The steps of `fit` that both models share."""

import abc
import contextlib
import math
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal

import keras
import numpy as np
import tensorflow as tf

from keras_bam.core.evaluation import evaluate_answers, held_out_summary
from keras_bam.core.results import Answers, Label
from keras_bam.core.task import Task
from keras_bam.data.classes import class_weights, find_classes
from keras_bam.data.examples import as_examples
from keras_bam.graph.forks import claim_tensorflow
from keras_bam.training import distribution
from keras_bam.training.backup import Backup
from keras_bam.training.dataset import EncodedDataset
from keras_bam.training.model import TextModel
from keras_bam.training.plan import Shuffler
from keras_bam.training.progress import PROGRESS_ONLY, Progress
from keras_bam.training.schedule import RunSettings, Schedule, batch_size_for
from keras_bam.training.splits import Split, TrainingData, new_unlabelled, split_rows

_VALIDATION_BATCH_SIZE = 256
_LEAST_ROWS_TO_SPLIT_AGAIN = 100

# Each model traces these once. With a few models, as in a grid search, TensorFlow would warn.
_TRACED_FOR_EACH_MODEL = re.compile(
    r"<function \S*(_make_function|lower|_broadcast_rule)\.<locals>"
)
tf.get_logger().addFilter(lambda record: not _TRACED_FOR_EACH_MODEL.search(record.getMessage()))


class TextClassifier(TextModel):
    """A `TextModel` that can be trained. A subclass puts these steps together in `_train`."""

    _input_fields: ClassVar[Sequence[str] | None]
    """What it must be trained on. With `None`, the first `fit` decides."""

    def fit(
        self,
        x: Any,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int | None = None,
        verbose: int | Literal["auto"] = "auto",
        callbacks: Sequence[keras.callbacks.Callback] | None = None,
        validation_split: float | None = None,
        validation_data: Any = None,
        *,
        class_weight: Mapping[Label, float] | None = None,
        sample_weight: Any = None,
        multi_label: bool | None = None,
        unlabelled: Any = None,
        initial_epoch: int = 0,
        backup: str | os.PathLike[str] | None = None,
    ) -> keras.callbacks.History:
        """Trains the model, and calibrates its probabilities on held-out rows.

        The first call learns the vocabulary and the classes. Later calls keep the classes, and
        go on from the weights as they are; a BAM adds the new words. A call that fails leaves the
        model as it was.

        Args:
            x: Texts: a list, an array, a pandas column, a `tf.data.Dataset`, or the rows of
                `keras_bam.read`. A dataset may hold `(text, label)` or `(text, label, weight)`.
                BDPT also takes `{"text": texts, "aspect": terms}`, perhaps with an `"opinion"`
                for each; or `{"text": replies, "parent": posts}`.
            y: Their labels: strings, numbers, booleans or one-hot rows. Or a dict with each
                class's probabilities. For several labels a text: a list for each, or rows of
                0 and 1.
            batch_size: Texts in a step. By default it follows the number of rows and of devices.
            epochs: Run this many. By default, BAM stops when the held-out loss stops falling,
                and keeps the best epoch; BDPT's follow the number of rows.
            verbose: 0 for silence, 2 for no bar. Progress goes to standard error.
            callbacks: Keras callbacks.
            validation_split: The share to hold out, at random within each class and free
                of duplicates. By default it is a tenth, up to about 10,000 texts; and once
                those have been scored, BAM adds them to its word counts. A later call with
                fewer than 100 rows holds none out.
            validation_data: `(texts, labels)`, `(texts, labels, weights)` or a dataset,
                to use in place of that split.
            class_weight: Weights in the loss, keyed by label. By default, rare classes
                weigh a little more. Several labels a text have thresholds in their place.
            sample_weight: The weight of each text.
            multi_label: Whether a text can have several labels, or none. By default, lists say
                so, and so does a row with more than one 1.
            unlabelled: More texts, for BAM's words, vectors, topics and evidence. Or, to teach
                BDPT to find aspects, more rows, where a blank aspect says that a text has
                none. By default, those that `keras_bam.read` set aside.
            initial_epoch: The epoch to count from.
            backup: A file to keep each epoch's state in. If the run is killed, the same
                call in a new process goes on from it.
        """
        claim_tensorflow()
        settings = RunSettings(batch_size, epochs, initial_epoch, verbose, callbacks or (), backup)
        if validation_split is not None and not 0 <= validation_split < 1:
            raise ValueError(f"`validation_split` must be from 0 to below 1: {validation_split}.")
        fields = self._input_fields
        if self.classes:
            if multi_label not in (None, self.task.multi_label):
                raise ValueError(
                    "A model keeps the `multi_label` of its first fit. Build a new one."
                )
            fields, multi_label = self.task.fields, self.task.multi_label
        examples = as_examples(
            x, y, sample_weight, fields=fields, classes=self.classes, multi_label=multi_label
        )
        if examples.multi_label and class_weight:
            raise ValueError(
                "With several labels, each label's threshold does the work of `class_weight`. "
                "Leave it out, or weigh the texts with `sample_weight`."
            )
        classes = self.classes or find_classes([*examples.probabilities] or examples.labels)
        rows = Split.from_examples(examples, classes, self.seen)
        is_small_update = self.classes and len(rows) < _LEAST_ROWS_TO_SPLIT_AGAIN
        share = 0 if is_small_update and validation_split is None else validation_split
        task = Task(tuple(classes), tuple(rows.inputs), multi_label=examples.multi_label)
        parts = split_rows(rows, task, self.seen, self.options.seed, share, validation_data)
        if not self._takes_unlabelled(list(rows.inputs)):
            if unlabelled is not None:
                raise ValueError("This model learns nothing from unlabelled texts. A BAM does.")
        elif unlabelled is None:
            unlabelled = examples.unlabelled
        data = TrainingData(
            classes,
            task.multi_label,
            class_weights({} if task.multi_label else class_weight, examples.labels, classes),
            rows,
            *parts,
            new_unlabelled(unlabelled, *parts, self.seen),
            is_soft=bool(examples.probabilities),
            is_default_split=validation_data is None and validation_split is None,
            opinions=examples.opinions,
        )

        if verbose and not self.classes:
            more = len(data.unlabelled["text"])
            note = f", and {more:,} with no label" if more else ""
            print(f"Preparing {len(data.training):,} rows{note}", file=sys.stderr)
        with self._undoing_on_failure():
            if not self.classes:
                self._drop_layers()
            history = self._train(data, settings)
        if verbose not in (0, PROGRESS_ONLY):
            print(held_out_summary(self.held_out), file=sys.stderr)
        return history

    @abc.abstractmethod
    def _takes_unlabelled(self, fields: Sequence[str]) -> bool:
        """Says whether rows with no label are of use to a model that reads these fields."""

    @abc.abstractmethod
    def _train(self, data: TrainingData, settings: RunSettings) -> keras.callbacks.History:
        """Makes the network if there is none, runs the epochs, and calibrates."""

    def _update_prior_and_seen(self, data: TrainingData) -> None:
        """Adds the rows to the class prior and the seen examples, and undoes the calibration."""
        head, rows = self._head(), data.labelled
        new = rows.truth[~self.seen.has(rows.hashes)]
        counts = new.sum(axis=0) + head.class_prior.numpy() * len(self.seen)
        head.class_prior.assign(counts / (len(new) + len(self.seen)))
        head.reset_calibration()
        self.seen = self.seen.adding(data.training.hashes, trained=True)

    def _run_epochs(
        self,
        training: EncodedDataset,
        validation: EncodedDataset,
        schedule: Schedule,
        settings: RunSettings,
    ) -> keras.callbacks.History:
        """Runs Keras's own `fit`, with `schedule` for whatever `settings` leave open."""
        strategy, first = self.distribute_strategy, settings.initial_epoch
        replicas = strategy.num_replicas_in_sync
        batch_size = settings.batch_size or batch_size_for(schedule, training.texts, replicas)
        most, stoppers = schedule.stopping(training.texts, len(validation.ids))
        last, stoppers = (settings.epochs, []) if settings.epochs else (first + most, stoppers)
        steps = math.ceil(training.texts / batch_size)
        with self._compiled_for(training, schedule, steps, max(last - first, 1)):
            run = training.digest(TextModel.get_config(self), batch_size, last)
            distribution.require_agreement(strategy, "data and options", run.encode())
            distribution.follow_chief(strategy, self.trainable_weights)
            distribution.separate_noise(strategy, self)

            callbacks = [*settings.callbacks, *stoppers]
            if self.optimizer.use_ema:
                callbacks.insert(0, keras.callbacks.SwapEMAWeights(swap_on_epoch=True))
            if settings.backup:
                callbacks.append(backup := Backup(settings.backup, run, stoppers))
                distribution.require_agreement(strategy, "backup", b"%d" % backup.epoch)
                first = max(first, backup.epoch)
            if settings.verbose:
                callbacks.append(Progress(bar=settings.verbose != 2))
            shuffler = Shuffler(self.options.seed, int(self.optimizer.iterations.numpy()))
            sizes = self._net.training_tokens, replicas
            return super().fit(
                training.batches(batch_size, *sizes, shuffler),
                validation_data=validation.batches(_VALIDATION_BATCH_SIZE * replicas, *sizes),
                epochs=last,
                initial_epoch=first,
                callbacks=[*callbacks, shuffler],
                shuffle=False,
                verbose=0,
            )

    @contextlib.contextmanager
    def _compiled_for(
        self, dataset: EncodedDataset, schedule: Schedule, steps_per_epoch: int, epochs: int
    ) -> Iterator[None]:
        """Compiles with the model's optimizer, or else with one of the schedule's."""
        optimizer = self.optimizer if self.compiled else None
        self._optimizer_is_temporary = optimizer is None and not schedule.optimizer_lasts
        with self.distribute_strategy.scope():
            optimizer = optimizer or schedule.optimizer(steps_per_epoch, epochs)
            self._compile(optimizer, dataset.is_soft, dataset.has_unlabelled)
            if not self.optimizer.built:
                self.optimizer.build(self.trainable_variables)
            if (
                not tf.distribute.has_strategy()
            ):  # Under one, metrics can only be updated in a step.
                # A step that makes the metrics' variables is traced twice, which takes seconds.
                even = tf.fill([1, len(self.classes)], 1 / len(self.classes))
                self.compute_metrics(None, tf.constant(dataset.targets[:1]), even, None)
        yield
        if self._optimizer_is_temporary:
            self._optimizer_is_temporary = False
            with self.distribute_strategy.scope():
                self._compile(None, is_weighted=dataset.has_unlabelled)

    def _calibrate(self, validation: Split, answers: Answers) -> None:
        """Calibrates the head and sets `held_out`, from distinct rows that were not trained on."""
        _, rows = np.unique(validation.hashes, return_index=True)
        rows = rows[~self.seen.trained_on(validation.hashes[rows]) & (validation.weights[rows] > 0)]
        self.held_out = None
        if not len(rows):
            return
        validation, answers = validation.take(rows), answers.take(rows)
        plain, is_read = answers.probabilities, answers.numbers >= 0
        calibrated = self._head().calibrate(plain, validation.targets, validation.weights)
        answers = self.task.answers(np.where(is_read[:, np.newaxis], calibrated, plain), is_read)
        self.held_out = evaluate_answers(answers, validation.truth, validation.weights)

    @contextlib.contextmanager
    def _undoing_on_failure(self) -> Iterator[None]:
        """Puts the model back as it is now, if the block raises or is interrupted."""
        state, was_compiled = dict(vars(self)), self.compiled
        learnt = {name: getattr(self, name) for name in self._learnt}
        optimizer: Any = self.optimizer if was_compiled else None
        is_used = optimizer is not None and optimizer.built
        variables = [*self.weights, *optimizer.variables] if is_used else self.weights
        values = [variable.numpy() for variable in variables]
        try:
            yield
        except BaseException:
            with self.distribute_strategy.scope():
                if vars(self).get("_net") is not state.get("_net"):
                    self.__dict__.clear()
                    self.__dict__.update(state)
                for variable, value in zip(variables, values, strict=True):
                    variable.assign(value)
                self.__dict__.update(learnt, _optimizer_is_temporary=False)
                if optimizer is not None and not is_used:
                    optimizer = type(optimizer).from_config(optimizer.get_config())
                if was_compiled or self.compiled:
                    self._compile(optimizer)
            raise
