"""What a model asks of its network."""

from typing import Protocol

import keras

from keras_bam.layers.types import Tensor
from keras_bam.networks.verdict import Verdict


class Network(Protocol):
    """Padded ids in, probabilities out.

    Attributes:
        predictor: The functional model, which holds every weight.
        verdict: Its last layer.
    """

    predictor: keras.Model
    verdict: Verdict

    def __call__(
        self, ids: Tensor, own_votes: Tensor | None = None, training: bool = False
    ) -> Tensor:
        """Returns probabilities, as if each text had not added `own_votes` to any count."""
