"""Sentiment analysis of short Chinese and English texts, on TensorFlow and Keras.

TensorFlow takes seconds to import, so it is imported only when a name that needs it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from keras_bam.core import startup

if TYPE_CHECKING:
    from keras_bam.bam.model import BAM, build_bam
    from keras_bam.bdpt.model import BDPT, build_bdpt
    from keras_bam.data.reading import read
    from keras_bam.deploy.client import Client
    from keras_bam.distillation.student import distil
    from keras_bam.loading import load, load_predictor, pretrained

__version__ = "0.1.0"
__all__ = [
    "BAM",
    "BDPT",
    "Client",
    "build_bam",
    "build_bdpt",
    "distil",
    "load",
    "load_predictor",
    "pretrained",
    "read",
]

_HOMES = {
    "BAM": "bam.model",
    "Client": "deploy.client",
    "build_bam": "bam.model",
    "BDPT": "bdpt.model",
    "build_bdpt": "bdpt.model",
    "distil": "distillation.student",
    "load": "loading",
    "load_predictor": "loading",
    "pretrained": "loading",
    "read": "data.reading",
}
_PACKAGES = ("datasets", "layers", "sklearn")

startup.register_with_keras("BAM")
startup.register_with_keras("BDPT")


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"keras_bam.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"keras_bam.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'keras_bam' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
