"""How every model of this package is trained."""

import contextlib
import hashlib
import json
import math
import os
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import keras
import numpy as np
import tensorflow as tf

from keras_bam.data.classes import class_numbers, class_weights, find_classes
from keras_bam.data.inputs import Examples, Inputs, as_examples
from keras_bam.data.splits import hold_out
from keras_bam.models.predictor import TextPredictor
from keras_bam.results import Evaluation, Label, held_out_summary
from keras_bam.text.feed import Feed, encode, warn_of_cuts
from keras_bam.training import batching, distribution, schedule
from keras_bam.training.backup import Backup
from keras_bam.training.calibration import fit_sharpness, sharpen
from keras_bam.training.ledger import cast_votes
from keras_bam.training.plan import Shuffler
from keras_bam.training.progress import Progress

_VALIDATION_BATCH_SIZE = 256


class TextClassifier(TextPredictor, distribution.WorkerSteps):
    """A `TextPredictor` that can be trained.

    A subclass says how its tokenizer and network are made, in `_start` and `from_config`,
    and what they learn by counting, in `_count`.

    Args:
        seed: Seeds the split and the batches.
    """

    compiled: bool
    optimizer: Any
    _roles: Sequence[str] | None = None
    """What it must be trained on. With `None`, the first `fit` decides."""

    def __init__(self, seed: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._seed = seed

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
            y: Their labels: strings, numbers or booleans.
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
            initial_epoch: The epoch to count from.
            backup: A file to keep each epoch's state in. If the run is killed, the same
                call in a new process goes on from it.
        """
        schedule.check(batch_size, epochs, validation_split)
        roles = self.task.roles if self.classes else self._roles
        examples = as_examples(x, y, sample_weight, roles=roles)
        classes = self.classes or find_classes(examples.labels)
        weight_of_class = class_weights(class_weight, examples.labels, classes)
        training, validation = self._split(examples, classes, validation_split, validation_data)
        strategy = self.distribute_strategy

        def tell(message: str) -> None:
            if verbose:
                print(message, file=sys.stderr)

        with strategy.scope():
            if not self.classes:
                tell(f"Preparing {len(training):,} rows")
                self._start(training.inputs, classes)
            batch_size = batch_size or self._schedule.batch_size(len(training))
            most, stoppers = self._schedule.stopping(len(training), len(validation))
            epochs, stoppers = (epochs, []) if epochs else (initial_epoch + most, stoppers)
            self._ready_optimizer(math.ceil(len(training) / batch_size), epochs - initial_epoch)
        run = self._digest(training, weight_of_class, batch_size, epochs)
        distribution.require_agreement(strategy, "data and options", run.encode())
        distribution.follow_chief(strategy, self.trainable_weights)
        distribution.separate_noise(strategy, self)

        self._reset_verdict(examples)
        held_out_feed = self.task.feed(validation.inputs)
        tokens = encode(self.tokenizer, self.task.feed(training.inputs))
        held_out_tokens = encode(self.tokenizer, held_out_feed)
        warn_of_cuts(self.tokenizer, [len(row) for row in tokens + held_out_tokens])
        self._enter(training, tokens, trained=True)

        callbacks = [*(callbacks or ()), *stoppers]
        if self.optimizer.use_ema:
            callbacks.insert(0, keras.callbacks.SwapEMAWeights(swap_on_epoch=True))
        if backup:
            callbacks.append(kept := Backup(backup, run, stoppers))
            distribution.require_agreement(strategy, "backup", str(kept.epoch).encode())
            initial_epoch = max(initial_epoch, kept.epoch)
        if verbose:
            callbacks.append(Progress(bar=verbose != 2))
        shuffler = Shuffler(self._seed, int(self.optimizer.iterations.numpy()))
        history = super().fit(
            self._batches(training, tokens, batch_size, weight_of_class, shuffler),
            validation_data=self._batches(
                validation, held_out_tokens, _VALIDATION_BATCH_SIZE, weight_of_class
            ),
            epochs=epochs,
            initial_epoch=initial_epoch,
            callbacks=[*callbacks, shuffler],
            shuffle=False,
            verbose=0,
        )
        if self.optimizer.name == schedule.FOR_ONE_RUN:
            self.optimizer, self.train_function, self.compiled = None, None, False

        self._summarise(tokens, class_numbers(training.labels, classes))
        self.held_out = self._calibrate(validation, held_out_feed)
        tell(held_out_summary(self.held_out))
        if validation and validation_data is None and validation_split is None:
            # Counting needs no validation, so the rows set aside unasked need not be lost.
            self._enter(validation, held_out_tokens, trained=False)
        return history

    def compile(self, optimizer: Any = "adam", **kwargs: Any) -> None:
        """As in Keras, with the right loss by default. `fit` calls it if you have not."""
        defaults = {
            "loss": "sparse_categorical_crossentropy",
            "metrics": ["accuracy"],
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

    def _count(self, ids: list[np.ndarray], votes: np.ndarray) -> None:
        """Adds each text's `votes` to what the network knows by counting, if anything."""

    def _summarise(self, ids: list[np.ndarray], truth: np.ndarray) -> None:
        """Keeps what is worth knowing of the training texts, if anything."""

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
        parts = hold_out(examples.prints, truth, self._seed, share, learnt, examples.text_prints)
        return examples.take(parts[0]), examples.take(parts[1])

    def _ready_optimizer(self, steps_per_epoch: int, epochs: int) -> None:
        if not self.compiled or self.optimizer.name == schedule.FOR_ONE_RUN:
            self.compile(self._schedule.optimizer(steps_per_epoch, max(epochs, 1)))
        if not self.optimizer.built:
            self.optimizer.build(self.trainable_variables)

    def _digest(self, examples: Examples, weight_of_class: np.ndarray, *settings: Any) -> str:
        """Returns a hash of all that decides the course of a run."""
        plain = json.dumps([self.get_config(), examples.labels, settings], default=int).encode()
        arrays = (examples.prints, examples.weights, weight_of_class)
        return hashlib.sha256(plain + b"".join(map(np.ndarray.tobytes, arrays))).hexdigest()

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
        truth = class_numbers(examples.labels, self.classes)
        lengths = np.array(list(map(len, ids)))
        votes = cast_votes(truth, examples.weights, lengths, len(self.classes))
        ledger = self._ledger.with_rows(examples.prints, votes, trained)
        prints, rows = np.unique(examples.prints, return_index=True)
        self._count([ids[i] for i in rows], ledger.votes_of(prints) - self._ledger.votes_of(prints))
        self._ledger = ledger

    def _batches(
        self,
        examples: Examples,
        ids: list[np.ndarray],
        batch_size: int,
        weight_of_class: np.ndarray,
        shuffler: Shuffler | None = None,
    ) -> tf.data.Dataset | None:
        if not examples:
            return None
        truth = class_numbers(examples.labels, self.classes)
        weights = examples.weights * weight_of_class[truth]
        votes = self._ledger.votes_of(examples.prints)
        replicas = self.distribute_strategy.num_replicas_in_sync
        sizes = batch_size, self._wiring.training_tokens * replicas
        return batching.batches(ids, votes, truth, weights, *sizes, shuffler, replicas)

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
        sharpness = fit_sharpness(probabilities, truth, weights)
        self._wiring.verdict.sharpness.assign(sharpness)
        probabilities[answers.numbers >= 0] = sharpen(
            probabilities[answers.numbers >= 0], sharpness
        )
        return Evaluation.measure(answers, truth, weights)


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
