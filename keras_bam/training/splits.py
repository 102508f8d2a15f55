"""Checks what `fit` is given, and splits it into training, validation and unlabelled rows."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from keras_bam.core.aspects import Opinions
from keras_bam.core.hashing import hash_groups
from keras_bam.core.results import Label
from keras_bam.core.seen import SeenExamples
from keras_bam.core.task import Inputs, Task
from keras_bam.data.classes import label_table, rarest_labels
from keras_bam.data.examples import Examples, as_examples
from keras_bam.data.inputs import as_inputs, take
from keras_bam.data.splits import hold_out


@dataclasses.dataclass(frozen=True)
class Split:
    """Labelled rows, as arrays.

    Attributes:
        inputs: What the model reads of each.
        truth: For each class, whether it has that label.
        targets: Its probability of each class, which for a label is 1 or 0.
        weights: Its sample weight.
        hashes: Its hash, which its duplicates share.
        groups: A hash of its text alone, which near-duplicates share too.
        sources: The same, unless the caller says where each text comes from.
    """

    inputs: Inputs
    truth: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    hashes: np.ndarray
    groups: np.ndarray
    sources: np.ndarray

    @classmethod
    def from_examples(
        cls, examples: Examples, classes: Sequence[Label], seen: SeenExamples
    ) -> Self:
        """Numbers the labels, and hashes the rows."""
        groups, truth = hash_groups(examples.inputs["text"]), label_table(examples.labels, classes)
        return cls(
            examples.inputs,
            truth,
            examples.probability_table(classes)
            if examples.probabilities
            else truth.astype(np.float32),
            examples.weights,
            seen.hash(examples.inputs),
            groups,
            groups if examples.sources is None else examples.sources,
        )

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: np.ndarray) -> Self:
        """Returns the rows at these indices."""
        arrays = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return dataclasses.replace(self, inputs=take(self.inputs, rows), **arrays)


@dataclasses.dataclass(frozen=True)
class TrainingData:
    """All the rows of one `fit`.

    Attributes:
        classes: The model's labels.
        multi_label: Whether a text can have several of them, or none.
        class_weights: Each class's weight in the loss.
        labelled: The rows that were given to train on, before any were held out.
        training: Those to take gradients on.
        validation: Those to stop and calibrate on.
        unlabelled: More rows, none of which stands in the other two.
        is_soft: Whether probabilities were given in the place of labels.
        is_default_split: Whether the validation rows were held out without being asked for.
        opinions: The words that judge each aspect, where those were given.
    """

    classes: list[Label]
    multi_label: bool
    class_weights: np.ndarray
    labelled: Split
    training: Split
    validation: Split
    unlabelled: Inputs
    is_soft: bool
    is_default_split: bool
    opinions: Opinions

    @property
    def training_inputs(self) -> Inputs:
        """The training rows, and then the unlabelled ones."""
        return {name: rows + self.unlabelled[name] for name, rows in self.training.inputs.items()}

    @property
    def label_log_odds(self) -> np.ndarray:
        """The log-odds of each of several labels in the training rows, where its logit starts."""
        positives = self.training.targets.sum(axis=0)
        return np.log((positives + 1) / (len(self.training) - positives + 1))

    def loss_weights(self, split: Split) -> np.ndarray:
        """Returns each row's sample weight, times the weight of its class."""
        return split.weights * self.class_weights[split.truth.argmax(axis=1)]


def split_rows(
    rows: Split,
    task: Task,
    seen: SeenExamples,
    seed: int,
    share: float | None,
    given: Any,
) -> tuple[Split, Split]:
    """Returns the training rows and the validation rows, which are `given` or held out."""
    if given is not None:
        parts = given if isinstance(given, tuple | list) else [given]
        validation = as_examples(
            *parts, fields=task.fields, classes=task.classes, multi_label=task.multi_label
        )
        return rows, Split.from_examples(validation, task.classes, seen)
    is_trained = seen.trained_on(rows.hashes)
    kept, held = hold_out(
        rows.hashes, rarest_labels(rows.truth), seed, share, is_trained, rows.groups
    )
    return rows.take(kept), rows.take(held)


def new_unlabelled(given: Any, training: Split, validation: Split, seen: SeenExamples) -> Inputs:
    """Returns each unlabelled row once, unless it is a training row or its text is held out."""
    fields: Sequence[str] = list(training.inputs)
    if given is None:
        return {field: [] for field in fields}
    inputs = as_inputs(given, fields, blank_aspects=True)
    hashes, rows = np.unique(seen.hash(inputs), return_index=True)
    is_held_out = np.isin(hash_groups(inputs["text"])[rows], validation.groups)
    return take(inputs, np.sort(rows[~is_held_out & ~np.isin(hashes, training.hashes)]))
