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

from keras_bam.bdpt.graph_tokenizer import WordPieceTokenizer
from keras_bam.bdpt.network import CHANNELS, BdptNetwork
from keras_bam.core.explanation import Findings
from keras_bam.core.results import Answers, Label
from keras_bam.graph.features import Feed, as_tensors, warn_of_cuts
from keras_bam.graph.padding import map_tokens_by_length
from keras_bam.text.vocabulary import BertVocabulary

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
        self, tokenizer: WordPieceTokenizer, vocabulary: BertVocabulary, network: BdptNetwork
    ) -> None:
        self._tokenizer = tokenizer
        self._network = network
        self._hidden = vocabulary.tokens.index(
            "[MASK]" if "[MASK]" in vocabulary.tokens else "[UNK]"
        )
        self._classes = network.predictor.output_shape[1]
        spec = tf.RaggedTensorSpec([None, *network.predictor.input_shape[1:]], tf.int32, 1)
        self._run = tf.function(self._run_graph, autograph=False).get_concrete_function(spec)

    def __call__(self, feed: Feed, classes: list[Label]) -> Findings:
        """Explains any number of rows."""
        probabilities, lengths = [np.zeros((0, len(classes)), np.float32)], []
        words: list[list[tuple[float, ...]]] = []
        for start in range(0, len(feed["text"]), _TEXTS_AT_ONCE):
            rows = self._read(as_tensors(feed, slice(start, start + _TEXTS_AT_ONCE)))
            whole, attention = self._score([row.tokens for row in rows])
            without = iter(self._score([self._without(r, run) for r in rows for run in r.runs])[0])
            for row, own, weights in zip(rows, whole, attention, strict=True):
                odds = _log_odds(np.array([own, *itertools.islice(without, len(row.runs))]))
                falls = odds[0, own.argmax()] - odds[1:, own.argmax()]
                shares = [
                    fall / len(run) for fall, run in zip(falls, row.runs, strict=True) for _ in run
                ]
                words.append(
                    [
                        (*span, share, weights[word].sum(), row.tokens[word.start, 3])
                        for word, span, share in zip(row.words, row.spans, shares, strict=True)
                    ]
                )
            probabilities.append(whole)
            lengths += [len(row.tokens) for row in rows]

        warn_of_cuts(self._tokenizer, lengths)
        fields = [
            ("start", int),
            ("end", int),
            ("contribution", float),
            ("attention", float),
            ("block", int),
        ]
        table = np.array(list(itertools.chain.from_iterable(words)), fields)
        answers = Answers.from_probabilities(
            classes, np.concatenate(probabilities), np.array(lengths)
        )
        return Findings(answers, np.cumsum([0, *map(len, words)]), {n: table[n] for n, _ in fields})

    def _read(self, inputs: dict[str, tf.Tensor]) -> list[_Row]:
        rows = []
        for tokens, places in zip(*map(_split, self._tokenizer.with_places(**inputs)), strict=True):
            own = np.flatnonzero(places[:, 1])
            # A piece joins the one before it, unless a cut has parted them.
            continues = self._tokenizer.continues_word[tokens[own, 0]]
            is_joined = continues & (places[own, 0] <= places[own - 1, 1])
            bounds = [*own[~is_joined], *own[-1:] + 1]
            words = [slice(start, end) for start, end in itertools.pairwise(bounds)]
            spans = np.array([(places[word.start, 0], places[word.stop - 1, 1]) for word in words])
            rows.append(_Row(tokens, words, spans))
        return rows

    def _without(self, row: _Row, run: np.ndarray) -> np.ndarray:
        tokens, is_out = row.tokens.copy(), np.zeros(len(row.tokens), bool)
        is_out[row.words[run[0]].start : row.words[run[-1]].stop] = True
        tokens[is_out, 0] = self._hidden
        return tokens[~is_out | (tokens[:, 2] > 0)]

    def _score(self, rows: list[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
        """Returns each row's probabilities, and the attention on each of its tokens."""
        flat = np.concatenate([np.zeros((0, CHANNELS), np.int32), *rows])
        tokens = tf.RaggedTensor.from_row_lengths(flat, np.array(list(map(len, rows)), np.int64))
        probabilities, attention = self._run(tokens)
        return probabilities.numpy(), _split(tokens.with_values(attention))

    def _run_graph(self, tokens: tf.RaggedTensor) -> tuple[tf.Tensor, tf.Tensor]:
        sizes = self._classes, 1
        return map_tokens_by_length(
            self._network.attend, sizes, self._network.prediction_tokens, tokens
        )


def _split(rows: tf.RaggedTensor) -> list[np.ndarray]:
    return np.split(rows.values.numpy(), rows.row_splits.numpy()[1:-1])


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.astype(np.float64).clip(1e-7, 1 - 1e-7))
