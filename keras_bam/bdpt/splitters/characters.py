"""Functions of a character, as tables that a graph can read."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from keras_bam.graph.ragged import positions_in

_LAST_CODE = 0x30000  # It stands for all higher code points too.


def look_up(function: Callable[[str], int], codes: tf.Tensor) -> tf.Tensor:
    """Returns `function` of each code point. Its values must be from 0 to 255."""
    return tf.cast(tf.gather(_table(function), tf.minimum(codes, _LAST_CODE)), tf.int32)


class Folding:
    """Replaces each character with the string that `fold(character, *arguments)` gives."""

    def __init__(self, fold: Callable[..., str], *arguments: Any) -> None:
        self._folded, self._splits = map(tf.constant, _folding_table(fold, *arguments))

    def __call__(self, codes: tf.RaggedTensor) -> tuple[tf.RaggedTensor, tf.Tensor]:
        """Returns the new code points, and the position in its text that each comes from."""
        entries = tf.minimum(codes.values, _LAST_CODE)
        read = tf.ragged.range(
            tf.gather(self._splits, entries), tf.gather(self._splits, entries + 1)
        )
        splits = tf.gather(read.row_splits, codes.row_splits)
        folded = tf.RaggedTensor.from_row_splits(
            tf.gather(self._folded, read.values), splits, validate=False
        )
        return folded, tf.gather(positions_in(codes), read.value_rowids())


@functools.cache
def _table(function: Callable[[str], int]) -> np.ndarray:
    return np.array([function(chr(code)) for code in range(_LAST_CODE + 1)], np.uint8)


@functools.cache
def _folding_table(fold: Callable[..., str], *arguments: Any) -> tuple[np.ndarray, np.ndarray]:
    """Returns what all code points fold to, end to end, and where each one's part starts."""
    parts = [fold(chr(code), *arguments) for code in range(_LAST_CODE + 1)]
    folded = np.frombuffer("".join(parts).encode("utf-32-le"), "<i4")
    return folded, np.cumsum([0, *map(len, parts)], dtype=np.int32)
