"""The head for several labels a text."""

from typing import Any

import keras
import numpy as np
from keras import ops

from keras_bam.layers.types import Shape, Tensor
from keras_bam.training.calibration import choose_thresholds, fit_platt_scaling, rescale_labels
from keras_bam.training.head import Head, mark_largest

_EVEN_ODDS = 0.5


@keras.saving.register_keras_serializable("keras_bam")
def summed_binary_crossentropy(targets: Tensor, probabilities: Tensor) -> Tensor:
    """Returns each text's negative log-likelihood. A mean would shrink with more labels."""
    return ops.sum(ops.binary_crossentropy(targets, probabilities), axis=-1)


@keras.saving.register_keras_serializable("keras_bam")
def subset_accuracy(targets: Tensor, probabilities: Tensor) -> Tensor:
    """Says of each text whether all its labels are right, at a threshold of one half."""
    agrees = ops.equal(targets >= _EVEN_ODDS, probabilities >= _EVEN_ODDS)
    return ops.cast(ops.all(agrees, axis=-1), probabilities.dtype)


@keras.saving.register_keras_serializable("keras_bam")
class CalibratedSigmoid(Head):
    """A sigmoid for each label, with its own temperature, offset and threshold."""

    def build(self, logits_shape: Shape, is_read_shape: Shape) -> None:
        def for_each_label(name: str, value: float) -> keras.Variable:
            start = keras.initializers.Constant(value)
            return self.add_weight(logits_shape[1:], start, trainable=False, name=name)

        self.inverse_temperature = for_each_label("inverse_temperature", 1)
        self.offset = for_each_label("offset", 0)
        self.thresholds = for_each_label("thresholds", _EVEN_ODDS)
        self.class_prior = for_each_label("class_prior", 0)

    def decision_thresholds(self) -> tuple[float, ...]:
        return tuple(self.thresholds.numpy().tolist())

    @staticmethod
    def loss_and_metric(is_soft: bool) -> tuple[Any, Any]:
        return summed_binary_crossentropy, subset_accuracy

    def reset_calibration(self) -> None:
        for weight, value in zip(self.calibration, (1, 0, _EVEN_ODDS), strict=True):
            weight.assign(np.full(weight.shape, value))

    def calibrate(
        self, probabilities: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        factors, offsets = fit_platt_scaling(probabilities, targets, weights)
        calibrated = rescale_labels(probabilities, factors, offsets)
        self.inverse_temperature.assign(factors)
        self.offset.assign(offsets)
        self.thresholds.assign(choose_thresholds(calibrated, targets, weights))
        return calibrated

    def chosen(self, logits: Tensor) -> Tensor:
        probabilities = self._activate(logits)
        passes = ops.cast(probabilities >= self.thresholds, logits.dtype)
        return passes + mark_largest(probabilities) * (1 - ops.max(passes, axis=1, keepdims=True))

    def log_odds(self, logits: Tensor, chosen: Tensor) -> Tensor:
        return ops.sum(self._calibrated(logits) * chosen, axis=1)

    def _activate(self, logits: Tensor) -> Tensor:
        return ops.sigmoid(self._calibrated(logits))

    def _calibrated(self, logits: Tensor) -> Tensor:
        return logits * self.inverse_temperature + self.offset
