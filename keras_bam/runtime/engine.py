"""Runs a BAM's network on padded batches of ids."""

import collections
from typing import Any, Protocol

import numpy as np

from keras_bam.core.startup import silence
from keras_bam.text.features import THREADS

_MOST_IDLE = 2 * THREADS
"""Each interpreter keeps its buffers, so only so many are kept after a peak of calls."""


class Engine(Protocol):
    """Runs the functions of `keras_bam.bam.engine`, by name.

    Attributes:
        call_tokens: What one call costs by itself, as a number of tokens.
    """

    call_tokens: int

    def __call__(self, signature: str, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        """Returns the function's outputs. Threads may call it at the same time."""


class LiteRtEngine:
    """An `Engine` over a TFLite model.

    An interpreter serves one call at a time, and has no threads of its own. So there is one
    for each call that is under way, and nothing here can be left locked by a fork.

    Args:
        graph: The TFLite model.
    """

    call_tokens = 400

    def __init__(self, graph: bytes) -> None:
        self._graph = graph
        self._idle: dict[str, collections.deque[Any]] = collections.defaultdict(
            lambda: collections.deque(maxlen=_MOST_IDLE)
        )
        with silence():  # LiteRT prints a line the first time that it runs.
            self("predict", ids=np.zeros((1, 1), np.int32))

    def __call__(self, signature: str, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        """Returns the outputs of one of the model's signatures."""
        idle = self._idle[signature]
        try:
            runner = idle.pop()
        except IndexError:
            from ai_edge_litert.interpreter import Interpreter

            interpreter = Interpreter(model_content=self._graph, num_threads=1)
            runner = interpreter.get_signature_runner(signature)
        outputs = runner(**inputs)
        idle.append(runner)
        return outputs

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._graph,)
