"""Finds aspects, with their opinions and their probabilities, in one pass of the encoder."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from keras_bam.bdpt.graph_tokenizer import GraphTokenizer, mark
from keras_bam.bdpt.network import BdptNetwork
from keras_bam.bdpt.tagger import to_spans
from keras_bam.core.aspects import SPAN_NAMES
from keras_bam.core.task import Syntax, Task
from keras_bam.graph.conversion import Signatures
from keras_bam.graph.features import as_tensors, trace
from keras_bam.graph.padding import map_batches, map_tokens_by_length
from keras_bam.graph.ragged import keep, positions_in, to_rows
from keras_bam.text.features import chunks
from keras_bam.text.syntax import load_parser, syntax_marks

_Parser = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


class AspectExtractor:
    """Joins a tokenizer and a network into one graph.

    For each text it gives a table with a row for each pair of an aspect and an opinion: the four
    `SPAN_NAMES`, and then the probabilities. An aspect with no opinion has one row, with zeros.
    """

    def __init__(self, task: Task, tokenizer: GraphTokenizer, network: BdptNetwork) -> None:
        self._task = task
        self._tokenizer = tokenizer
        self._network = network

    def __call__(self, texts: Sequence[str]) -> tuple[list[np.ndarray], np.ndarray]:
        """Returns each text's spans; and the probabilities of all of them, end to end."""
        parts = [self._graph(**as_tensors({"text": texts}, rows)) for rows in chunks(texts)]
        spans, probabilities, lengths = (tf.concat(own, axis=0) for own in zip(*parts, strict=True))
        self._tokenizer.warn_of_cuts(lengths.numpy())
        return to_rows(spans), probabilities.numpy()

    def signature(self, text: tf.Tensor) -> dict[str, tf.RaggedTensor]:
        """Returns the spans for an export. It has no parser, so it leaves the labels out."""
        spans, _, _ = self._extract(text, parse=None)
        names = SPAN_NAMES if self._task.finds_opinions else SPAN_NAMES[:2]
        return {name: spans.with_values(spans.values[:, i]) for i, name in enumerate(names)}

    def stages(self) -> Signatures:
        """Returns the network's two stages over padded tokens, as `LiteEncoder` runs them."""
        network = self._network

        @tf.function(autograph=False)
        def encode(ids: tf.Tensor) -> dict[str, tf.Tensor]:
            states = network.encode(ids)
            return {"states": states, "tags": network.tagger(states)}

        @tf.function(autograph=False)
        def classify(ids: tf.Tensor, states: tf.Tensor) -> dict[str, tf.Tensor]:
            outputs, tagger = network.classify(ids, states), network.opinion_tagger
            tags = {"tags": tagger(outputs.states)} if tagger else {}
            return {"probabilities": outputs.probabilities} | tags

        ids = tf.TensorSpec(network.predictor.input_shape, tf.int32, "ids")
        states = tf.TensorSpec([None, None, network.bert.embeddings.width], name="states")
        # The signature whose name sorts first, `serving_default`, is what an interpreter invokes.
        return {
            "stage_1": encode.get_concrete_function(ids),
            "stage_2": classify.get_concrete_function(ids, states),
        }

    @functools.cached_property
    def _graph(self) -> tf.types.experimental.ConcreteFunction:
        parse = _parser_in_graph(self._task.syntax) if self._task.syntax else None
        return trace(lambda text: self._extract(text, parse), "text")

    def _extract(
        self, text: tf.Tensor, parse: _Parser | None
    ) -> tuple[tf.RaggedTensor, tf.Tensor, tf.Tensor]:
        """Returns the tables' spans, their probabilities, and each text's number of tokens."""
        network, tokens = self._network, self._tokenizer.with_spans(text)

        def run(padded: tf.Tensor, rows: tf.Tensor) -> list[tf.Tensor]:
            own, states = tf.gather(tokens, rows), network.encode(network.within_positions(padded))
            states = tf.boolean_mask(
                states, tf.sequence_mask(own.row_lengths(), tf.shape(states)[1])
            )
            aspects = to_spans(own, network.tagger(states))
            texts = aspects.value_rowids()
            syntax = (
                parse(tf.gather(text, tf.gather(rows, texts)), aspects.values) if parse else None
            )
            table = self._judge(own, states, aspects, syntax)
            counts = tf.reduce_sum(aspects.with_values(table.row_lengths()), axis=1)
            return [tf.cast(counts, tf.float32)[:, tf.newaxis], table.values]

        sizes = 1, len(SPAN_NAMES) + len(self._task.classes)
        (counts, table), order = map_batches(run, sizes, network.prediction_tokens, tokens)
        tables = tf.RaggedTensor.from_row_lengths(
            table, tf.cast(counts[:, 0], tf.int64), None, False
        )
        tables = tf.gather(tables, tf.math.invert_permutation(order))
        spans, probabilities = (
            tables.values[:, : len(SPAN_NAMES)],
            tables.values[:, len(SPAN_NAMES) :],
        )
        return tables.with_values(tf.cast(spans, tf.int32)), probabilities, tokens.row_lengths()

    def _judge(
        self,
        tokens: tf.RaggedTensor,
        states: tf.Tensor,
        aspects: tf.RaggedTensor,
        syntax: tf.Tensor | None,
    ) -> tf.RaggedTensor:
        """Returns each aspect's rows of the table. `states` are those of `tokens.values`."""
        network, spans = self._network, aspects.values
        # Each aspect gets a copy of its text's tokens, and each token the index of its state.
        indices = tf.gather(
            tokens.with_values(tf.range(tf.shape(states)[0])), aspects.value_rowids()
        )
        copies = indices.with_values(tf.gather(tokens.values, indices.values))
        copies = mark(copies, spans[:, 0], spans[:, 1], syntax)
        indexed = tf.concat([copies.values, indices.values[:, tf.newaxis]], axis=1)

        def run(padded: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            padded = network.within_positions(padded)
            outputs = network.classify(padded, tf.gather(states, padded[:, :, -1]))
            if network.opinion_tagger:
                return outputs.probabilities, network.opinion_tagger(outputs.states)
            return outputs.probabilities, tf.ones_like(outputs.states[:, :, :3])  # All outside.

        sizes = len(self._task.classes), 3
        probabilities, tags = map_tokens_by_length(
            run, sizes, network.prediction_tokens, copies.with_values(indexed)
        )
        opinions = _at_least_one(to_spans(copies, tags))
        owners = opinions.value_rowids()
        both = tf.cast(tf.concat([tf.gather(spans, owners), opinions.values], axis=1), tf.float32)
        return opinions.with_values(tf.concat([both, tf.gather(probabilities, owners)], axis=1))


def _at_least_one(spans: tf.RaggedTensor) -> tf.RaggedTensor:
    """Gives the span (0, 0) to each row that has none."""
    padded = tf.concat([spans, tf.zeros([spans.nrows(), 1, 2], spans.dtype)], axis=1)
    return keep(padded, (padded.values[:, 1] > 0) | (positions_in(padded) == 0))


def _parser_in_graph(syntax: Syntax) -> _Parser:
    """Returns an op that calls back into Python, to get the marks for aspects just found."""
    load_parser(syntax.parser)  # From inside a graph, its error would be hard to read.

    def parse(texts: np.ndarray, spans: np.ndarray) -> np.ndarray:
        marks = syntax_marks(syntax, [text.decode() for text in texts], spans.tolist())
        return np.array([own.encode() for own in marks], object)

    return lambda *inputs: tf.ensure_shape(tf.numpy_function(parse, inputs, tf.string), [None])
