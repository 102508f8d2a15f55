"""BAM as a Keras model: its tokenizer, its network and its training."""

import io
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_bam.bam import counting
from keras_bam.bam.engine import KerasEngine
from keras_bam.bam.graph_explainer import GraphExplainer
from keras_bam.bam.graph_tokenizer import GraphTokenizer
from keras_bam.bam.network import BamNetwork, BamSizes
from keras_bam.bam.schedule import FromScratch
from keras_bam.bam.topic_words import summarise_topics
from keras_bam.core.options import BamOptions
from keras_bam.core.results import Label
from keras_bam.core.seen import SeenExamples
from keras_bam.core.task import Task
from keras_bam.core.topics import TopicSummary
from keras_bam.graph.classification import GraphClassifier
from keras_bam.runtime.bam import BamPredictor
from keras_bam.runtime.batches import BATCH_TOKENS, run_batches
from keras_bam.runtime.counts import count_weights, length_weights
from keras_bam.runtime.saved import GRAPH, SEEN, SavedBam
from keras_bam.text.credits import scripts_of_tokens, token_credits
from keras_bam.text.features import Features
from keras_bam.text.tokenizer import Tokenizer, Tokens
from keras_bam.text.vocabulary import Vocabulary
from keras_bam.training.classifier import TextClassifier
from keras_bam.training.dataset import EncodedDataset
from keras_bam.training.network import seeding_layers
from keras_bam.training.schedule import RunSettings
from keras_bam.training.splits import Split, TrainingData

_TEXTS_SUMMARISED = 50_000
_PSEUDO_LABEL_WEIGHT = 0.5
_MOST_PSEUDO_WEIGHT = 6
"""All pseudo-labels together weigh at most this many times as much as all labels."""


def build_bam(preset: str = "default", **options: Any) -> "BAM":
    """Returns an untrained BAM.

    Args:
        preset: `"default"`, or `"paper"` for the model as printed.
        **options: Any of `keras_bam.core.options.BamOptions`, laid over the preset.
    """
    return BAM(BamOptions.from_preset(preset, **options))


@keras.saving.register_keras_serializable("keras_bam")
class BAM(TextClassifier, BamPredictor):
    """The bi-level attention model, from raw text to the user's labels. See `build_bam`."""

    options: BamOptions
    tokenizer: Tokenizer
    _net: BamNetwork
    _engine: KerasEngine
    _options_type = BamOptions
    _input_fields = ("text",)
    _compression = zipfile.ZIP_DEFLATED  # The counts are mostly zeros.
    _topic_summary: TopicSummary | None = None
    _graph_tokenizer: GraphTokenizer | None = None
    _count_scale = None

    @property
    def topic_summary(self) -> TopicSummary:
        """The topics' words and sizes. Until a `fit` ends, these are their likeliest words."""
        self.build()
        return self._topic_summary or summarise_topics(self._net, self.vocabulary)

    def to_predictor(self) -> SavedBam:
        """Returns what `keras_bam.load_predictor` would, if the model were saved now."""
        self.build()
        return SavedBam(self.get_config(), self._assets())

    def get_config(self) -> dict[str, Any]:
        """Returns all that is needed to make the model again, but its weights."""
        if not self.classes:
            return super().get_config()
        return super().get_config() | {
            "sizes": vars(self._sizes),
            "vocabulary": self.vocabulary.get_config(),
            "topics": vars(self.topic_summary),
            "training_rows": list(self.training_rows.values()),
            "count_scale": self._count_scale,
        }

    def save_assets(self, folder: str) -> None:
        """Writes what `keras_bam.load_predictor` needs beside the config. Keras calls this."""
        for name, content in self._assets().items():
            Path(folder, name).write_bytes(content)

    def _assets(self) -> dict[str, bytes]:
        np.savez(seen := io.BytesIO(), allow_pickle=False, **self.seen.as_arrays())
        return {GRAPH: self._engine.to_tflite(), SEEN: seen.getvalue()}

    def _assemble_from(self, config: dict[str, Any]) -> None:
        vocabulary = config["vocabulary"]
        if config["format_version"] == 1:
            credits = token_credits(vocabulary["tokens"], scripts_of_tokens(vocabulary["tokens"]))
            vocabulary = vocabulary | {"credits": credits, "joins_contractions": False}
        tokenizer = Tokenizer(Vocabulary.from_config(vocabulary))
        self._assemble(tokenizer, BamSizes(**config["sizes"]), config["classes"])

    def _read_results(self, config: dict[str, Any]) -> None:
        super()._read_results(config)
        self._topic_summary = TopicSummary(**config["topics"]) if config.get("topics") else None
        self._count_scale = config.get("count_scale")

    def _assemble(self, tokenizer: Tokenizer, sizes: BamSizes, classes: list[Label]) -> None:
        with self.distribute_strategy.scope(), seeding_layers(self.options.seed):
            network = BamNetwork(self.options, sizes)
        self.tokenizer, self._sizes, self._engine = tokenizer, sizes, KerasEngine(network)
        self._attach(Task(tuple(classes)), network)

    def encode(self, features: Features) -> list[np.ndarray]:
        """Returns each row's tokens."""
        return self.tokenizer.encode(features["text"])

    def _classifier(self) -> GraphClassifier:
        return GraphClassifier(self._tokenizer_in_ops(), self._net, len(self.classes), BATCH_TOKENS)

    def _text_signatures(self) -> dict[str, Callable[[tf.Tensor], dict[str, Any]]]:
        return {"explain": GraphExplainer(self._tokenizer_in_ops(), self._net)}

    def _tokenizer_in_ops(self) -> GraphTokenizer:
        self._graph_tokenizer = self._graph_tokenizer or GraphTokenizer(self.tokenizer)
        return self._graph_tokenizer

    def _takes_unlabelled(self, fields: Sequence[str]) -> bool:
        return True

    def _train(self, data: TrainingData, settings: RunSettings) -> keras.callbacks.History:
        is_first, training, validation = not self.classes, data.training, data.validation
        ids = self._initialize(data) if is_first else self.encode(data.training_inputs)
        labelled, unlabelled = ids[: len(training)], ids[len(training) :]
        validation_ids = self.encode(validation.inputs)

        if not is_first and np.isin(self.seen.hashes, data.labelled.hashes).all():
            # These are all the rows that it has counted, and their labels may have changed.
            counting.clear(self._net.evidence)
            self.seen = SeenExamples(trained=self.seen.trained, is_format_1=self.seen.is_format_1)
        own_counts = self._add_to_counts(training, labelled)
        self._take_in(data)
        validation_counts = self._own_counts(validation, validation_ids)
        validation_counts *= self.seen.has(validation.hashes)[:, np.newaxis]

        shared = data.class_weights, training.probabilities is not None
        history = self._run_epochs(
            EncodedDataset.from_split(training, labelled, *shared, own_counts=own_counts),
            EncodedDataset.from_split(
                validation, validation_ids, *shared, own_counts=validation_counts
            ),
            FromScratch(self.options.learning_rate),
            settings,
        )

        if is_first and unlabelled:
            self._count_pseudo_labels(Tokens.from_rows(unlabelled), len(training))
        self._summarise_topics(ids, training.truth)
        answers = self._answer_without(Tokens.from_rows(validation_ids), validation_counts)
        self._calibrate(validation, answers)
        if data.is_default_split and validation.probabilities is None:
            # The held-out rows need not be lost to the counts. `answer_unseen` must be able to
            # take them out again, and it knows only their labels, so their weight must be 1.
            rows = np.flatnonzero(validation.weights == 1)
            self._add_to_counts(validation.take(rows), [validation_ids[row] for row in rows])
            self.seen = self.seen.adding(validation.hashes[rows], trained=False)
        return history

    def _initialize(self, data: TrainingData) -> list[np.ndarray]:
        """Makes the tokenizer and the network, and returns the ids of `data.training_inputs`."""
        # jieba, gensim and scikit-learn take a second to import, and only serve here.
        from keras_bam.bam.initialization import InitialWeights, find_vocabulary

        tokenizer = Tokenizer(find_vocabulary(data, self.options))
        ids = tokenizer.encode(data.training_inputs["text"])
        initial = InitialWeights.learn(ids, tokenizer.vocabulary, len(data.classes), self.options)
        self._assemble(tokenizer, initial.sizes, data.classes)
        with self.distribute_strategy.scope():
            initial.assign_to(self._net)
        weights = data.training.weights * length_weights(_lengths(ids[: len(data.training)]))
        self._count_scale = float(weights.mean())
        return ids

    def _own_counts(self, rows: Split, ids: list[np.ndarray]) -> np.ndarray:
        """Returns what each row adds to the counts. Duplicates count once, with their mean."""
        if not rows:
            return np.zeros((0, len(self.classes)), np.float32)
        weights = rows.weights * length_weights(_lengths(ids))
        counts = count_weights(rows.targets(len(self.classes)), weights, self._count_scale)
        _, text, copies = np.unique(rows.hashes, return_inverse=True, return_counts=True)
        means = np.zeros((len(copies), counts.shape[1]), np.float32)
        np.add.at(means, text, counts / copies[text, np.newaxis])
        return means[text]

    def _add_to_counts(self, rows: Split, ids: list[np.ndarray]) -> np.ndarray:
        """Counts the texts that are not counted yet, and returns `_own_counts` of all."""
        own_counts = self._own_counts(rows, ids)
        hashes, firsts = np.unique(rows.hashes, return_index=True)
        new = firsts[~self.seen.has(hashes)]
        counting.count(self._net.evidence, [ids[row] for row in new], own_counts[new])
        return own_counts

    def _count_pseudo_labels(self, tokens: Tokens, labelled: int) -> None:
        """Gives counts to words that appear only in unlabelled texts, from the model's answers."""
        if len(self.classes) > 2:  # There, pseudo-labels pile up on the largest class.
            return
        probabilities = run_batches(self._engine, "predict", tokens)["probabilities"]
        weight = min(_PSEUDO_LABEL_WEIGHT, _MOST_PSEUDO_WEIGHT * labelled / len(probabilities))
        counts = count_weights(probabilities, length_weights(tokens.lengths), scale=None)
        counting.count(self._net.evidence, tokens.rows(), weight * counts)

    def _summarise_topics(self, ids: list[np.ndarray], truth: np.ndarray) -> None:
        """Keeps the topics' words and sizes. Texts past the end of `truth` have no label."""
        if self._net.topic_model:
            step = len(ids) // _TEXTS_SUMMARISED + 1
            tokens, truth = Tokens.from_rows(ids[::step]), truth[::step]
            mixtures = run_batches(self._engine, "topics", tokens)["topics"]
            summary = summarise_topics(self._net, self.vocabulary, tokens, mixtures.sum(axis=0))
            self._topic_summary = summary.recount(mixtures[: len(truth)], truth, len(self.classes))


def _lengths(ids: list[np.ndarray]) -> np.ndarray:
    return np.array(list(map(len, ids)))
