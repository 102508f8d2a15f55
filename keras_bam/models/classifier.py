"""What every model of this package does: fit, predict, classify, evaluate and save."""

import dataclasses
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import keras
import numpy as np
import tensorflow as tf

from keras_bam.data.classes import class_numbers, class_weights, find_classes
from keras_bam.data.inputs import Examples, as_examples, as_texts
from keras_bam.data.splits import hold_out
from keras_bam.models import saving
from keras_bam.models.scorer import Scorer
from keras_bam.networks.protocol import Network
from keras_bam.results import Answers, Evaluation, Label, Prediction, held_out_summary
from keras_bam.text.tokenizer import Tokenizer
from keras_bam.training import batching, schedule
from keras_bam.training.calibration import fit_sharpness
from keras_bam.training.ledger import Ledger, cast_votes
from keras_bam.training.progress import Progress

_VALIDATION_BATCH_SIZE = 256


class TextClassifier(keras.Model):
    """A Keras model over raw strings and the user's own labels.

    A subclass says how its tokenizer and network are made, in `_start` and `from_config`,
    and what they learn by counting, in `_count`.

    Args:
        learning_rate: Adam's rate, unless the model is compiled with another optimizer.
        seed: Seeds the split and the batches.

    Attributes:
        roles: What it reads of each row.
        network: The functional model from padded ids to probabilities.
        held_out: How the last `fit` did on its held-out rows, if there were any.
    """

    roles: Sequence[str] = ("text",)
    _ledger: Ledger

    def __init__(self, learning_rate: float, seed: int, **kwargs: Any) -> None:
        if keras.backend.backend() != "tensorflow":
            raise RuntimeError(
                f"Keras is running on {keras.backend.backend()}, and this model's tokenizer needs "
                "TensorFlow. Set KERAS_BACKEND=tensorflow before Keras is imported."
            )
        super().__init__(**kwargs)
        self._learning_rate = learning_rate
        self._seed = seed
        self._classes: Sequence[Label] = ()
        self.held_out: Evaluation | None = None

    @property
    def classes(self) -> list[Label]:
        """The labels, sorted: the columns of `predict`. Empty before the first `fit`."""
        return list(self._classes)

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
    ) -> keras.callbacks.History:
        """Trains the model, and calibrates its probabilities on held-out rows.

        The first call learns the vocabulary and the classes. Later calls keep them, and
        go on from the weights as they are.

        Args:
            x: Texts: a list, an array, a pandas column or a `tf.data.Dataset`. A dataset
                may hold `(text, label)` or `(text, label, weight)`.
            y: Their labels: strings, numbers or booleans.
            batch_size: Texts in a step. By default it follows the number of rows.
            epochs: Run this many. By default, stop when the held-out loss stops falling,
                and keep the best epoch.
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
        """
        schedule.check(batch_size, epochs, validation_split)
        examples = as_examples(x, y, sample_weight)
        classes = self.classes or find_classes(examples.labels)
        weight_of_class = class_weights(class_weight, examples.labels, classes)
        training, validation = self._split(examples, classes, validation_split, validation_data)
        batch_size = batch_size or schedule.batch_size(len(training))

        def tell(message: str) -> None:
            if verbose:
                print(message, file=sys.stderr)

        with self.distribute_strategy.scope():
            if not self._classes:
                tell(f"Learning the words of {len(training):,} texts")
                self._start(training.texts, classes)
            if not self.compiled:
                self.compile(schedule.optimizer(self._learning_rate, len(training), batch_size))
        self._reset_verdict(examples)
        self._enter(training, trained=True)

        callbacks = [*(callbacks or ())]
        if self.optimizer.use_ema:
            callbacks.insert(0, keras.callbacks.SwapEMAWeights(swap_on_epoch=True))
        if epochs is None:
            most, stoppers = schedule.stopping(len(validation))
            epochs, callbacks = initial_epoch + most, callbacks + stoppers
        if verbose:
            callbacks.append(Progress(bar=verbose != 2))
        rng = np.random.default_rng([self._seed, int(self.optimizer.iterations.numpy())])
        history = super().fit(
            self._batches(training, batch_size, weight_of_class, rng),
            validation_data=self._batches(validation, _VALIDATION_BATCH_SIZE, weight_of_class),
            epochs=epochs,
            initial_epoch=initial_epoch,
            callbacks=callbacks,
            shuffle=False,
            verbose=0,
        )

        self.held_out = self._calibrate(validation)
        tell(held_out_summary(self.held_out))
        if validation and validation_data is None and validation_split is None:
            # Counting needs no validation, so the rows set aside unasked need not be lost.
            self._enter(validation, trained=False)
        return history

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
        return Answers(self.classes, *self._scorer(as_texts(texts)))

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

        With `skip_learnt`, the rows that the model was trained on are not scored, and those
        that it only counted are scored as if it had not.

        Returns:
            An `Evaluation`; or, with `return_dict`, its figures as a dict.
        """
        if batching.is_batches(x):  # Keras's `fit` validates through this method.
            return super().evaluate(x, verbose=verbose, return_dict=return_dict, **kwargs)
        if kwargs:
            raise TypeError(f"`evaluate` takes no argument {next(iter(kwargs))!r}.")
        self._require_fitted()
        examples = as_examples(x, y, sample_weight)
        evaluation = self._measure_unlearnt(examples) if skip_learnt else self._measure(examples)
        return evaluation.as_dict() if return_dict else evaluation

    def save(self, filepath: str | os.PathLike[str], overwrite: bool = True) -> None:
        """Writes the whole model to one `.keras` file, atomically."""
        self._require_fitted()
        if not overwrite and os.path.exists(filepath):
            raise FileExistsError(f"{filepath} exists. Choose another name, or overwrite it.")
        saving.save(self, filepath)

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

    def build(self, input_shape: Any = None) -> None:
        """Does nothing: the network's shape comes from the texts, in the first `fit`."""
        self._require_fitted()

    def call(self, inputs: Any, training: bool = False) -> tf.Tensor:
        """Maps a tensor of strings, or one of `fit`'s batches, to probabilities."""
        if isinstance(inputs, Mapping):
            return self._wiring(**inputs, training=training)
        return self._scorer.graph(tf.reshape(inputs, [-1]))[0]

    def get_config(self) -> dict[str, Any]:
        """Returns all that is needed to make the model again, but its weights."""
        config = {"format_version": saving.FORMAT_VERSION, "name": self.name}
        return config | {"classes": self.classes, "held_out": self.held_out and vars(self.held_out)}

    def save_own_variables(self, store: Any) -> None:
        """Saves the ledger, which grows with each `fit`, and so cannot be a weight."""
        for name, array in vars(self._ledger).items():
            store[name] = array

    def load_own_variables(self, store: Any) -> None:
        """Reverses `save_own_variables`."""
        self._ledger = Ledger(**{name: store[name][...] for name in vars(self._ledger)})

    def _start(self, texts: list[str], classes: list[Label]) -> None:
        """Makes a tokenizer and an untrained network for `texts`, and calls `_attach`."""
        raise NotImplementedError

    def _count(self, ids: list[np.ndarray], votes: np.ndarray) -> None:
        """Adds each text's `votes` to what the network knows by counting."""
        raise NotImplementedError

    def _attach(self, tokenizer: Tokenizer, wiring: Network, classes: list[Label]) -> None:
        self.tokenizer = tokenizer
        self.network = wiring.predictor
        self._wiring = wiring
        self._scorer = Scorer(tokenizer, wiring)
        self._ledger = Ledger.empty(len(classes))
        self._classes = tuple(classes)
        self.build()

    def _require_fitted(self) -> None:
        if not self._classes:
            raise RuntimeError(
                "This model is not fitted yet. Call `fit(texts, labels)` first, "
                "or open a trained model with `keras_bam.load(path)`."
            )

    def _split(
        self, examples: Examples, classes: list[Label], share: float | None, given: Any
    ) -> tuple[Examples, Examples]:
        truth = class_numbers(examples.labels, classes)
        if given is not None:
            validation = as_examples(*given if isinstance(given, tuple | list) else [given])
            class_numbers(validation.labels, classes)
            return examples, validation
        learnt = self._ledger.trained_on(examples.prints) if self._classes else None
        kept, held_out = hold_out(examples.prints, truth, self._seed, share, learnt)
        return examples.take(kept), examples.take(held_out)

    def _reset_verdict(self, examples: Examples) -> None:
        """Undoes the calibration, and takes the new rows into the classes' shares."""
        verdict = self._wiring.verdict
        verdict.sharpness.assign(1.0)
        new = class_numbers(examples.labels, self._classes)[~self._ledger.counted(examples.prints)]
        rows = np.bincount(new, minlength=len(self._classes))
        rows = rows + verdict.shares.numpy() * len(self._ledger.prints)
        verdict.shares.assign(rows / rows.sum())

    def _enter(self, examples: Examples, trained: bool) -> None:
        """Enters the texts in the ledger, and counts what that changes."""
        ids = self.tokenizer.encode(examples.texts)
        truth = class_numbers(examples.labels, self._classes)
        lengths = np.array(list(map(len, ids)))
        votes = cast_votes(truth, examples.weights, lengths, len(self._classes))
        ledger = self._ledger.with_rows(examples.prints, votes, trained)
        prints, rows = np.unique(examples.prints, return_index=True)
        self._count([ids[i] for i in rows], ledger.votes_of(prints) - self._ledger.votes_of(prints))
        self._ledger = ledger

    def _batches(
        self,
        examples: Examples,
        batch_size: int,
        weight_of_class: np.ndarray,
        rng: np.random.Generator | None = None,
    ) -> tf.data.Dataset | None:
        if not examples:
            return None
        ids = self.tokenizer.encode(examples.texts)
        truth = class_numbers(examples.labels, self._classes)
        weights = examples.weights * weight_of_class[truth]
        votes = self._ledger.votes_of(examples.prints)
        return batching.batches(ids, votes, truth, weights, batch_size, rng)

    def _calibrate(self, validation: Examples) -> Evaluation | None:
        """Sets the temperature from the distinct texts not trained on, and scores those."""
        _, rows = np.unique(validation.prints, return_index=True)
        usable = ~self._ledger.trained_on(validation.prints) & (validation.weights > 0)
        examples = validation.take(rows[usable[rows]])
        if not examples:
            return None
        truth = class_numbers(examples.labels, self._classes)
        votes = self._ledger.votes_of(examples.prints)
        probabilities, _ = self._scorer(examples.texts, votes)
        self._wiring.verdict.sharpness.assign(fit_sharpness(probabilities, truth, examples.weights))
        return self._measure(examples, votes)

    def _measure_unlearnt(self, examples: Examples) -> Evaluation:
        unlearnt = examples.take(np.flatnonzero(~self._ledger.trained_on(examples.prints)))
        if not unlearnt.weights.any():
            raise ValueError(
                f"The model was trained on all {len(examples):,} of these rows, so they cannot "
                "test it. Use other rows, or score them all the same with --all-rows."
            )
        evaluation = self._measure(unlearnt, self._ledger.votes_of(unlearnt.prints))
        return dataclasses.replace(evaluation, skipped=len(examples) - len(unlearnt))

    def _measure(self, examples: Examples, own_votes: np.ndarray | None = None) -> Evaluation:
        truth = class_numbers(examples.labels, self._classes)
        answers = Answers(self.classes, *self._scorer(examples.texts, own_votes))
        return Evaluation.measure(answers, truth, examples.weights)
