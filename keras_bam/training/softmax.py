"""The head for one label a text."""

import keras
import numpy as np
from keras import ops

from keras_bam.layers.types import Shape, Tensor
from keras_bam.training.calibration import fit_inverse_temperature, rescale
from keras_bam.training.head import Head, mark_largest

LOSSES = ("sparse_categorical_crossentropy", "categorical_crossentropy")
"""For labels, and for probabilities."""

_VERY_LOW = -1e9


@keras.saving.register_keras_serializable("keras_bam")
class CalibratedSoftmax(Head):
    """A softmax with a temperature."""

    def build(self, logits_shape: Shape, is_read_shape: Shape) -> None:
        self.inverse_temperature = self.add_weight(
            (), "ones", trainable=False, name="inverse_temperature"
        )
        self.class_prior = self.add_weight(
            logits_shape[1:], "zeros", trainable=False, name="class_prior"
        )

    @staticmethod
    def loss_and_metric(is_soft: bool) -> tuple[str, str]:
        return LOSSES[is_soft], "accuracy"

    def reset_calibration(self) -> None:
        self.inverse_temperature.assign(1.0)

    def calibrate(
        self, probabilities: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        factor = fit_inverse_temperature(probabilities, targets, weights)
        self.inverse_temperature.assign(factor)
        return rescale(probabilities, factor)

    def chosen(self, logits: Tensor) -> Tensor:
        return mark_largest(logits)

    def log_odds(self, logits: Tensor, chosen: Tensor) -> Tensor:
        logits = self.inverse_temperature * logits
        return ops.sum(logits * chosen, axis=1) - ops.logsumexp(logits + _VERY_LOW * chosen, axis=1)

    def _activate(self, logits: Tensor) -> Tensor:
        return ops.softmax(self.inverse_temperature * logits)
