"""Serves a folder of exports over gRPC and REST."""

import contextlib
import dataclasses
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from keras_bam.deploy import embedded, messages, model_server, versions
from keras_bam.deploy.grpc_listener import GrpcListener
from keras_bam.deploy.rest_listener import RestListener

_WORKERS = 2 * (os.process_cpu_count() or 1)
_STALL_SECONDS = 30.0
_LONGEST_TIMEOUT = 86_400


@dataclasses.dataclass(frozen=True)
class Server:
    """A running server.

    Attributes:
        model: The name that the model is served under.
        address: Its host and gRPC port.
        url: Where to post REST requests.
        engine: `"embedded"`, or `"tensorflow_model_server"`.
    """

    model: str
    address: str
    url: str
    engine: str


@contextlib.contextmanager
def serving(
    folder: str | os.PathLike[str],
    host: str = "127.0.0.1",
    port: int = 8500,
    rest_port: int = 8501,
    embed: bool = False,
    rest_timeout: float = messages.TIMEOUT_SECONDS,
) -> Iterator[Server]:
    """Serves the newest version in `folder`, under the folder's name, while the block runs.

    At the end of the block, it takes no more requests and finishes those that it has accepted.

    Args:
        folder: What `model.export` wrote to.
        host: The address to listen on. There is no authentication.
        port: For gRPC. With 0, a free one is taken.
        rest_port: The same, for REST.
        embed: Run the model in this process, even if `tensorflow_model_server` is installed.
        rest_timeout: The seconds after which a REST request gets 504. Over gRPC, the caller
            sets the limit.
    """
    folder = Path(os.path.abspath(folder))
    versions.newest_first(folder)
    if not (0 <= port < 2**16 and 0 <= rest_port < 2**16):
        raise ValueError(f"A port is a number up to 65535, but these are {port} and {rest_port}.")
    if not 0 < rest_timeout <= _LONGEST_TIMEOUT:
        raise ValueError(f"`rest_timeout=` must be above 0, and at most {_LONGEST_TIMEOUT:,}.")
    embed = embed or not shutil.which(model_server.PROGRAM)
    host = f"[{host}]" if ":" in host else host
    with (
        (embedded.running if embed else model_server.running)(folder, folder.name) as backend,
        contextlib.closing(GrpcListener(backend, host, port, _WORKERS)) as grpc,
        contextlib.closing(RestListener(backend, host, rest_port, _WORKERS, rest_timeout)) as rest,
    ):
        url = f"http://{host}:{rest.port}/v1/models/{folder.name}:predict"
        engine = "embedded" if embed else model_server.PROGRAM
        try:
            yield Server(folder.name, f"{host}:{grpc.port}", url, engine)
        finally:
            grpc.stop_accepting(_STALL_SECONDS)
            rest.stop_accepting(_STALL_SECONDS)
            grpc.wait()
            rest.wait()
