"""Pads texts of similar lengths together, and runs a network over them, in graph ops."""

from collections.abc import Callable, Sequence

import tensorflow as tf

from keras_bam.runtime.batches import WIDTHS


def round_up(length: tf.Tensor) -> tf.Tensor:
    """Returns the width to pad `length` tokens to."""
    widths = tf.constant(WIDTHS)
    return widths[tf.reduce_sum(tf.cast(widths < length, tf.int32))]


def pad(ids: tf.RaggedTensor, rows: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
    """Returns the texts at `rows`, padded with zeros to `width`."""
    starts, ends = tf.gather(ids.row_splits, rows), tf.gather(ids.row_splits, rows + 1)
    indices = tf.ragged.range(starts, ends)
    tokens, channels = indices.with_values(tf.gather(ids.values, indices.values)), ids.shape[2:]
    return tf.ensure_shape(tokens.to_tensor(shape=[-1, width, *channels]), [None, None, *channels])


def map_by_length(
    function: Callable[[tf.Tensor], tf.Tensor],
    outputs: int,
    max_tokens: int,
    ids: tf.RaggedTensor,
) -> tf.Tensor:
    """Runs `function` on padded batches of about `max_tokens`, and restores the texts' order.

    It must give `outputs` numbers for each text. All this is made of graph ops, so it can be
    exported with the model.
    """
    (results,), order = map_batches(
        lambda padded, _: [function(padded)], [outputs], max_tokens, ids
    )
    return tf.gather(results, tf.math.invert_permutation(order))


def map_tokens_by_length(
    function: Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]],
    outputs: tuple[int, int],
    max_tokens: int,
    ids: tf.RaggedTensor,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Does the same for a function that gives numbers for each text, and for each token.

    The tokens' come back end to end, as in `ids.values`.
    """
    lengths = ids.row_lengths()

    def run(padded: tf.Tensor, rows: tf.Tensor) -> list[tf.Tensor]:
        of_texts, of_tokens = function(padded)
        is_token = tf.sequence_mask(tf.gather(lengths, rows), tf.shape(of_tokens)[1])
        return [of_texts, tf.boolean_mask(of_tokens, is_token)]

    (of_texts, of_tokens), order = map_batches(run, outputs, max_tokens, ids)
    indices = tf.math.invert_permutation(order)
    starts = tf.gather(tf.cumsum(tf.gather(lengths, order), exclusive=True), indices)
    tokens = tf.ragged.range(starts, starts + lengths).values
    return tf.gather(of_texts, indices), tf.gather(of_tokens, tokens)


def map_batches(
    function: Callable[[tf.Tensor, tf.Tensor], list[tf.Tensor]],
    outputs: Sequence[int],
    max_tokens: int,
    ids: tf.RaggedTensor,
) -> tuple[list[tf.Tensor], tf.Tensor]:
    """Calls `function(padded, rows)`, which gives matrices with `outputs` columns.

    Returns those end to end, from the longest text to the shortest; and that order of the texts.
    """
    lengths = tf.cast(ids.row_lengths(), tf.int32)
    lengths, order = tf.math.top_k(lengths, tf.size(lengths))

    def step(
        start: tf.Tensor, arrays: list[tf.TensorArray]
    ) -> tuple[tf.Tensor, list[tf.TensorArray]]:
        width = round_up(lengths[start])
        end = start + tf.maximum(max_tokens // width, 1)
        results = function(pad(ids, order[start:end], width), order[start:end])
        return end, [a.write(a.size(), result) for a, result in zip(arrays, results, strict=True)]

    # Each starts with no rows, so that no texts still give a shape.
    empty = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)
    arrays = [empty.write(0, tf.zeros([0, size])) for size in outputs]
    _, arrays = tf.while_loop(lambda start, _: start < tf.size(order), step, (0, arrays))
    pairs = zip(arrays, outputs, strict=True)
    return [tf.ensure_shape(array.concat(), [None, size]) for array, size in pairs], order
