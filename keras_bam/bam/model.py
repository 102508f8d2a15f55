"""BAM: the text side, the network and its training, as one model."""

import functools
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_bam.bam import counting
from keras_bam.bam.gradients import GradientExplainer
from keras_bam.bam.graph_tokenizer import Tokenizer
from keras_bam.bam.network import BamNetwork, BamSizes
from keras_bam.bam.topic_words import choose_words
from keras_bam.core.explanation import Findings
from keras_bam.core.options import BamOptions
from keras_bam.core.results import Label, Topic
from keras_bam.core.task import Task
from keras_bam.core.topics import TopicSummary
from keras_bam.data.inputs import Inputs
from keras_bam.graph.features import Feed, as_tensors, map_chunks
from keras_bam.graph.padding import map_by_length
from keras_bam.text.vocabulary import Vocabulary
from keras_bam.training.classifier import TextClassifier, seeding_layers
from keras_bam.training.ledger import cast_votes
from keras_bam.training.schedule import FromScratch

_TEXTS_SUMMARISED = 50_000
_WORTH_OF_A_GUESS = 0.5
_MOST_GUESSES = 6
"""All guesses together weigh at most this many times as much as all labels."""


def build_bam(preset: str = "default", **options: Any) -> "BAM":
    """Returns an untrained BAM.

    Args:
        preset: `"default"`, or `"paper"` for the model as printed.
        **options: Any of `keras_bam.core.options.BamOptions`, laid over the preset.
    """
    return BAM(BamOptions.from_preset(preset, **options))


@keras.saving.register_keras_serializable("keras_bam")
class BAM(TextClassifier):
    """The bi-level attention model, from raw text to the user's labels. See `build_bam`.

    Attributes:
        vocabulary: Its tokens, after the first `fit`.
    """

    report_rows = 2_000
    options: BamOptions
    _options_type = BamOptions
    _roles = ("text",)
    _wiring: BamNetwork
    _summary: TopicSummary | None = None
    tokenizer: Tokenizer

    def topics(self, texts: Any = None, words: int = 10) -> list[Topic]:
        """Returns the topics, the largest first, each with up to 20 `words`.

        Their shares are those in training. With `texts`, they are those in the texts, with
        the classes as predicted; and each topic has its typical texts.
        """
        self._require_fitted()
        if texts is None or not self._wiring.topic_model:
            return self.topic_summary.describe(self.classes, words)
        texts = self.task.read(texts)["text"]
        mixtures, numbers = self.topic_mixtures(texts), self.answer(texts).numbers
        summary = self.topic_summary.recount(mixtures, numbers, len(self.classes))
        return summary.describe(self.classes, words, texts, mixtures)

    def topic_mixtures(self, texts: Any) -> np.ndarray:
        """Returns θ of each text; zeros for one that has no word of any topic."""
        self._require_fitted()
        feed = self.task.read(texts)

        def read(rows: slice) -> np.ndarray:
            return self._read_topics(self.tokenizer(**as_tensors(feed, rows))).numpy()

        return np.concatenate(map_chunks(read, feed["text"]))

    @property
    def topic_summary(self) -> TopicSummary:
        """What it keeps of the topics. Until a `fit` ends, that is just their likeliest words."""
        self._require_fitted()
        no_texts = [np.zeros(0, np.int32)]
        return self._summary or self._choose_topics(no_texts, np.ones(self.options.topics))

    @functools.cached_property
    def explainer(self) -> GradientExplainer:
        """The graph behind `explain`."""
        return GradientExplainer(self.tokenizer, self._wiring)

    def get_config(self) -> dict[str, Any]:
        """Returns all that is needed to make the model again, but its weights."""
        config = super().get_config()
        if self.classes:
            config |= {"sizes": vars(self._sizes), "vocabulary": self.vocabulary.get_config()}
            config["topics"] = self._summary and vars(self._summary)
        return config

    def _restore(self, config: dict[str, Any]) -> None:
        vocabulary = Vocabulary.from_config(config["vocabulary"])
        self._assemble(vocabulary, BamSizes(**config["sizes"]), config["classes"])
        if config.get("topics"):
            self._summary = TopicSummary(**config["topics"])

    @property
    def _schedule(self) -> FromScratch:
        return FromScratch(self.options.learning_rate)

    def _start(self, inputs: Inputs, classes: list[Label]) -> None:
        # jieba, gensim and scikit-learn take a second to import, and only serve here.
        from keras_bam.bam.initialization import prepare

        start = prepare(inputs["text"], len(classes), self.options)
        self._assemble(start.vocabulary, start.sizes, classes)
        start.fill(self._wiring)

    def _assemble(self, vocabulary: Vocabulary, sizes: BamSizes, classes: list[Label]) -> None:
        self.vocabulary = vocabulary
        self._sizes = sizes
        with seeding_layers(self.options.seed):
            wiring = BamNetwork(self.options, sizes)
        self._attach(Task(tuple(classes)), Tokenizer(vocabulary), wiring)

    def _find(self, feed: Feed) -> Findings:
        return self.explainer(feed, self.classes, self.topic_summary.names)

    @functools.cached_property
    def _read_topics(self) -> Callable[[tf.RaggedTensor], tf.Tensor]:
        sizes = self.options.topics, self._wiring.prediction_tokens
        read = functools.partial(map_by_length, self._wiring.topic_reader(), *sizes)
        function = tf.function(lambda ids: read(ids), autograph=False)
        return function.get_concrete_function(tf.RaggedTensorSpec([None, None], tf.int32))

    def _summarise(self, ids: list[np.ndarray], truth: np.ndarray) -> None:
        if self._wiring.topic_model:
            step = len(ids) // _TEXTS_SUMMARISED + 1
            ids, truth = ids[::step], truth[::step]
            rows = tf.RaggedTensor.from_row_lengths(np.concatenate(ids), list(map(len, ids)))
            mixtures = self._read_topics(rows).numpy()
            summary = self._choose_topics(ids, mixtures.sum(axis=0))
            self._summary = summary.recount(mixtures[: len(truth)], truth, len(self.classes))

    def _choose_topics(self, ids: list[np.ndarray], sizes: np.ndarray) -> TopicSummary:
        if not self._wiring.topic_model:
            return TopicSummary([], [], [], 0)
        columns = self._wiring.topic_word_ids.table.numpy()
        words, order = np.flatnonzero(columns), np.argsort(-sizes, kind="stable")
        weights = self._wiring.topic_model.topic_words.numpy()[order][:, columns[words]]
        bags = counting.presence(np.concatenate(ids), np.array(list(map(len, ids))), len(columns))
        chosen = choose_words(weights, bags[:, words])
        named = [[self.vocabulary.tokens[i] for i in words[places]] for places in chosen.values()]
        return TopicSummary(
            order[[*chosen]].tolist(), named, [[0] * len(self.classes)] * len(named), 0
        )

    def _count(self, ids: list[np.ndarray], votes: np.ndarray) -> None:
        if self._wiring.evidence:
            counting.count(self._wiring.evidence, ids, votes)

    def _count_guesses(self, texts: list[str], ids: list[np.ndarray], labelled: int) -> None:
        # A word that no labelled text has then gets the evidence of the company that it keeps.
        if len(self.classes) > 2:  # There, guesses pile up on the largest class, and cost accuracy.
            return
        votes = cast_votes(self.predict(texts), np.ones(len(ids)), np.array(list(map(len, ids))))
        self._count(ids, votes * min(_WORTH_OF_A_GUESS, _MOST_GUESSES * labelled / len(ids)))
