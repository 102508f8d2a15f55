"""How long and how fast to fine-tune a BERT, for any number of rows."""

import dataclasses
import math
from typing import Self

import keras
import numpy as np

from keras_bam.training.adam import FusedAdam

_BERT_BASE_RATE = 4e-5
_RATE_WITH_FROZEN_LAYERS = 6e-5
_FINE_TUNING_STEPS = 550


@dataclasses.dataclass(frozen=True)
class FineTuning:
    """The schedule of a pretrained encoder: a warm-up, then a decay over a set number of epochs."""

    learning_rate: float
    optimizer_lasts = False  # Its rate falls to zero at the end of the run.

    @classmethod
    def for_encoder(cls, width: int, has_frozen_layers: bool, learning_rate: float | None) -> Self:
        """Takes the rate that is given, or else one that suits the encoder."""
        rate = _RATE_WITH_FROZEN_LAYERS if has_frozen_layers else _BERT_BASE_RATE
        return cls(learning_rate or min(rate * (768 / width) ** 1.5, 2e-3))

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
        return FusedAdam(rate, epsilon=1e-6, global_clipnorm=1.0)

    def stopping(
        self, rows: int, validation_rows: int
    ) -> tuple[int, list[keras.callbacks.EarlyStopping]]:
        """Runs to the end. The held-out loss rises early, but calibration mends that."""
        return int(np.clip(math.ceil(_FINE_TUNING_STEPS * self.batch_size(rows) / rows), 3, 10)), []
