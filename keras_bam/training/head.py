"""The last layer of a network, which holds all that depends on the kind of labels."""

import abc
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from keras_bam.layers.types import Shape, Tensor


class Head(keras.layers.Layer, abc.ABC):
    """Turns logits into calibrated probabilities. A text that was not read gets the class prior.

    None of its weights is set by gradients.

    Call arguments:
        logits: Of shape `(batch, classes)`.
        is_read: Booleans of shape `(batch, 1)`: whether the text has any token.
    """

    class_prior: keras.Variable

    def call(self, logits: Tensor, is_read: Tensor) -> Any:
        """Returns probabilities of the same shape as `logits`."""
        return ops.where(is_read, self._activate(logits), ops.convert_to_tensor(self.class_prior))

    def compute_output_shape(self, logits_shape: Shape, is_read_shape: Shape) -> Shape:
        """As in Keras."""
        return logits_shape

    @property
    def calibration(self) -> list[keras.Variable]:
        """The weights that `calibrate` sets."""
        return [weight for weight in self.weights if weight is not self.class_prior]

    def decision_thresholds(self) -> tuple[float, ...]:
        """Returns each label's threshold, if the head has any."""
        return ()

    @staticmethod
    @abc.abstractmethod
    def loss_and_metric(is_soft: bool) -> tuple[Any, Any]:
        """Returns what to compile with, for labels or else for probabilities."""

    @abc.abstractmethod
    def reset_calibration(self) -> None:
        """Makes the probabilities those of the plain logits, as training needs them."""

    @abc.abstractmethod
    def calibrate(
        self, probabilities: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Fits itself to held-out rows, and returns what their `probabilities` have become."""

    @abc.abstractmethod
    def chosen(self, logits: Tensor) -> Tensor:
        """Returns a 1 for each class that a text gets, or else for its likeliest one."""

    @abc.abstractmethod
    def log_odds(self, logits: Tensor, chosen: Tensor) -> Tensor:
        """Returns each text's calibrated log-odds, summed over the classes that are `chosen`."""

    @abc.abstractmethod
    def _activate(self, logits: Tensor) -> Tensor:
        """Returns the calibrated probabilities."""


def mark_largest(values: Tensor) -> Tensor:
    """Returns a 1 at each row's largest value. TFLite cannot run Keras's own `one_hot`."""
    return tf.one_hot(tf.argmax(values, axis=1), values.shape[1])
