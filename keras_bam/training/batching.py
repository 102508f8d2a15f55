"""Batches of texts of about the same length, so that little of the work is padding."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

# Past this, a training batch is cut short: one long text must not set a batch's memory.
_MAX_TRAINING_TOKENS = 2**17
# Small enough for a batch's activations to stay in the processor's cache.
_PREDICTION_TOKENS = 2**14
# oneDNN compiles a kernel for each shape that it meets, so batches have few widths.
_WIDTHS = np.unique(np.ceil(2 ** np.arange(0, 30, 1 / 6))).astype(np.int32)


class Shuffler(keras.callbacks.Callback):
    """Ties the order of the rows to the epoch, however often Keras opens the dataset."""

    def __init__(self, *seed: int) -> None:
        super().__init__()
        self._seed = seed
        self._epoch = 0

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        """Moves on to the epoch's own order."""
        self._epoch = epoch

    def rng(self) -> np.random.Generator:
        """Returns this epoch's random numbers, from their start."""
        return np.random.default_rng([*self._seed, self._epoch])


def batches(
    texts: Sequence[np.ndarray],
    own_votes: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    batch_size: int,
    shuffler: Shuffler | None = None,
    replicas: int = 1,
) -> tf.data.Dataset:
    """Returns one epoch of `({"ids", "own_votes"}, targets, weights)`.

    Args:
        texts: Each text's ids.
        own_votes: What each text has added to the network's counts.
        targets: Each text's class number.
        weights: Each text's weight in the loss.
        batch_size: Texts in a batch.
        shuffler: Draws other batches, in another order, for each epoch. Without it,
            they are the same each time.
        replicas: How many devices share each batch.
    """
    lengths = np.array(list(map(len, texts)))
    ids = tf.RaggedTensor.from_row_lengths(np.concatenate(texts), lengths)
    row_lengths = tf.constant(lengths, tf.int32)
    ends = _batch_ends(np.sort(lengths), batch_size)
    columns = [tf.constant(column) for column in (own_votes, targets, weights)]

    def plan() -> tuple[np.ndarray, np.ndarray]:
        if shuffler is None:
            return np.argsort(lengths, kind="stable"), np.diff(ends, prepend=0)
        rng = shuffler.rng()
        # The noise lets a text meet other neighbours in each epoch.
        order = np.argsort(lengths * rng.uniform(0.85, 1.15, len(lengths)))
        groups = np.split(order, ends[:-1])
        groups = [groups[i] for i in rng.permutation(len(groups))]
        return np.concatenate(groups), np.array(list(map(len, groups)))

    @tf.autograph.experimental.do_not_convert
    def epoch(_: tf.Tensor) -> tf.data.Dataset:
        rows, sizes = tf.numpy_function(plan, [], [tf.int64, tf.int64])
        groups = tf.RaggedTensor.from_row_lengths(tf.reshape(rows, [-1]), tf.reshape(sizes, [-1]))
        return tf.data.Dataset.from_tensor_slices(groups)

    @tf.autograph.experimental.do_not_convert
    def gather(rows: tf.Tensor) -> tuple[tf.Tensor, ...]:
        # Each replica averages its own share, and fails on an empty one. So a batch is filled
        # up with repeats that weigh nothing, and its own rows weigh that much more.
        size = tf.size(rows)
        places = tf.range(size + -size % replicas)
        rows = tf.gather(rows, places % size)
        votes, truth, weight = (tf.gather(column, rows) for column in columns)
        weight *= tf.cast(tf.where(places < size, tf.size(rows) / size, 0), weight.dtype)
        width = _round_up(tf.reduce_max(tf.gather(row_lengths, rows)))
        return {"ids": _pad(ids, rows, width), "own_votes": votes}, truth, weight

    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
    dataset = tf.data.Dataset.range(1).flat_map(epoch).map(gather).with_options(options)
    return dataset.apply(tf.data.experimental.assert_cardinality(len(ends))).prefetch(2)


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
    function: Callable[..., tf.Tensor], outputs: int, ids: tf.RaggedTensor, *columns: tf.Tensor
) -> tf.Tensor:
    """Runs `function` on padded batches of texts, and restores their order.

    It must give `outputs` numbers for each text. After the ids, it gets the batch's rows of each
    of `columns`. All this is made of graph ops, so it can be exported with the model.
    """
    lengths = tf.cast(ids.row_lengths(), tf.int32)
    lengths, order = tf.math.top_k(lengths, tf.size(lengths))

    def step(start: tf.Tensor, results: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        width = _round_up(lengths[start])
        end = start + tf.maximum(_PREDICTION_TOKENS // width, 1)
        rows = order[start:end]
        result = function(_pad(ids, rows, width), *(tf.gather(column, rows) for column in columns))
        return end, results.write(results.size(), result)

    results = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)
    results = results.write(0, tf.zeros([0, outputs]))  # So that no texts give no rows.
    _, results = tf.while_loop(lambda start, _: start < tf.size(order), step, (0, results))
    return tf.gather(results.concat(), tf.math.invert_permutation(order))


def _batch_ends(sorted_lengths: np.ndarray, batch_size: int) -> list[int]:
    ends = [0]
    while ends[-1] < len(sorted_lengths):
        widths = sorted_lengths[ends[-1] : ends[-1] + batch_size]
        fitting = np.count_nonzero(widths * np.arange(1, len(widths) + 1) <= _MAX_TRAINING_TOKENS)
        ends.append(ends[-1] + max(int(fitting), 1))
    return ends[1:]
