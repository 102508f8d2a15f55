"""What a model asks of its network."""

import contextlib
import random
from collections.abc import Iterator
from typing import Any, Protocol

import keras

from keras_bam.layers.types import Tensor
from keras_bam.training.softmax import CalibratedSoftmax


class Network(Protocol):
    """Padded ids in, probabilities out.

    Attributes:
        predictor: The functional model.
        softmax: Its last layer.
        training_tokens: The most tokens in a training batch, which bounds its memory.
    """

    predictor: keras.Model
    softmax: CalibratedSoftmax
    training_tokens: int

    def __call__(self, ids: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """Takes a batch's features and `training` as keywords, and returns probabilities."""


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
