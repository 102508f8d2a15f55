"""The dataset of padded batches that an epoch goes through."""

from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

from keras_bam.graph.padding import pad, round_up
from keras_bam.training.plan import Shuffler, plan_epoch


def batches(
    texts: Sequence[np.ndarray],
    columns: tuple[Mapping[str, np.ndarray], np.ndarray, np.ndarray],
    group_ids: np.ndarray,
    batch_size: int,
    max_tokens: int,
    shuffler: Shuffler | None = None,
    replicas: int = 1,
) -> tf.data.Dataset:
    """Returns one epoch of `(features, targets, weights)`, with the `"ids"` among the features.

    Args:
        texts: Each text's ids.
        columns: Each text's other features; its class index or its probabilities; and its weight.
        group_ids: A number from 0 for each row. Rows that share one stand together in a batch,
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
    tensors = tf.nest.map_structure(tf.constant, columns)
    order = np.argsort(group_ids, kind="stable")
    members = tf.RaggedTensor.from_value_rowids(order, group_ids[order])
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
        indices = tf.range(size + -size % replicas)
        rows = tf.gather(rows, indices % size)
        features, truth, weight = tf.nest.map_structure(lambda c: tf.gather(c, rows), tensors)
        weight *= tf.cast(tf.where(indices < size, tf.size(rows) / size, 0), weight.dtype)
        width = round_up(tf.reduce_max(tf.gather(row_lengths, rows)))
        return {"ids": pad(ids, rows, width), **features}, truth, weight

    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
    dataset = tf.data.Dataset.range(1).flat_map(epoch).map(gather).with_options(options)
    return dataset.apply(tf.data.experimental.assert_cardinality(len(plan()[1]))).prefetch(2)


def is_batches(data: object) -> bool:
    """Says whether `data` came from `batches`, and not from a user."""
    spec = getattr(data, "element_spec", None)
    return isinstance(spec, tuple) and isinstance(spec[0], dict) and "ids" in spec[0]
