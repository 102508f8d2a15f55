"""Serves a folder of exports over gRPC and REST."""

import contextlib
import dataclasses
import logging
import os
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import waitress
from google.protobuf.message import DecodeError
from tensorflow_serving.apis.predict_pb2 import PredictRequest
from waitress import wasyncore

from keras_bam.deploy import embedded, messages, model_server, rest, versions
from keras_bam.deploy.messages import Backend, RefusalError

_THREADS = 2 * (os.cpu_count() or 1)
_MOST_WAITING = 256
_GRACE_SECONDS = 10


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
) -> Iterator[Server]:
    """Serves the newest version in `folder`, under the folder's name, while the block runs.

    Args:
        folder: What `model.export` wrote to.
        host: The address to listen on. There is no authentication.
        port: For gRPC. With 0, a free one is taken.
        rest_port: The same, for REST.
        embed: Run the model in this process, even if `tensorflow_model_server` is installed.
    """
    folder = Path(os.path.abspath(folder))
    versions.newest(folder)
    if not (0 <= port < 2**16 and 0 <= rest_port < 2**16):
        raise ValueError(f"A port is a number up to 65535, but these are {port} and {rest_port}.")
    embed = embed or not shutil.which(model_server.PROGRAM)
    host = f"[{host}]" if ":" in host else host
    with (
        (embedded.running if embed else model_server.running)(folder, folder.name) as backend,
        _grpc_server(backend, host, port) as port,
        _rest_server(backend, host, rest_port) as rest_port,
    ):
        url = f"http://{host}:{rest_port}/v1/models/{folder.name}:predict"
        engine = "embedded" if embed else model_server.PROGRAM
        yield Server(folder.name, f"{host}:{port}", url, engine)


@contextlib.contextmanager
def _grpc_server(backend: Backend, host: str, port: int) -> Iterator[int]:
    def predict(message: bytes, context: grpc.ServicerContext) -> bytes:
        try:
            request = PredictRequest.FromString(message)
            return backend.predict(request, context.time_remaining()).SerializeToString()
        except DecodeError:
            refusal = messages.invalid("The message is not a PredictRequest.")
        except RefusalError as error:
            refusal = error
        context.set_code(refusal.code)
        context.set_details(refusal.reason)
        return b""

    methods = {"Predict": grpc.unary_unary_rpc_method_handler(predict)}
    options = [
        ("grpc.max_receive_message_length", messages.MAX_REQUEST_BYTES),
        ("grpc.so_reuseport", 0),  # Or a second server would quietly take half of the calls.
    ]
    with ThreadPoolExecutor(_THREADS) as threads:
        handlers = [grpc.method_handlers_generic_handler(messages.SERVICE, methods)]
        server = grpc.server(threads, handlers, None, options, _MOST_WAITING)
        try:
            port = server.add_insecure_port(f"{host}:{port}")
        except RuntimeError:
            raise OSError(f"{host}:{port} is taken or cannot be used. Choose a --port.") from None
        server.start()
        try:
            yield port
        finally:
            server.stop(_GRACE_SECONDS).wait()


@contextlib.contextmanager
def _rest_server(backend: Backend, host: str, port: int) -> Iterator[int]:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns of each wait.
    sockets: dict[int, object] = {}
    try:
        server = waitress.create_server(
            rest.application(backend),
            sockets,
            listen=f"{'127.0.0.1' if host == 'localhost' else host}:{port}",
            threads=_THREADS,
            connection_limit=_MOST_WAITING,
            max_request_body_size=messages.MAX_REQUEST_BYTES,
        )
    except OSError:
        raise OSError(f"{host}:{port} is taken or cannot be used. Choose a --rest-port.") from None
    loop = threading.Thread(target=server.run)
    loop.start()
    try:
        yield int(server.effective_port)
    finally:
        server.task_dispatcher.shutdown(timeout=_GRACE_SECONDS)
        # Sockets must be closed by the thread that polls them.
        server.trigger.pull_trigger(lambda: wasyncore.close_all(sockets))
        loop.join()
