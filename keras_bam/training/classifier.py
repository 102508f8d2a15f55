"""How every model of this package is trained."""

import contextlib
import math
import os
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import keras
import numpy as np

from keras_bam.core.results import Evaluation, Label, held_out_summary
from keras_bam.data.classes import class_numbers, class_weights, find_classes
from keras_bam.data.examples import Examples, as_examples
from keras_bam.data.inputs import Inputs, as_inputs, take
from keras_bam.data.rows import Rows
from keras_bam.data.splits import fingerprints, hold_out, input_prints
from keras_bam.graph.features import Feed, encode, warn_of_cuts
from keras_bam.training import distribution, schedule
from keras_bam.training.backup import Backup
from keras_bam.training.calibration import fit_sharpness, sharpen
from keras_bam.training.dataset import Lesson
from keras_bam.training.ledger import cast_votes
from keras_bam.training.model import TextPredictor
from keras_bam.training.plan import Shuffler
from keras_bam.training.progress import PROGRESS_ONLY, Progress

_VALIDATION_BATCH_SIZE = 256
_LOSSES = ("sparse_categorical_crossentropy", "categorical_crossentropy")
"""For labels, and for probabilities."""


class TextClassifier(TextPredictor, distribution.WorkerSteps):
    """A `TextPredictor` that can be trained.

    A subclass says how its tokenizer and network are made, in `_start` and `_restore`,
    and what they learn by counting, in `_count`.
    """

    compiled: bool
    optimizer: Any
    _roles: Sequence[str] | None = None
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
        unlabelled: Any = None,
        initial_epoch: int = 0,
        backup: str | os.PathLike[str] | None = None,
    ) -> keras.callbacks.History:
        """Trains the model, and calibrates its probabilities on held-out rows.

        The first call learns the vocabulary and the classes. Later calls keep them, and
        go on from the weights as they are.

        Args:
            x: Texts: a list, an array, a pandas column or a `tf.data.Dataset`. A dataset
                may hold `(text, label)` or `(text, label, weight)`. BDPT also takes
                `{"text": texts, "aspect": terms}` or `{"text": replies, "parent": posts}`.
            y: Their labels: strings, numbers or booleans. Or a dict with each class's
                probabilities.
            batch_size: Texts in a step. By default it follows the number of rows.
            epochs: Run this many. By default, BAM stops when the held-out loss stops falling,
                and keeps the best epoch; BDPT's follow the number of rows.
            verbose: 0 for silence, 2 for no bar. Progress goes to standard error.
            callbacks: Keras callbacks.
            validation_split: The share to hold out, at random within each class and free
                of duplicates. By default it is a tenth, up to about 10,000 texts; and once
                those have been scored, their words are added to the evidence.
            validation_data: `(texts, labels)`, `(texts, labels, weights)` or a dataset,
                to use in place of that split.
            class_weight: Weights in the loss, keyed by label. By default, rare classes
                weigh a little more.
            sample_weight: The weight of each text.
            unlabelled: More texts, for BAM's words, vectors, topics and evidence. Or, to teach
                BDPT to find aspects, more rows, where a blank aspect says that a text has
                none. By default, those that `keras_bam.read` set aside.
            initial_epoch: The epoch to count from.
            backup: A file to keep each epoch's state in. If the run is killed, the same
                call in a new process goes on from it.
        """
        schedule.check(batch_size, epochs, validation_split)
        roles = self.task.roles if self.classes else self._roles
        examples = as_examples(x, y, sample_weight, roles=roles)
        classes = self.classes or find_classes([*examples.probabilities] or examples.labels)
        weight_of_class = class_weights(class_weight, examples.labels, classes)
        training, validation = self._split(examples, classes, validation_split, validation_data)
        inputs = self._with_unlabelled(x, unlabelled, training, validation)
        if is_first := not self.classes:
            more = len(inputs["text"]) - len(training)
            note = f", and {more:,} with no label" * bool(more)
            _tell(verbose, f"Preparing {len(training):,} rows{note}")
            with self.distribute_strategy.scope():
                self._start(inputs, classes)

        held_out_feed = self.task.feed(validation.inputs)
        tokens, held_out_tokens = map(self._encode, (self.task.feed(inputs), held_out_feed))
        warn_of_cuts(self.tokenizer, [len(row) for row in tokens + held_out_tokens])
        is_soft = bool(training.probabilities)
        lesson, check = (
            Lesson(part, ids, classes, weight_of_class, is_soft, self.task.finds_aspects)
            for part, ids in ((training, tokens), (validation, held_out_tokens))
        )
        batch_size = batch_size or self._schedule.batch_size(lesson.texts)
        most, stoppers = self._schedule.stopping(lesson.texts, len(validation))
        epochs, stoppers = (epochs, []) if epochs else (initial_epoch + most, stoppers)
        self._ready_optimizer(math.ceil(lesson.texts / batch_size), epochs - initial_epoch, is_soft)
        run = lesson.digest(self.get_config(), batch_size, epochs)
        self._align_workers(run)

        self._reset_verdict(examples)
        self._enter(training, tokens[: len(training)], trained=True)
        callbacks = [*(callbacks or ()), *stoppers]
        if backup:
            callbacks.append(kept := Backup(backup, run, stoppers))
            distribution.require_agreement(self.distribute_strategy, "backup", b"%d" % kept.epoch)
            initial_epoch = max(initial_epoch, kept.epoch)
        if verbose:
            callbacks.append(Progress(bar=verbose != 2))
        history = self._run(lesson, check, batch_size, range(initial_epoch, epochs), callbacks)

        if is_first and more:
            self._count_guesses(inputs["text"][-more:], tokens[-more:], len(training))
        self._summarise(tokens, class_numbers(training.labels, classes))
        self.held_out = self._calibrate(validation, held_out_feed)
        _tell(verbose not in (0, PROGRESS_ONLY), held_out_summary(self.held_out))
        if validation and validation_data is None and validation_split is None:
            # Counting needs no validation, so the rows set aside unasked need not be lost.
            self._enter(validation, held_out_tokens, trained=False)
        return history

    def compile(self, optimizer: Any = "adam", **kwargs: Any) -> None:
        """As in Keras, with the right loss by default. `fit` calls it if you have not."""
        defaults = {
            "loss": _LOSSES[0],
            # Rows that only teach the tagger weigh nothing, and have no right answer.
            "weighted_metrics" if self.task.finds_aspects else "metrics": ["accuracy"],
            "jit_compile": False,  # XLA would compile the step anew for each batch's length.
        }
        super().compile(optimizer, **defaults | kwargs)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Restores the optimizer, which Keras leaves to a model with its own `compile`."""
        self.compile(**keras.saving.deserialize_keras_object(config))
        self.optimizer.build(self.trainable_variables)

    @property
    def _schedule(self) -> schedule.Schedule:
        raise NotImplementedError

    def _start(self, inputs: Inputs, classes: list[Label]) -> None:
        """Makes a tokenizer and an untrained network for `inputs`, and calls `_attach`."""
        raise NotImplementedError

    def _learns_from_unlabelled(self, roles: Sequence[str]) -> bool:
        """Says whether rows with no label are of use to a model that reads these roles."""
        return True

    def _encode(self, feed: Feed) -> list[np.ndarray]:
        """Returns each row's tokens, as the network is trained on them."""
        return encode(self.tokenizer, feed)

    def _count(self, ids: list[np.ndarray], votes: np.ndarray) -> None:
        """Adds each text's `votes` to what the network knows by counting, if anything."""

    def _count_guesses(self, texts: list[str], ids: list[np.ndarray], labelled: int) -> None:
        """Counts unlabelled texts by the model's own answers, if it counts anything."""

    def _summarise(self, ids: list[np.ndarray], truth: np.ndarray) -> None:
        """Keeps what is worth knowing of the training texts, if anything.

        Those past the end of `truth` have no label.
        """

    def _split(
        self, examples: Examples, classes: list[Label], share: float | None, given: Any
    ) -> tuple[Examples, Examples]:
        truth = class_numbers(examples.labels, classes)
        if given is not None:
            parts = given if isinstance(given, tuple | list) else [given]
            validation = as_examples(*parts, roles=list(examples.inputs))
            class_numbers(validation.labels, classes)
            return examples, validation
        learnt = self._ledger.trained_on(examples.prints) if self.classes else None
        parts = hold_out(
            examples.prints, truth, self.options.seed, share, learnt, examples.text_prints
        )
        return examples.take(parts[0]), examples.take(parts[1])

    def _with_unlabelled(
        self, x: Any, unlabelled: Any, training: Examples, validation: Examples
    ) -> Inputs:
        """Returns the training rows, and then each other unlabelled one that is not held out."""
        roles = list(training.inputs)
        if not self._learns_from_unlabelled(roles):
            if unlabelled is not None:
                raise ValueError("This BDPT learns nothing from unlabelled texts. A BAM does.")
            return training.inputs
        if unlabelled is None and isinstance(x, Rows) and x.unlabelled:
            unlabelled = {role: x.unlabelled[role] for role in roles}
        if unlabelled is None:
            return training.inputs
        more = as_inputs(unlabelled, roles, blank_aspects=True)
        prints, rows = np.unique(input_prints(more), return_index=True)
        is_held_out = np.isin(fingerprints(more["text"])[rows], validation.text_prints)
        more = take(more, np.sort(rows[~is_held_out & ~np.isin(prints, training.prints)]))
        return {role: training.inputs[role] + more[role] for role in roles}

    def _ready_optimizer(self, steps_per_epoch: int, epochs: int, is_soft: bool) -> None:
        with self.distribute_strategy.scope():
            if not self.compiled or self.optimizer.name == schedule.FOR_ONE_RUN:
                optimizer = self._schedule.optimizer(steps_per_epoch, max(epochs, 1))
                self.compile(optimizer, loss=_LOSSES[is_soft])
            elif self.loss == _LOSSES[not is_soft]:
                self.compile(self.optimizer, loss=_LOSSES[is_soft])
            if not self.optimizer.built:
                self.optimizer.build(self.trainable_variables)

    def _align_workers(self, run: str) -> None:
        strategy = self.distribute_strategy
        distribution.require_agreement(strategy, "data and options", run.encode())
        distribution.follow_chief(strategy, self.trainable_weights)
        distribution.separate_noise(strategy, self)

    def _run(
        self, lesson: Lesson, check: Lesson, batch_size: int, epochs: range, callbacks: list[Any]
    ) -> keras.callbacks.History:
        """Runs Keras's own `fit`."""
        if self.optimizer.use_ema:
            callbacks = [keras.callbacks.SwapEMAWeights(swap_on_epoch=True), *callbacks]
        shuffler = Shuffler(self.options.seed, int(self.optimizer.iterations.numpy()))
        shared = self._ledger, self._wiring.training_tokens, self.distribute_strategy
        history = super().fit(
            lesson.batches(*shared, batch_size, shuffler),
            validation_data=check.batches(*shared, _VALIDATION_BATCH_SIZE),
            epochs=epochs.stop,
            initial_epoch=epochs.start,
            callbacks=[*callbacks, shuffler],
            shuffle=False,
            verbose=0,
        )
        if self.optimizer.name == schedule.FOR_ONE_RUN:
            self.optimizer, self.train_function, self.compiled = None, None, False
        return history

    def _reset_verdict(self, examples: Examples) -> None:
        """Undoes the calibration, and takes the new rows into the classes' shares."""
        verdict = self._wiring.verdict
        verdict.sharpness.assign(1.0)
        new = class_numbers(examples.labels, self.classes)[~self._ledger.counted(examples.prints)]
        rows = np.bincount(new, minlength=len(self.classes))
        rows = rows + verdict.shares.numpy() * len(self._ledger.prints)
        verdict.shares.assign(rows / rows.sum())

    def _enter(self, examples: Examples, ids: list[np.ndarray], trained: bool) -> None:
        """Enters the texts in the ledger, and counts what that changes."""
        lengths = np.array(list(map(len, ids)))
        votes = cast_votes(examples.targets(self.classes), examples.weights, lengths)
        ledger = self._ledger.with_rows(examples.prints, votes, trained)
        prints, rows = np.unique(examples.prints, return_index=True)
        self._count([ids[i] for i in rows], ledger.votes_of(prints) - self._ledger.votes_of(prints))
        self._ledger = ledger

    def _calibrate(self, validation: Examples, feed: Feed) -> Evaluation | None:
        """Sets the temperature from the distinct texts not trained on, and scores those."""
        _, rows = np.unique(validation.prints, return_index=True)
        usable = ~self._ledger.trained_on(validation.prints) & (validation.weights > 0)
        rows = rows[usable[rows]]
        if not len(rows):
            return None
        answers = self.scorer(feed, self._ledger.votes_of(validation.prints)).take(rows)
        probabilities, weights = answers.probabilities, validation.weights[rows]
        truth = class_numbers(validation.labels, self.classes)[rows]
        sharpness = fit_sharpness(probabilities, validation.targets(self.classes)[rows], weights)
        self._wiring.verdict.sharpness.assign(sharpness)
        probabilities[answers.numbers >= 0] = sharpen(
            probabilities[answers.numbers >= 0], sharpness
        )
        return Evaluation.measure(answers, truth, weights)


def _tell(verbose: int | str, message: str) -> None:
    if verbose:
        print(message, file=sys.stderr)


@contextlib.contextmanager
def seeding_layers(seed: int) -> Iterator[None]:
    """Seeds the layers made inside, and leaves the program's own random numbers alone."""
    # Keras draws the seed of an unseeded initializer or dropout from `random`.
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)
