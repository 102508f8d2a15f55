"""Serve the newest version of an export over gRPC and REST."""

import argparse
import contextlib
import threading
from pathlib import Path

from keras_bam.cli import files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="what export wrote to; it names the model")
    add("--port", type=int, default=8500, metavar="N", help="for gRPC; default: %(default)s")
    add("--rest-port", type=int, default=8501, metavar="N", help="default: %(default)s")
    add(
        "--host",
        default="127.0.0.1",
        help="default: %(default)s; anyone who can reach another can use the model",
    )
    add("--embedded", action="store_true", help="do not use an installed tensorflow_model_server")


def run(options: argparse.Namespace) -> None:
    """Serves until it is interrupted or told to stop, which is no error."""
    from keras_bam.deploy.server import serving

    where = options.host, options.port, options.rest_port
    with (
        contextlib.suppress(KeyboardInterrupt, SystemExit),
        serving(options.folder, *where, embed=options.embedded) as server,
    ):
        files.tell(f"Serving {server.model} ({server.engine}) at {server.address} and {server.url}")
        threading.Event().wait()
