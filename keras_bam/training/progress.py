"""Progress, on standard error. Keras's own bar writes to standard output."""

import sys
from typing import Any

import keras
from tqdm import tqdm


class Progress(keras.callbacks.Callback):
    """Prints a line for each epoch, and a bar within it.

    Args:
        bar: Whether to draw the bar, where there is a terminal or a notebook to draw on.
    """

    def __init__(self, bar: bool) -> None:
        super().__init__()
        self._title = ""
        self._hidden = not (bar and (sys.stderr.isatty() or "ipykernel" in sys.modules))

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        if epoch and not self._title:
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

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._bar.close()
        figures = "  ".join(f"{name} {value:.4f}" for name, value in logs.items())
        print(f"{self._title}  {figures}", file=sys.stderr)
