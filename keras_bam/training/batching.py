"""Padded batches, for training and for prediction."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from keras_bam.training.plan import Shuffler, plan_epoch

# oneDNN compiles a kernel for each shape that it meets, so batches have few widths.
_WIDTHS = np.unique(np.ceil(2 ** np.arange(0, 30, 1 / 6))).astype(np.int32)


def batches(
    texts: Sequence[np.ndarray],
    columns: Sequence[np.ndarray],
    bundles: np.ndarray,
    batch_size: int,
    max_tokens: int,
    shuffler: Shuffler | None = None,
    replicas: int = 1,
) -> tf.data.Dataset:
    """Returns one epoch of `({"ids", "own_votes"}, targets, weights)`.

    Args:
        texts: Each text's ids.
        columns: What each text has added to the network's counts; its class number or its
            probabilities; and its weight in the loss.
        bundles: A number from 0 for each row. Rows that share one stand together in a batch,
            and count as one text.
        batch_size: Texts in a batch.
        max_tokens: The most tokens in a batch.
        shuffler: Draws other batches, in another order, for each epoch. Without it,
            they are the same each time.
        replicas: How many devices share each batch.
    """
    lengths = np.array(list(map(len, texts)))
    ids = tf.RaggedTensor.from_row_lengths(np.concatenate(texts), lengths)
    row_lengths = tf.constant(lengths, tf.int32)
    tensors = list(map(tf.constant, columns))
    order = np.argsort(bundles, kind="stable")
    members = tf.RaggedTensor.from_value_rowids(order, bundles[order])
    widths = lengths[order[members.row_starts().numpy()]]

    def plan() -> tuple[np.ndarray, np.ndarray]:
        groups = plan_epoch(widths, batch_size, max_tokens, shuffler.rng() if shuffler else None)
        return np.concatenate(groups), np.array(list(map(len, groups)))

    @tf.autograph.experimental.do_not_convert
    def epoch(_: tf.Tensor) -> tf.data.Dataset:
        rows, sizes = tf.numpy_function(plan, [], [tf.int64, tf.int64])
        groups = tf.RaggedTensor.from_row_lengths(tf.reshape(rows, [-1]), tf.reshape(sizes, [-1]))
        return tf.data.Dataset.from_tensor_slices(groups)

    @tf.autograph.experimental.do_not_convert
    def gather(numbers: tf.Tensor) -> tuple[tf.Tensor, ...]:
        rows = tf.gather(members, numbers).values
        # Each replica averages its own share, and fails on an empty one. So a batch is filled
        # up with repeats that weigh nothing, and its own rows weigh that much more.
        size = tf.size(rows)
        places = tf.range(size + -size % replicas)
        rows = tf.gather(rows, places % size)
        votes, truth, weight = (tf.gather(column, rows) for column in tensors)
        weight *= tf.cast(tf.where(places < size, tf.size(rows) / size, 0), weight.dtype)
        width = _round_up(tf.reduce_max(tf.gather(row_lengths, rows)))
        return {"ids": _pad(ids, rows, width), "own_votes": votes}, truth, weight

    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
    dataset = tf.data.Dataset.range(1).flat_map(epoch).map(gather).with_options(options)
    return dataset.apply(tf.data.experimental.assert_cardinality(len(plan()[1]))).prefetch(2)


def is_batches(data: object) -> bool:
    """Says whether `data` came from `batches`, and not from a user."""
    spec = getattr(data, "element_spec", None)
    return isinstance(spec, tuple) and isinstance(spec[0], dict) and "ids" in spec[0]


def _round_up(length: tf.Tensor) -> tf.Tensor:
    widths = tf.constant(_WIDTHS)
    return widths[tf.reduce_sum(tf.cast(widths < length, tf.int32))]


def _pad(ids: tf.RaggedTensor, rows: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
    """Returns the texts at `rows`, padded with zeros to `width`."""
    starts, ends = tf.gather(ids.row_splits, rows), tf.gather(ids.row_splits, rows + 1)
    places = tf.ragged.range(starts, ends)
    tokens, channels = places.with_values(tf.gather(ids.values, places.values)), ids.shape[2:]
    return tf.ensure_shape(tokens.to_tensor(shape=[-1, width, *channels]), [None, None, *channels])


def map_by_length(
    function: Callable[..., tf.Tensor],
    outputs: int,
    max_tokens: int,
    ids: tf.RaggedTensor,
    *columns: tf.Tensor,
) -> tf.Tensor:
    """Runs `function` on padded batches of about `max_tokens`, and restores the texts' order.

    It must give `outputs` numbers for each text. After the ids, it gets the batch's rows of
    each of `columns`. All this is made of graph ops, so it can be exported with the model.
    """

    def run(padded: tf.Tensor, rows: tf.Tensor) -> list[tf.Tensor]:
        return [function(padded, *(tf.gather(column, rows) for column in columns))]

    (results,), order = _by_length(run, [outputs], max_tokens, ids)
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

    (of_texts, of_tokens), order = _by_length(run, outputs, max_tokens, ids)
    places = tf.math.invert_permutation(order)
    starts = tf.gather(tf.cumsum(tf.gather(lengths, order), exclusive=True), places)
    tokens = tf.ragged.range(starts, starts + lengths).values
    return tf.gather(of_texts, places), tf.gather(of_tokens, tokens)


def _by_length(
    function: Callable[[tf.Tensor, tf.Tensor], list[tf.Tensor]],
    outputs: Sequence[int],
    max_tokens: int,
    ids: tf.RaggedTensor,
) -> tuple[list[tf.Tensor], tf.Tensor]:
    """Returns the function's results, from the longest text to the shortest, and that order."""
    lengths = tf.cast(ids.row_lengths(), tf.int32)
    lengths, order = tf.math.top_k(lengths, tf.size(lengths))

    def step(
        start: tf.Tensor, arrays: list[tf.TensorArray]
    ) -> tuple[tf.Tensor, list[tf.TensorArray]]:
        width = _round_up(lengths[start])
        end = start + tf.maximum(max_tokens // width, 1)
        results = function(_pad(ids, order[start:end], width), order[start:end])
        return end, [a.write(a.size(), result) for a, result in zip(arrays, results, strict=True)]

    # Each starts with no rows, so that no texts still give a shape.
    empty = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)
    arrays = [empty.write(0, tf.zeros([0, size])) for size in outputs]
    _, arrays = tf.while_loop(lambda start, _: start < tf.size(order), step, (0, arrays))
    pairs = zip(arrays, outputs, strict=True)
    return [tf.ensure_shape(array.concat(), [None, size]) for array, size in pairs], order
