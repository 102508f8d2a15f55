"""Runs `tensorflow_model_server` on a private socket.

It has no flag for an address, and its ports are open to every network. So it gets no port,
and requests are passed on to it from the address that the user chose.

It does not start if the newest version is broken, and it gives up on a version that takes
minutes to copy. So it watches a private folder, which links to a version only once that is whole.
"""

import contextlib
import functools
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import grpc

from keras_bam.deploy import integrity
from keras_bam.deploy.backend import METHODS, RefusalError
from keras_bam.deploy.protos import Message
from keras_bam.deploy.watching import watching

PROGRAM = "tensorflow_model_server"

_START_SECONDS = 300
_STOP_SECONDS = 10


class Relay:
    """Passes each request on."""

    def __init__(self, channel: grpc.Channel) -> None:
        self._calls = {
            request: channel.unary_unary(
                f"/{service}/{method}", request.SerializeToString, response.FromString
            )
            for request, (service, method, response) in METHODS.items()
        }

    def answer(self, request: Message, timeout: float) -> Message:
        """Returns the response, or raises a `RefusalError`."""
        try:
            return self._calls[type(request)](request, timeout)
        except grpc.RpcError as error:
            raise RefusalError(error.code(), error.details()) from error


@contextlib.contextmanager
def running(folder: Path, name: str) -> Iterator[Relay]:
    """Starts the server, yields a back end once it answers, and stops it."""
    with tempfile.TemporaryDirectory() as private:
        socket, links = Path(private, "grpc"), Path(private, "versions")
        links.mkdir()
        options = [("grpc.max_receive_message_length", -1)]
        with (
            watching(folder, functools.partial(_link, links)),
            _process(name, links, socket),
            grpc.insecure_channel(f"unix:{socket}", options) as channel,
        ):
            yield Relay(channel)


def _link(links: Path, version: Path) -> None:
    """Makes `version` the only one in `links`, or raises a `ValueError` if it is not whole."""
    integrity.checked_graph(version)
    previous = list(links.iterdir())
    (links / version.name).symlink_to(version.absolute())
    for link in previous:
        link.unlink()


@contextlib.contextmanager
def _process(name: str, folder: Path, socket: Path) -> Iterator[None]:
    flags = {
        "model_name": name,
        "model_base_path": folder,
        "grpc_socket_path": socket,
        "port": 0,
        "rest_api_port": 0,
    }
    command = [PROGRAM, *(f"--{flag}={value}" for flag, value in flags.items())]
    # It has no signal handler. In our session, Ctrl-C would kill it in the middle of a request.
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not socket.exists():  # It listens only once the model is loaded.
            if process.poll() is not None or time.monotonic() > deadline:
                raise OSError(f"{PROGRAM} did not start. Try `embed=True`.")
            time.sleep(0.05)
        yield
    finally:
        process.terminate()
        try:
            process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
