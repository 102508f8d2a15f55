"""How long and how fast to train a BAM, for any number of rows."""

import dataclasses

import keras
import numpy as np

from keras_bam.training.adam import FusedAdam

_MAX_EPOCHS = 30
_EPOCHS_WITHOUT_VALIDATION = 6
_MAX_STEPS_AVERAGED = 50


@dataclasses.dataclass(frozen=True)
class FromScratch:
    """The schedule of a small network that starts with nothing."""

    learning_rate: float
    optimizer_lasts = True

    def batch_size(self, rows: int) -> int:
        """Returns 64, but less where an epoch would be too few steps, and more where too many."""
        return int(np.clip(64, rows // 1_000, rows // 40).clip(8, 512))

    def optimizer(self, steps_per_epoch: int, epochs: int) -> keras.optimizers.Adam:
        """Returns Adam with a moving average of the weights, which is what is kept."""
        # Over more than an epoch, the average would lag behind a short run.
        steps = min(steps_per_epoch, _MAX_STEPS_AVERAGED)
        return FusedAdam(self.learning_rate, use_ema=True, ema_momentum=1 - 1 / steps)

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
