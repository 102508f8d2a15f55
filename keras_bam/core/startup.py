"""Imports Keras only when it is needed, and without its start-up messages."""

import contextlib
import gc
import importlib
import os
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import wrapt

from keras_bam.core.extras import require_tensorflow


def import_quietly(module: str) -> None:
    """Imports Keras or TensorFlow, with oneDNN and without TensorFlow's start-up messages.

    Set `TF_CPP_MIN_LOG_LEVEL=0` to see them, as when a GPU is not found.
    """
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # TensorFlow turns oneDNN on only with AVX-512, but it doubles BERT's speed with AVX2 too.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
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


@contextlib.contextmanager
def silence() -> Iterator[None]:
    """Shuts standard error, unless TensorFlow's messages have been asked for.

    TensorFlow's port.cc, its converter and LiteRT all write straight to the file
    descriptor, whatever the log level.
    """
    standard_error = os.dup(2)
    try:
        if os.environ.get("TF_CPP_MIN_LOG_LEVEL") != "0":
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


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
