"""How long and how fast to train, for any number of rows."""

import dataclasses
from typing import Protocol

import keras
import numpy as np

_MAX_EPOCHS = 30
_EPOCHS_WITHOUT_VALIDATION = 6
_MAX_STEPS_AVERAGED = 50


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

    def optimizer(self, steps_per_epoch: int) -> keras.optimizers.Optimizer:
        """Returns a new optimizer."""

    def stopping(self, validation_rows: int) -> tuple[int, list[keras.callbacks.EarlyStopping]]:
        """Returns the most epochs to run, and the callbacks that may end training sooner."""


@dataclasses.dataclass(frozen=True)
class FromScratch:
    """The schedule of a small network that starts with nothing."""

    learning_rate: float

    def batch_size(self, rows: int) -> int:
        """Returns 64, but less where an epoch would be too few steps, and more where too many."""
        return int(np.clip(64, rows // 1_000, rows // 40).clip(8, 512))

    def optimizer(self, steps_per_epoch: int) -> keras.optimizers.Adam:
        """Returns Adam with a moving average of the weights, which is what is kept."""
        # Over more than an epoch, the average would lag behind a short run.
        steps = min(steps_per_epoch, _MAX_STEPS_AVERAGED)
        return keras.optimizers.Adam(self.learning_rate, use_ema=True, ema_momentum=1 - 1 / steps)

    def stopping(self, validation_rows: int) -> tuple[int, list[keras.callbacks.EarlyStopping]]:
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
