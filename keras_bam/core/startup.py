"""Brings Keras in late and quietly."""

import contextlib
import gc
import importlib
import json
import os
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

import wrapt


def import_quietly(module: str) -> None:
    """Imports Keras or TensorFlow, with oneDNN and without TensorFlow's start-up messages.

    Set `TF_CPP_MIN_LOG_LEVEL=0` to see them, as when a GPU is not found.
    """
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # By itself TensorFlow takes oneDNN only with AVX-512, yet it doubles BERT's products on AVX2.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    if module not in sys.modules:
        was_collecting = gc.isenabled()
        gc.disable()  # A million new objects that all stay set off many useless collections.
        try:
            with silence():
                importlib.import_module(module)
        finally:
            if was_collecting:
                gc.enable()


def suit_tensorflow_to(model: Path) -> None:
    """Sets TensorFlow up for a process that will only answer with this saved model.

    BAM's ops are too small to gain from oneDNN, which keeps a kernel for each shape that it
    meets, or from being split among threads: it gives each core a chunk of texts instead.
    """
    with contextlib.suppress(Exception):  # A damaged file is for `load` to report.
        if "tensorflow" not in sys.modules and saved_class(model) == "keras_bam>BAM":
            os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
            os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")


def saved_class(model: Path | BinaryIO) -> str:
    """Returns the registered name of the class in a `.keras` file, without importing Keras."""
    with zipfile.ZipFile(model) as archive:
        return str(json.loads(archive.read("config.json"))["registered_name"])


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
