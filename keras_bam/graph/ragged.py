"""Graph ops on ragged rows, which both tokenizers are made of."""

from typing import Any

import numpy as np
import tensorflow as tf


def positions_in(rows: tf.RaggedTensor) -> tf.Tensor:
    """Returns each value's position in its row."""
    return tf.cast(tf.ragged.range(rows.row_lengths()).values, tf.int32)


def matched_spans(
    matcher: Any, codes: tf.RaggedTensor
) -> tuple[tf.RaggedTensor, tf.Tensor, tf.Tensor]:
    """Tokenises code points. Returns the ids, and each one's first and last of `codes.values`."""
    ids, starts, ends = matcher.tokenize_with_offsets(tf.strings.unicode_encode(codes, "UTF-8"))
    # The matcher counts bytes.
    sizes = 1 + sum(tf.cast(codes.values >= limit, tf.int64) for limit in (0x80, 0x800, 0x10000))
    first_bytes = tf.pad(tf.cumsum(sizes), [[1, 0]])
    row_starts = tf.gather(tf.gather(first_bytes, codes.row_starts()), ids.value_rowids())
    first, after = (tf.searchsorted(first_bytes, row_starts + at.values) for at in (starts, ends))
    return ids, first, after - 1


def to_rows(rows: tf.RaggedTensor) -> list[np.ndarray]:
    """Returns an array for each row."""
    return np.split(rows.values.numpy(), rows.row_splits.numpy()[1:])[:-1]


def keep(rows: tf.RaggedTensor, wanted: tf.Tensor) -> tf.RaggedTensor:
    """Does what `tf.ragged.boolean_mask` does, several times as fast."""
    kept = tf.where(wanted)[:, 0]
    splits = tf.searchsorted(kept, rows.row_splits, out_type=tf.int64)
    return tf.RaggedTensor.from_row_splits(tf.gather(rows.values, kept), splits, validate=False)
