"""Progress, on standard error. Keras's own bar writes to standard output."""

import itertools
import statistics
import sys
import time
from typing import Any

import keras
from tqdm import tqdm

PROGRESS_ONLY = -1
"""The `verbose` of a caller that prints the held-out figures itself."""

_STEPS_TIMED = 12


class Progress(keras.callbacks.Callback):
    """Prints a line for each epoch, a bar within it, and at the start an estimate of the time.

    Args:
        bar: Whether to draw the bar, where there is a terminal or a notebook to draw on.
    """

    def __init__(self, bar: bool) -> None:
        super().__init__()
        self._title = ""
        in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        self._hidden = not (bar and (sys.stderr.isatty() or in_notebook))

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._is_first_epoch, self._epochs_left = not self._title, self.params["epochs"] - epoch
        self._ends: list[float] = []
        if epoch and self._is_first_epoch:
            print(f"Going on after epoch {epoch}", file=sys.stderr)
        self._title = f"epoch {epoch + 1}"
        self._bar = tqdm(
            desc=self._title,
            total=self.params["steps"],
            unit="batch",
            leave=False,
            disable=self._hidden,
        )

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._bar.update()
        self._ends.append(time.monotonic())
        if self._is_first_epoch and len(self._ends) == min(_STEPS_TIMED, self.params["steps"]):
            self._bar.write(self._estimate(), file=sys.stderr)

    def _estimate(self) -> str:
        # The first step also builds the graph.
        steps = [later - earlier for earlier, later in itertools.pairwise(self._ends)]
        seconds = statistics.fmean(steps or [0]) * self.params["steps"]
        each, whole = (tqdm.format_interval(seconds * n) for n in (1, self._epochs_left))
        return f"Estimated time: {each} an epoch, and at most {whole} in all"

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._bar.close()
        figures = "  ".join(f"{name} {value:.4f}" for name, value in logs.items())
        print(f"{self._title}  {figures}", file=sys.stderr)
