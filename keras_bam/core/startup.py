"""Imports Keras only when it is needed, and without its start-up messages."""

import contextlib
import gc
import importlib
import os
import sys
import threading
from types import ModuleType
from typing import Any

import wrapt

from keras_bam.core.extras import require_tensorflow


class _Silence:
    """Counts the threads that have shut standard error, so that the last one opens it again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._blocks = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._blocks:
                self._standard_error = os.dup(2)
                with open(os.devnull, "wb") as nowhere:
                    os.dup2(nowhere.fileno(), 2)
            self._blocks += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._blocks -= 1
            if not self._blocks:
                os.dup2(self._standard_error, 2)
                os.close(self._standard_error)


_SILENCE = _Silence()


def import_quietly(module: str) -> None:
    """Imports Keras or TensorFlow, with oneDNN and without TensorFlow's start-up messages.

    TensorFlow then takes a GPU's memory as it needs it, and not all at once.
    Set `TF_CPP_MIN_LOG_LEVEL=0` to see the start-up messages, for example when a GPU is not found.
    """
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # TensorFlow turns oneDNN on only with AVX-512, but it doubles BERT's speed with AVX2 too.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if not sys.modules.get(module):
        require_tensorflow()
        was_collecting = gc.isenabled()
        gc.disable()  # The import makes a million objects, and none of them is garbage.
        try:
            with silence():
                importlib.import_module(module)
        finally:
            if was_collecting:
                gc.enable()


def silence() -> contextlib.AbstractContextManager[None]:
    """Shuts standard error, unless TensorFlow's messages have been asked for.

    TensorFlow's port.cc, its converter and LiteRT all write straight to the file
    descriptor, whatever the log level.
    """
    return contextlib.nullcontext() if os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "0" else _SILENCE


def register_with_keras(name: str) -> None:
    """Lets `keras.saving.load_model` open a model whose class is not imported yet.

    Keras imports no outside module to load a file. So as soon as Keras is imported, a
    stand-in is registered, which the real class replaces when it is defined.
    """

    class StandIn:
        @staticmethod
        def from_config(config: dict[str, Any]) -> Any:
            return getattr(sys.modules["keras_bam"], name).from_config(config)

    def register(keras: ModuleType) -> None:
        keras.saving.get_custom_objects().setdefault(f"keras_bam>{name}", StandIn)

    wrapt.register_post_import_hook(register, "keras")
