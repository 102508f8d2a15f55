"""The settings of one run: those that the user gave, and a model's defaults for the rest."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Protocol

import keras

_LEAST_STEPS = 60


@dataclasses.dataclass(frozen=True)
class RunSettings:
    """The arguments of `fit` that have these names."""

    batch_size: int | None
    epochs: int | None
    initial_epoch: int
    verbose: int | str
    callbacks: Sequence[keras.callbacks.Callback]
    backup: str | os.PathLike[str] | None

    def __post_init__(self) -> None:
        for name, value in (("batch_size", self.batch_size), ("epochs", self.epochs)):
            if value is not None and value < 1:
                raise ValueError(f"`{name}` must be at least 1, but is {value}.")


class Schedule(Protocol):
    """The defaults of `fit`, for one kind of model."""

    @property
    def optimizer_lasts(self) -> bool:
        """Whether its optimizer is saved with the model, and used by a later `fit`."""

    def batch_size(self, rows: int) -> int:
        """Returns how many rows make a step."""

    def optimizer(self, steps_per_epoch: int, epochs: int) -> keras.optimizers.Optimizer:
        """Returns a new optimizer."""

    def stopping(
        self, rows: int, validation_rows: int
    ) -> tuple[int, list[keras.callbacks.EarlyStopping]]:
        """Returns the most epochs to run, and the callbacks that may end training sooner."""


def batch_size_for(schedule: Schedule, rows: int, replicas: int) -> int:
    """Gives each device a batch of the schedule's size, as far as an epoch keeps enough steps."""
    size = schedule.batch_size(rows)
    return max(size, min(size * replicas, rows // _LEAST_STEPS))
