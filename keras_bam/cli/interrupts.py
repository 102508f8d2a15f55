"""Lets Ctrl-C and SIGTERM end a command cleanly, wherever they arrive."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

_RETRY_SECONDS = 0.05


@contextlib.contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Raises `KeyboardInterrupt` for Ctrl-C, and `SystemExit` for SIGTERM.

    The block then unwinds, and removes its unfinished files. But a library may turn that
    exception into one of its own, and Python drops one that is raised in a finalizer. So the
    signal is remembered, and raised again in both cases.
    """
    received: list[BaseException] = []

    def handle(number: int, _: Any) -> None:
        stop = KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)
        received.append(stop)
        raise stop

    def retry(unraisable: Any) -> None:
        if unraisable.exc_value in received:
            number = signal.SIGINT if unraisable.exc_type is KeyboardInterrupt else signal.SIGTERM
            threading.Timer(_RETRY_SECONDS, signal.raise_signal, [number]).start()
        elif not received:  # After a signal, half-made objects complain as they are collected.
            usual_hook(unraisable)

    usual = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    usual_hook, sys.unraisablehook = sys.unraisablehook, retry
    try:
        yield
    except Exception:
        if received:
            raise received[0] from None
        raise
    finally:
        if not received:
            sys.unraisablehook = usual_hook
        for number, handler in usual.items():
            signal.signal(number, handler)
