"""What a model asks of its network."""

import contextlib
import random
from collections.abc import Iterator
from typing import Any, Protocol

import keras

from keras_bam.layers.types import Tensor
from keras_bam.training.head import Head
from keras_bam.training.sigmoid import CalibratedSigmoid
from keras_bam.training.softmax import CalibratedSoftmax


class Network(Protocol):
    """Padded ids in, probabilities out.

    Attributes:
        predictor: The functional model, whose last layer is from `make_head`.
        training_tokens: The most tokens in a training batch, which bounds its memory.
    """

    predictor: keras.Model
    training_tokens: int

    def __call__(self, ids: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """Takes a batch's features and `training` as keywords, and returns probabilities."""


def head_type(multi_label: bool) -> type[Head]:
    """Returns the kind of head for several labels a text, or for one."""
    return CalibratedSigmoid if multi_label else CalibratedSoftmax


def make_head(multi_label: bool) -> Head:
    """Returns a network's last layer."""
    return head_type(multi_label)(name="sigmoid" if multi_label else "softmax")


def mode(training: bool | None) -> dict[str, bool]:
    """Returns a layer's `training` keyword, or no keyword if the mode is not known yet.

    A functional model of Keras 3.16 keeps an explicit `None`, and then never applies dropout.
    """
    return {} if training is None else {"training": training}


@contextlib.contextmanager
def seeding_layers(seed: int) -> Iterator[None]:
    """Seeds the layers made inside, and leaves the program's own random numbers alone."""
    # Keras draws the seed of an unseeded initializer or dropout from `random`.
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)
