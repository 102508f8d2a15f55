"""BDPT's contributions: how the answer moves when each word is taken out.

Gradients say little about what BERT would do without a word, so it is run without each. The
tree is not parsed again. A word of the aspect is hidden, not removed, as the rest is about it.
"""

import dataclasses
import functools
import itertools

import numpy as np
import tensorflow as tf
from scipy.special import logit

from keras_bam.bdpt.graph_tokenizer import GraphTokenizer
from keras_bam.bdpt.inference import Inference
from keras_bam.core.explanation import Attributions
from keras_bam.core.results import Label
from keras_bam.core.task import Task
from keras_bam.graph.features import as_tensors
from keras_bam.graph.ragged import to_rows
from keras_bam.text.features import Features
from keras_bam.text.subwords import (
    BLOCK,
    END,
    ID,
    IS_ASPECT,
    OPENS_WORD,
    START,
)
from keras_bam.text.vocabulary import EncoderVocabulary

_MOST_RUNS = 64
"""A text with more words is taken out in this many runs, whose words share the effect."""

_TEXTS_AT_ONCE = 64


@dataclasses.dataclass(frozen=True)
class _Row:
    tokens: np.ndarray
    words: list[slice]
    spans: np.ndarray

    @functools.cached_property
    def runs(self) -> list[np.ndarray]:
        """The words that are taken out together."""
        count = min(len(self.words), _MOST_RUNS)
        return np.array_split(np.arange(len(self.words)), count) if count else []


class OcclusionExplainer:
    """Explains with one more pass of the network for each word."""

    def __init__(
        self, tokenizer: GraphTokenizer, vocabulary: EncoderVocabulary, inference: Inference
    ) -> None:
        self._tokenizer = tokenizer
        self._inference = inference
        tokens, special = vocabulary.tokens, vocabulary.special
        self._hidden = tokens.index(special.mask if special.mask in tokens else special.unknown)

    def __call__(self, features: Features, task: Task, label: Label | None) -> Attributions:
        """Explains any number of rows: their own labels, or else `label`."""
        probabilities, lengths = [np.zeros((0, len(task.classes)), np.float32)], []
        words: list[list[tuple[float, ...]]] = []
        for start in range(0, len(features["text"]), _TEXTS_AT_ONCE):
            rows = self._read(as_tensors(features, slice(start, start + _TEXTS_AT_ONCE)))
            whole, attention = self._inference.attend([row.tokens for row in rows])
            without = iter(
                self._inference.attend([self._without(r, run) for r in rows for run in r.runs])[0]
            )
            explained = task.answers(whole, np.ones(len(rows))).explained(label)
            for row, own, weights, chosen in zip(rows, whole, attention, explained, strict=True):
                odds = _log_odds(np.array([own, *itertools.islice(without, len(row.runs))]))
                falls = (odds[0] - odds[1:]) @ chosen
                effects = [
                    fall / len(run) for fall, run in zip(falls, row.runs, strict=True) for _ in run
                ]
                words.append(
                    [
                        (*span, effect, weights[word].sum(), row.tokens[word.start, BLOCK])
                        for word, span, effect in zip(row.words, row.spans, effects, strict=True)
                    ]
                )
            probabilities.append(whole)
            lengths += [len(row.tokens) for row in rows]

        self._tokenizer.warn_of_cuts(lengths)
        fields = [
            ("start", int),
            ("end", int),
            ("contribution", float),
            ("attention", float),
            ("block", int),
        ]
        table = np.array(list(itertools.chain.from_iterable(words)), fields)
        answers = task.answers(np.concatenate(probabilities), np.array(lengths))
        splits = np.cumsum([0, *map(len, words)])
        return Attributions(answers, splits, {n: table[n] for n, _ in fields}, label=label)

    def _read(self, inputs: dict[str, tf.Tensor]) -> list[_Row]:
        rows = []
        for tokens in to_rows(self._tokenizer.with_spans(**inputs)):
            own = np.flatnonzero(tokens[:, START] < tokens[:, END])
            # A piece joins the one before it, unless a cut has parted them.
            is_parted = tokens[own, START] > tokens[own - 1, END]
            bounds = [*np.flatnonzero(tokens[own, OPENS_WORD] | is_parted), len(own)]
            words = [slice(own[i], own[j - 1] + 1) for i, j in itertools.pairwise(bounds)]
            spans = np.array([(tokens[w.start, START], tokens[w.stop - 1, END]) for w in words])
            rows.append(_Row(tokens, words, spans))
        return rows

    def _without(self, row: _Row, run: np.ndarray) -> np.ndarray:
        tokens, is_out = row.tokens.copy(), np.zeros(len(row.tokens), bool)
        is_out[row.words[run[0]].start : row.words[run[-1]].stop] = True
        tokens[is_out, ID] = self._hidden
        return tokens[~is_out | (tokens[:, IS_ASPECT] > 0)]


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.astype(np.float64).clip(1e-7, 1 - 1e-7))
