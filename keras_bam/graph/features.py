"""What a model's graph is fed: columns of strings and integers, a chunk of rows at a time."""

import itertools
import math
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
import tensorflow as tf

from keras_bam.core.characters import without_surrogates

Feed: TypeAlias = Mapping[str, Sequence[Any]]
"""`"text"`, and any other inputs of a tokenizer, as lists of the same length."""

INTEGER_INPUTS = ("start", "end")

_LEAST_CHUNK, _MOST_CHUNK = 2**15, 2**20  # In characters.
_THREADS = min(os.cpu_count() or 1, 8)
# TensorFlow's string ops use one core each, but release Python's lock.
_POOL = ThreadPoolExecutor(_THREADS)

_Result = TypeVar("_Result")


class GraphTokenizer(Protocol):
    """What a model asks of its tokenizer.

    Attributes:
        inputs: The names of the tensors that it is called with.
        max_length: The most tokens that it gives for a row; `None` if it reads all.
    """

    inputs: Sequence[str]
    max_length: int | None

    def __call__(self, *args: Any, **kwargs: Any) -> tf.RaggedTensor:
        """Returns what the network reads of each token. A text with none known has none."""

    def tables(self) -> dict[str, Any]:
        """Returns all that a device needs to do the same, as JSON's types."""


def specs(names: Sequence[str]) -> dict[str, tf.TensorSpec]:
    """Returns the type and shape of each input."""
    return {
        name: tf.TensorSpec([None], tf.int32 if name in INTEGER_INPUTS else tf.string, name)
        for name in names
    }


def chunks(texts: Sequence[str], workers: int = 1) -> list[slice]:
    """Cuts `texts` into runs of bounded, about equal size, to share among `workers`."""
    if len(texts) == 1:
        return [slice(0, 1)]
    sizes = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    total = int(sizes.max(initial=0))
    count = workers * math.ceil(total / (workers * _MOST_CHUNK))
    size = max(total // max(count, 1) + 1, _LEAST_CHUNK)
    starts = np.flatnonzero(np.diff(sizes // size, prepend=-1)).tolist()
    return [slice(start, end) for start, end in itertools.pairwise([*starts, len(texts)])]


def map_chunks(function: Callable[[slice], _Result], texts: Sequence[str]) -> list[_Result]:
    """Runs `function` on each chunk of `texts`, on every core; once, if there are no texts."""
    parts = chunks(texts, _THREADS) or [slice(0, 0)]
    return [function(parts[0])] if len(parts) == 1 else list(_POOL.map(function, parts))


def as_bytes(texts: Sequence[str]) -> list[bytes]:
    """Returns `texts` in UTF-8."""
    try:
        return list(map(str.encode, texts))
    except UnicodeEncodeError:
        return [without_surrogates(text).encode() for text in texts]


def as_tensors(feed: Feed, rows: slice = slice(None)) -> dict[str, tf.Tensor]:
    """Returns some rows of `feed` as tensors."""
    return {
        name: tf.constant(column[rows], tf.int32)
        if name in INTEGER_INPUTS
        else tf.constant(as_bytes(column[rows]), tf.string)
        for name, column in feed.items()
    }


def encode(tokenizer: Callable[..., tf.RaggedTensor], feed: Feed) -> list[np.ndarray]:
    """Returns the tokens of each of any number of rows."""
    encoded = []
    for rows in chunks(feed["text"]):
        tokens = tokenizer(**as_tensors(feed, rows))
        encoded += np.split(tokens.values.numpy(), tokens.row_splits.numpy()[1:-1])
    return encoded


def warn_of_cuts(tokenizer: GraphTokenizer, lengths: Sequence[int] | np.ndarray) -> None:
    """Warns if any rows have all the tokens that they may."""
    if tokenizer.max_length and (cut := np.count_nonzero(np.equal(lengths, tokenizer.max_length))):
        warnings.warn(
            f"{cut:,} of the texts reach the model's limit of {tokenizer.max_length} tokens. Of a "
            "longer one it reads the end, and the part around the aspect or else the start.",
            stacklevel=2,
        )
