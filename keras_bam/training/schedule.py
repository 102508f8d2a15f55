"""How long and how fast to train, for any number of rows."""

import dataclasses
import math
from typing import Protocol, Self

import keras
import numpy as np

from keras_bam.bdpt.adam import FusedAdam

FOR_ONE_RUN = "for_one_run"
"""The name of an optimizer whose rate runs out. It is neither saved nor used by a later `fit`."""

_MAX_EPOCHS = 30
_EPOCHS_WITHOUT_VALIDATION = 6
_MAX_STEPS_AVERAGED = 50
_BERT_BASE_RATE = 4e-5
_FINE_TUNING_STEPS = 600


def check(batch_size: int | None, epochs: int | None, validation_split: float | None) -> None:
    """Refuses values that `fit` cannot work with."""
    for name, value in (("batch_size", batch_size), ("epochs", epochs)):
        if value is not None and value < 1:
            raise ValueError(f"`{name}` must be at least 1, but is {value}.")
    if validation_split is not None and not 0 <= validation_split < 1:
        raise ValueError(f"`validation_split` must be from 0 to below 1, not {validation_split}.")


class Schedule(Protocol):
    """The defaults of `fit`, for one kind of model."""

    def batch_size(self, rows: int) -> int:
        """Returns how many rows make a step."""

    def optimizer(self, steps_per_epoch: int, epochs: int) -> keras.optimizers.Optimizer:
        """Returns a new optimizer."""

    def stopping(
        self, rows: int, validation_rows: int
    ) -> tuple[int, list[keras.callbacks.EarlyStopping]]:
        """Returns the most epochs to run, and the callbacks that may end training sooner."""


@dataclasses.dataclass(frozen=True)
class FromScratch:
    """The schedule of a small network that starts with nothing."""

    learning_rate: float

    def batch_size(self, rows: int) -> int:
        """Returns 64, but less where an epoch would be too few steps, and more where too many."""
        return int(np.clip(64, rows // 1_000, rows // 40).clip(8, 512))

    def optimizer(self, steps_per_epoch: int, epochs: int) -> keras.optimizers.Adam:
        """Returns Adam with a moving average of the weights, which is what is kept."""
        # Over more than an epoch, the average would lag behind a short run.
        steps = min(steps_per_epoch, _MAX_STEPS_AVERAGED)
        return keras.optimizers.Adam(self.learning_rate, use_ema=True, ema_momentum=1 - 1 / steps)

    def stopping(
        self, rows: int, validation_rows: int
    ) -> tuple[int, list[keras.callbacks.EarlyStopping]]:
        """Stops when the held-out loss has not fallen for three epochs."""
        if not validation_rows:
            return _EPOCHS_WITHOUT_VALIDATION, []
        early = keras.callbacks.EarlyStopping(
            min_delta=0.3 / validation_rows,  # With few rows, a small gain is one row's luck.
            patience=3,
            start_from_epoch=1,
            restore_best_weights=True,
        )
        return _MAX_EPOCHS, [early]


@dataclasses.dataclass(frozen=True)
class FineTuning:
    """The schedule of a pretrained encoder: a warm-up, then a decay over a set number of epochs."""

    learning_rate: float

    @classmethod
    def for_width(cls, width: int, learning_rate: float | None) -> Self:
        """Takes the rate that is given, or else one that suits an encoder of this width."""
        return cls(learning_rate or min(_BERT_BASE_RATE * (768 / width) ** 1.5, 2e-3))

    def batch_size(self, rows: int) -> int:
        """Returns 32, or less where that would make too few steps."""
        return int(np.clip(rows // 60, 8, 32))

    def optimizer(self, steps_per_epoch: int, epochs: int) -> keras.optimizers.Adam:
        """Returns Adam, with clipped gradients."""
        warm_up = steps_per_epoch * epochs // 10 + 1
        rate = keras.optimizers.schedules.CosineDecay(
            0.0,
            steps_per_epoch * epochs,
            warmup_target=self.learning_rate,
            warmup_steps=warm_up,
        )
        return FusedAdam(rate, epsilon=1e-6, global_clipnorm=1.0, name=FOR_ONE_RUN)

    def stopping(
        self, rows: int, validation_rows: int
    ) -> tuple[int, list[keras.callbacks.EarlyStopping]]:
        """Runs to the end. The held-out loss rises early, but calibration mends that."""
        return int(np.clip(math.ceil(_FINE_TUNING_STEPS * self.batch_size(rows) / rows), 3, 10)), []
