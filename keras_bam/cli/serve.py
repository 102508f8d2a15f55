"""Serve the newest version of an export over gRPC and REST."""

import argparse
import contextlib
import signal
import time
from pathlib import Path

from keras_bam.cli.messages import tell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="what export wrote to; it names the model")
    add("--port", type=int, default=8500, metavar="N", help="for gRPC; default: %(default)s")
    add("--rest-port", type=int, default=8501, metavar="N", help="for REST; default: %(default)s")
    add(
        "--rest-timeout",
        type=float,
        default=argparse.SUPPRESS,
        metavar="SECONDS",
        help="after which a REST request gets 504; default: 60",
    )
    add(
        "--host",
        default="127.0.0.1",
        help="default: %(default)s; there is no authentication, so take care with another",
    )
    add("--embedded", action="store_true", help="do not use an installed tensorflow_model_server")


def run(options: argparse.Namespace) -> None:
    """Serves until it is interrupted or told to stop, which is no error."""
    from keras_bam.deploy.server import serving

    where = options.host, options.port, options.rest_port
    given = {"rest_timeout": options.rest_timeout} if "rest_timeout" in options else {}
    with (
        contextlib.suppress(KeyboardInterrupt, SystemExit),
        serving(options.folder, *where, embed=options.embedded, **given) as server,
    ):
        received = _note_signals()
        tell(f"Serving {server.model} ({server.engine}) at {server.address} and {server.url}")
        with contextlib.suppress(KeyboardInterrupt):
            while not received:
                time.sleep(0.1)
        tell("Finishing the accepted requests. Press Ctrl-C to drop them.")


def _note_signals() -> list[int]:
    """Returns a list to which SIGTERM and a closed terminal add, without interrupting anything."""
    received: list[int] = []
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP, and `nohup` ignores it.
        if number and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: received.append(number))
    return received
