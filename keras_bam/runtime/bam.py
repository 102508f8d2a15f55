"""How a trained BAM answers. A Keras BAM and a saved one differ only in their engine."""

import abc
from collections.abc import Sequence
from typing import Any

import numpy as np

from keras_bam.core.explanation import Attributions, Explanations
from keras_bam.core.options import BamOptions
from keras_bam.core.results import Answers, Label, Topic
from keras_bam.core.task import Inputs
from keras_bam.core.topics import TopicSummary
from keras_bam.data.classes import label_table
from keras_bam.data.inputs import read_inputs
from keras_bam.runtime.batches import concatenate, run_batches, run_texts
from keras_bam.runtime.counts import count_columns, count_weights, length_weights
from keras_bam.runtime.engine import Engine
from keras_bam.runtime.predictor import BasePredictor
from keras_bam.text.features import map_chunks
from keras_bam.text.tokenizer import Tokenizer, Tokens
from keras_bam.text.vocabulary import Vocabulary


class BamPredictor(BasePredictor):
    """The methods of a trained BAM.

    Attributes:
        tokenizer: Turns texts into ids.
        options: What it was built with.
    """

    tokenizer: Tokenizer
    options: BamOptions
    _engine: Engine
    _count_scale: float | None

    @property
    @abc.abstractmethod
    def topic_summary(self) -> TopicSummary:
        """The topics' words, and their sizes in training."""

    @property
    def vocabulary(self) -> Vocabulary:
        """Its tokens."""
        return self.tokenizer.vocabulary

    def answer(self, texts: Any) -> Answers:
        """Returns what `classify` does as arrays, which is faster for many texts."""
        task = self.task
        outputs = run_texts(
            self._engine, "predict", self.tokenizer, read_inputs(task, texts)["text"]
        )
        return task.answers(outputs["probabilities"], outputs["lengths"])

    def answer_unseen(self, inputs: Inputs, labels: Sequence[Any]) -> tuple[np.ndarray, Answers]:
        """Returns the indices of the rows that it was not trained on, and its answers for them.

        A row that is only in the word counts is taken out of them first, which needs its label.
        """
        hashes = self.seen.hash(inputs)
        rows = np.flatnonzero(~self.seen.trained_on(hashes))
        tokens = Tokens.from_rows(self.tokenizer.encode([inputs["text"][row] for row in rows]))
        targets = count_columns(label_table(labels, self.classes)[rows], self.task.multi_label)
        own_counts = np.zeros(targets.shape, np.float32)
        if (is_counted := self.seen.has(hashes[rows])).any():
            weights = length_weights(tokens.lengths[is_counted], self.seen.is_format_1)
            own_counts[is_counted] = count_weights(targets[is_counted], weights, self._count_scale)
        return rows, self._answer_without(tokens, own_counts)

    def explain(self, texts: Any, label: Label | None = None) -> Explanations:
        """Returns, for each text, its answer and what each of its words did for it.

        A model of several labels explains all those of a text together; or else `label` alone.
        """
        task = self.task
        task.check_label_to_explain(label)
        inputs = read_inputs(task, texts)
        asked = np.array([own == label for own in task.classes], np.float32)

        def explain(rows: slice) -> dict[str, np.ndarray]:
            tokens = self.tokenizer(inputs["text"][rows], with_words=True)
            more = {"asked": np.tile(asked, (len(tokens.lengths), 1))} if task.multi_label else {}
            return _by_word(tokens, run_batches(self._engine, "explain", tokens, **more))

        words = concatenate(map_chunks(explain, inputs["text"]))
        lengths, mixtures = words.pop("lengths"), words.pop("topics", None)
        answers = task.answers(words.pop("probabilities"), lengths)
        splits = np.cumsum(np.pad(lengths, (1, 0)))
        names = self.topic_summary.names
        return Explanations(inputs, Attributions(answers, splits, words, mixtures, names, label))

    def topics(self, texts: Any = None, words: int = 10) -> list[Topic]:
        """Returns the topics, the largest first, each with up to 20 `words`.

        Their shares are those in training. With `texts`, they are those in the texts, with
        the classes as predicted; and each topic has its typical texts.
        """
        task, summary = self.task, self.topic_summary
        if texts is None or not summary.numbers:
            return summary.describe(task.classes, words)
        texts = read_inputs(task, texts)["text"]
        mixtures = self.topic_mixtures(texts)
        summary = summary.recount(mixtures, self.answer(texts).chosen)
        return summary.describe(task.classes, words, texts, mixtures)

    def topic_mixtures(self, texts: Any) -> np.ndarray:
        """Returns θ of each text; zeros for one that has no word of any topic."""
        texts = read_inputs(self.task, texts)["text"]
        if not self.topic_summary.numbers:
            raise ValueError("This model has no topics. Train one with `topics` above 0.")
        return run_texts(self._engine, "topics", self.tokenizer, texts)["topics"]

    def _answer_without(self, tokens: Tokens, own_counts: np.ndarray) -> Answers:
        """Answers as if each text had not added its `own_counts` to the word counts."""
        if self.options.evidence and own_counts.any():
            outputs = run_batches(self._engine, "leave_one_out", tokens, own_counts=own_counts)
        else:
            outputs = run_batches(self._engine, "predict", tokens)
        return self.task.answers(outputs["probabilities"], tokens.lengths)


def _by_word(tokens: Tokens, outputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Joins the pieces of each word. Adds the words' spans, and each text's number of words."""
    assert tokens.spans is not None
    rows = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)
    firsts = np.flatnonzero(np.diff(rows, prepend=-1) | np.diff(tokens.spans[:, 0], prepend=-1))
    sums = {name: np.add.reduceat(outputs[name], firsts) for name in ("contribution", "attention")}
    topics = {name: outputs[name][firsts] for name in ("topic", "topic_weight") if name in outputs}
    spans = dict(zip(("start", "end"), tokens.spans[firsts].T, strict=True))
    lengths = np.bincount(rows[firsts], minlength=len(tokens.lengths))
    return outputs | sums | topics | spans | {"lengths": lengths}
