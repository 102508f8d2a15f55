"""How a BAM is trained: the first time, and when it is updated."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from keras_bam.bam import counting, growth
from keras_bam.bam.base import KerasBam
from keras_bam.bam.counts import PseudoLabels, count_new_rows, own_counts
from keras_bam.bam.schedule import FromScratch
from keras_bam.bam.topic_words import summarise_topics
from keras_bam.bam.updating import averaging_with_present, learn_corrections
from keras_bam.core.options import BamOptions
from keras_bam.runtime.batches import run_batches
from keras_bam.runtime.counts import length_weights
from keras_bam.text.credits import with_credits
from keras_bam.text.tokenizer import Tokenizer, Tokens
from keras_bam.text.vocabulary import Vocabulary
from keras_bam.training.classifier import TextClassifier
from keras_bam.training.dataset import EncodedDataset
from keras_bam.training.schedule import RunSettings
from keras_bam.training.splits import Split, TrainingData

_TEXTS_SUMMARISED = 50_000
_SMALL_SHARE = 0.5
"""A `fit` whose rows are less than this share of all that the model has seen is a small update."""


def build_bam(preset: str = "default", **options: Any) -> "BAM":
    """Returns a BAM to train. By default it starts from the ready-made model.

    Args:
        preset: `"default"`, or `"paper"` for the model as its paper describes it.
        **options: These override the preset: `pretrained`, `words`, `max_words`, `vectors`,
            `embedding_size`, `topics`, `topic_size`, `topic_model`, `evidence`, `context_size`,
            `gated_blocks`, `dropout`, `prior_size`, `hidden_size`, `learning_rate` and `seed`.
            `keras_bam.core.options.BamOptions` explains each.
    """
    return BAM(BamOptions.from_preset(preset, **options))


@keras.saving.register_keras_serializable("keras_bam")
class BAM(KerasBam, TextClassifier):
    """The bi-level attention model, from raw text to the user's labels. See `build_bam`.

    Args:
        options: What to build.
        name: As in Keras.
        start: A vocabulary and its word vectors, for the first `fit` to use in place of its own.
    """

    _input_fields = ("text",)
    _learnt = (*KerasBam._learnt, "_start")

    def __init__(
        self,
        options: BamOptions,
        name: str | None = None,
        start: tuple[Vocabulary, np.ndarray] | None = None,
    ) -> None:
        super().__init__(options, name)
        self._start = start

    def _takes_unlabelled(self, fields: Sequence[str]) -> bool:
        return True

    def _train(self, data: TrainingData, settings: RunSettings) -> keras.callbacks.History:
        ids = self._prepare_update(data) if self.classes else self._initialize(data)
        training, labelled = data.training, ids[: len(data.training)]
        held_out = self.encode(data.validation.inputs)
        share = self._share_of(data.labelled)

        with averaging_with_present(self._net.head.calibration, share):
            counts = self._count(training, labelled)
            self._update_prior_and_seen(data)
            held_out_counts = self._own_counts(data.validation, held_out)
            held_out_counts *= self.seen.has(data.validation.hashes)[:, np.newaxis]
            datasets = (
                self._dataset(data, training, labelled, counts),
                self._dataset(data, data.validation, held_out, held_out_counts),
            )
            with averaging_with_present(self.trainable_weights, share):
                schedule = FromScratch(self.options.learning_rate)
                history = self._run_epochs(*datasets, schedule, settings)
            self._add_pseudo_labels(data, ids[len(training) :])
            answers = self._answer_without(Tokens.from_rows(held_out), held_out_counts)
            self._calibrate(data.validation, answers)

        if data.is_default_split and not data.is_soft:
            # Add the validation rows to the word counts too. Only rows of weight 1 are added,
            # because `answer_unseen` must subtract them without knowing their weights.
            rows = np.flatnonzero(data.validation.weights == 1)
            self._count(data.validation.take(rows), [held_out[row] for row in rows])
            self.seen = self.seen.adding(data.validation.hashes[rows], trained=False)
        if share >= _SMALL_SHARE:
            self._summarise_topics(ids, training.truth)
        elif not data.is_soft:
            learn_corrections(self._net, self._engine, self.task, training, labelled)
        return history

    def _initialize(self, data: TrainingData) -> list[np.ndarray]:
        """Makes the tokenizer and the network, and returns the ids of `data.training_inputs`."""
        # jieba and scikit-learn take a second to import, and only serve here.
        from keras_bam.bam.initialization import InitialWeights, find_vocabulary
        from keras_bam.bam.transfer import ready_made, start_head

        texts, training = data.training_inputs["text"], data.training
        vocabulary, vectors = self._start or (find_vocabulary(data, self.options), None)
        if ready := ready_made() if self.options.pretrained else None:
            vocabulary = with_credits(ready.vocabulary.extended(vocabulary), texts, vocabulary)
        tokenizer = Tokenizer(vocabulary)
        ids = tokenizer.encode(texts)
        initial = InitialWeights.learn(ids, vocabulary, data, self.options, vectors)
        base = (ready.options, ready._net.sizes) if ready else None
        self._assemble(tokenizer, initial.sizes, data.classes, base)
        with self.distribute_strategy.scope():
            initial.assign_to(self._net)
        if data.multi_label:
            self._net.classifier.bias.assign(data.label_log_odds)

        labelled = Tokens.from_rows(ids[: len(training)])
        self._count_scale = float(np.mean(training.weights * length_weights(labelled.lengths)))
        if ready and self._net.pretrained:
            growth.copy_layers(ready._net, self._net.pretrained, ready.vocabulary, vocabulary)
            weights = data.loss_weights(training)
            start_head(self._net, self._engine, labelled.rows(), training.targets, weights)
        return ids

    def _prepare_update(self, data: TrainingData) -> list[np.ndarray]:
        """Takes out the counts that the new rows replace, and adds the new words.

        Returns:
            The ids of `data.training_inputs`.
        """
        from keras_bam.bam.initialization import find_vocabulary

        rows, pseudo = data.labelled, self._pseudo_labels
        given = np.concatenate([rows.hashes, self.seen.hash(data.unlabelled)])
        has_all = np.isin(self.seen.hashes, rows.hashes).all() and not self.seen.forgotten
        if has_all and np.isin(pseudo.hashes, given).all():
            # Everything can be counted anew, which also replaces any label that was corrected.
            counting.clear(self._net.evidence)
            self.seen = dataclasses.replace(self.seen, hashes=self.seen.hashes[:0])
            self._pseudo_labels = PseudoLabels()
        elif len((found := np.intersect1d(rows.hashes, pseudo.hashes, return_indices=True))[0]):
            tokens = Tokens.from_rows(self.encode(rows.take(found[1]).inputs))
            probabilities = run_batches(self._engine, "predict", tokens)["probabilities"]
            self._pseudo_labels = pseudo.removing(
                self._net.evidence, found[0], tokens, probabilities
            )

        texts, known = data.training_inputs["text"], self.vocabulary
        vocabulary = with_credits(known.extended(find_vocabulary(data, self.options)), texts, known)
        if vocabulary != known:
            self._grow(vocabulary)
        return self.tokenizer.encode(texts)

    def _grow(self, vocabulary: Vocabulary) -> None:
        """Moves the weights and the optimizer's state to a network with more tokens."""
        old, known, classes = self._net, self.vocabulary, self.classes
        optimizer = self.optimizer if self.compiled else None
        self._drop_layers()
        base = (old.pretrained.options, old.pretrained.sizes) if old.pretrained else None
        self._assemble(
            Tokenizer(vocabulary), growth.grown_sizes(old.sizes, vocabulary), classes, base
        )
        growth.copy_layers(old, self._net, known, vocabulary)
        if optimizer and optimizer.built:
            with self.distribute_strategy.scope():
                self._compile(type(optimizer).from_config(optimizer.get_config()))
                self.optimizer.build(self.trainable_variables)
            growth.copy_padded(optimizer.variables, self.optimizer.variables)

    def _dataset(
        self, data: TrainingData, rows: Split, ids: list[np.ndarray], counts: np.ndarray
    ) -> EncodedDataset:
        """Runs the frozen ready-made model once here, so that no epoch has to run it."""
        features = {"own_counts": counts}
        if self._net.pretrained:
            outputs = run_batches(self._engine, "pretrained", Tokens.from_rows(ids))
            features["pretrained"] = outputs["features"].astype(np.float16)
        return EncodedDataset.from_split(data, rows, ids, **features)

    def _share_of(self, rows: Split) -> float:
        """Returns the share that `rows` have among all rows that the model will have seen."""
        if not self._net.evidence:  # With no counts, only the weights can learn the new rows.
            return 1
        distinct = np.unique(rows.hashes)
        return len(distinct) / (len(self.seen) + np.count_nonzero(~self.seen.has(distinct)))

    def _own_counts(self, rows: Split, ids: list[np.ndarray]) -> np.ndarray:
        tokens, multi_label = Tokens.from_rows(ids), self.task.multi_label
        return own_counts(rows, tokens, self.seen, self._count_scale, multi_label)

    def _count(self, rows: Split, ids: list[np.ndarray]) -> np.ndarray:
        """Counts the rows that are not counted yet, and returns what each row adds."""
        weights = self._own_counts(rows, ids)
        count_new_rows(self._net.evidence, rows.hashes, ids, weights, self.seen)
        return weights

    def _add_pseudo_labels(self, data: TrainingData, ids: list[np.ndarray]) -> None:
        """Counts the unlabelled texts, which have these ids, by the model's own answers."""
        hashes, pseudo = self.seen.hash(data.unlabelled), self._pseudo_labels
        rows = np.flatnonzero(~self.seen.has(hashes) & ~np.isin(hashes, pseudo.hashes))
        # With more than two classes, pseudo-labels pile up on the largest, and cost accuracy.
        if len(rows) and len(self.classes) == 2 and not data.multi_label:
            tokens = Tokens.from_rows([ids[row] for row in rows])
            probabilities = run_batches(self._engine, "predict", tokens)["probabilities"]
            self._pseudo_labels = pseudo.adding(
                self._net.evidence, hashes[rows], tokens, probabilities, len(self.seen)
            )

    def _summarise_topics(self, ids: list[np.ndarray], truth: np.ndarray) -> None:
        """Keeps the topics' words and sizes. Texts past the end of `truth` have no label."""
        if self._net.topic_model:
            step = len(ids) // _TEXTS_SUMMARISED + 1
            tokens, truth = Tokens.from_rows(ids[::step]), truth[::step]
            mixtures = run_batches(self._engine, "topics", tokens)["topics"]
            summary = summarise_topics(self._net, self.vocabulary, tokens, mixtures.sum(axis=0))
            self._topic_summary = summary.recount(mixtures[: len(truth)], truth)
