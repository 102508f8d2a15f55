"""Brings Keras in late and quietly."""

import importlib
import os
import sys
from types import ModuleType
from typing import Any

import wrapt


def import_keras_quietly() -> None:
    """Imports Keras and its back end without TensorFlow's start-up messages.

    Set `TF_CPP_MIN_LOG_LEVEL=0` to see them, as when a GPU is not found.
    """
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "0" or "keras" in sys.modules:
        return
    # TensorFlow's port.cc announces oneDNN before it has read the log level, and
    # writes straight to the file descriptor.
    standard_error = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        importlib.import_module("keras")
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
