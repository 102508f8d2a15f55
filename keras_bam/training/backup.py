"""Lets a killed run go on from its last whole epoch."""

import os
import zipfile
from pathlib import Path
from typing import Any

import keras
import numpy as np

from keras_bam.core.atomic import replacing
from keras_bam.training import distribution

_STOPPER_STATE = ("wait", "best", "best_epoch")


class Backup(keras.callbacks.Callback):
    """Keeps the state of a run in one file, which is written anew for each epoch.

    Keras's `BackupAndRestore` forgets early stopping's best epoch, and would put the
    weights of one run into another, on other data.

    Args:
        path: The file. It is removed when training ends.
        run: A digest of the data and the settings. A file with another is not restored.
        stoppers: Early stopping, whose state is kept too. They must come before this callback.
    """

    def __init__(
        self, path: str | os.PathLike[str], run: str, stoppers: list[keras.callbacks.EarlyStopping]
    ) -> None:
        super().__init__()
        self._path = Path(path)
        self._run = run
        self._stoppers = stoppers
        self._has_news = False
        self.epoch = 0
        """How many epochs the file holds."""
        if self._path.exists():
            if not zipfile.is_zipfile(self._path):
                raise ValueError(f"{path} is not a backup. Remove it, or name another file.")
            with np.load(self._path) as saved:
                self.epoch = int(saved["epoch"]) if saved.get("run") == run else 0

    def on_train_begin(self, logs: Any = None) -> None:
        if not self.epoch:
            return
        with np.load(self._path) as saved:
            for place, variable in enumerate(self._variables()):
                variable.assign(saved[f"variable_{place}"])
            for stopper in self._stoppers if "best" in saved else ():
                vars(stopper).update({name: saved[name].item() for name in _STOPPER_STATE})
                stopper.best_weights = [saved[f"best_{i}"] for i in range(len(self.model.weights))]

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        # Not at an epoch's end, when the weights are swapped with their averages.
        if self._has_news and distribution.is_chief(self.model.distribute_strategy):
            state = {f"variable_{i}": v.numpy() for i, v in enumerate(self._variables())}
            for stopper in (s for s in self._stoppers if s.best_weights is not None):
                state |= {name: getattr(stopper, name) for name in _STOPPER_STATE}
                state |= {f"best_{i}": weight for i, weight in enumerate(stopper.best_weights)}
            with replacing(self._path) as draft, draft.open("wb") as file:
                np.savez(file, run=self._run, epoch=epoch, **state)
        self._has_news = True

    def on_train_end(self, logs: Any = None) -> None:
        if distribution.is_chief(self.model.distribute_strategy):
            self._path.unlink(missing_ok=True)

    def _variables(self) -> list[keras.Variable]:
        return [*self.model.trainable_weights, *self.model.optimizer.variables]
