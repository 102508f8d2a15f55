"""What a model asks of its network."""

from typing import Protocol

import keras

from keras_bam.layers.types import Tensor
from keras_bam.training.softmax import Verdict


class Network(Protocol):
    """Padded ids in, probabilities out.

    Attributes:
        predictor: The functional model, which holds every weight.
        verdict: Its last layer.
        training_tokens: The most tokens in a batch, which bounds its memory.
        prediction_tokens: Few enough for a batch's activations to stay in the processor's cache.
    """

    predictor: keras.Model
    verdict: Verdict
    training_tokens: int
    prediction_tokens: int

    def __call__(
        self, ids: Tensor, own_votes: Tensor | None = None, training: bool = False
    ) -> Tensor:
        """Returns probabilities, as if each text had not added `own_votes` to any count."""
