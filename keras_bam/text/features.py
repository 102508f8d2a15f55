"""What a model's graph takes: columns of strings and integers, a chunk of rows at a time."""

import itertools
import math
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from keras_bam.core.characters import without_surrogates
from keras_bam.core.task import Inputs, Task
from keras_bam.text.syntax import syntax_marks

type Features = Mapping[str, Sequence[Any]]
"""`"text"`, and any other inputs of a tokenizer, as lists of the same length."""

INTEGER_INPUTS = ("start", "end")

_LEAST_CHUNK, _MOST_CHUNK = 2**14, 2**19  # In characters.
THREADS = min(os.process_cpu_count() or 1, 8)


def to_features(task: Task, inputs: Inputs) -> Features:
    """Returns the graph's inputs for these rows. This runs the parser, if the task has one."""
    features = dict(inputs)
    if (spans := features.pop("aspect", None)) is not None:
        features |= {"start": [start for start, _ in spans], "end": [end for _, end in spans]}
    if task.syntax:
        features["syntax"] = syntax_marks(task.syntax, features["text"], spans)
    return features


def chunks(texts: Sequence[str], workers: int = 1) -> list[slice]:
    """Cuts `texts` into runs of bounded, about equal size. There is always at least one."""
    if len(texts) <= 1:
        return [slice(0, len(texts))]
    sizes = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    total = int(sizes[-1])
    count = min(workers * math.ceil(total / (workers * _MOST_CHUNK)), total // _LEAST_CHUNK)
    if count <= 1:
        return [slice(0, len(texts))]
    starts = np.flatnonzero(np.diff(sizes // (total // count + 1), prepend=-1)).tolist()
    return [slice(start, end) for start, end in itertools.pairwise([*starts, len(texts)])]


def map_chunks[Result](function: Callable[[slice], Result], texts: Sequence[str]) -> list[Result]:
    """Runs `function` on each chunk of `texts`, on every core."""
    parts = chunks(texts, THREADS)
    if len(parts) == 1:
        return [function(parts[0])]
    # The threads end with the call. A pool that was kept would have none after a fork.
    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(function, parts))


def as_bytes(texts: Sequence[str]) -> list[bytes]:
    """Returns `texts` in UTF-8."""
    try:
        return list(map(str.encode, texts))
    except UnicodeEncodeError:
        return [without_surrogates(text).encode() for text in texts]
