"""Takes gRPC calls for a back end, and finishes them when it is stopped."""

import contextlib
import functools
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from keras_bam.deploy import messages
from keras_bam.deploy.backend import METHODS, Backend, RefusalError, invalid
from keras_bam.deploy.protos import PredictRequest

_MOST_CALLS = 512
_MOST_UPLOADS = 256
_LONGEST_CALL_SECONDS = 3_600


class GrpcListener:
    """Listens from the moment that it is made.

    gRPC gives a call a thread before its request has arrived. So there is a thread for every
    call, and when too many calls are still uploading, the oldest of them is cancelled.

    Args:
        backend: What answers.
        host: The address to listen on.
        port: The port, or 0 for a free one.
        workers: How many predictions may run at once.
    """

    def __init__(self, backend: Backend, host: str, port: int | str, workers: int) -> None:
        self._backend = backend
        self._workers = threading.Semaphore(workers)
        self._lock = threading.Lock()
        self._uploading: list[grpc.ServicerContext] = []
        self._answering: set[grpc.ServicerContext] = set()
        self._threads = ThreadPoolExecutor(_MOST_CALLS)
        options = [
            ("grpc.max_receive_message_length", messages.MAX_REQUEST_BYTES),
            ("grpc.so_reuseport", 0),  # Otherwise a second server could share this port.
        ]
        handlers = []
        for kind, (service, method, _) in METHODS.items():
            # On the wire this equals a unary method, but it is called before the request is here.
            handler = grpc.stream_unary_rpc_method_handler(functools.partial(self._handle, kind))
            handlers.append(grpc.method_handlers_generic_handler(service, {method: handler}))
        self._server = grpc.server(self._threads, handlers, None, options, _MOST_CALLS)
        try:
            self.port: int = self._server.add_insecure_port(f"{host}:{port}")
        except RuntimeError:
            reason = f"{host}:{port} is taken or cannot be used. Choose another `port=`."
            raise OSError(reason) from None
        self._server.start()

    def stop_accepting(self, stall_seconds: float) -> None:
        """Refuses new calls. After the last prediction, transfers get `stall_seconds` to end."""
        self._stall_seconds = stall_seconds
        self._stopped = self._server.stop(_LONGEST_CALL_SECONDS)

    def wait(self) -> None:
        """Returns when each accepted call has been answered or has stalled."""
        last_busy = time.monotonic()
        while not self._stopped.wait(0.05):
            if self._answering:
                last_busy = time.monotonic()
            elif time.monotonic() > last_busy + self._stall_seconds:
                return

    def close(self) -> None:
        """Cancels the calls that remain."""
        self._server.stop(0).wait()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _handle(self, kind: Any, stream: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
        message = self._receive(stream, context)
        self._answering.add(context)
        try:
            request = kind.FromString(message)
            with self._workers if kind is PredictRequest else contextlib.nullcontext():
                if not context.is_active():  # The caller gave up while this call was waiting.
                    return b""
                timeout = min(context.time_remaining(), _LONGEST_CALL_SECONDS)
                return self._backend.answer(request, timeout).SerializeToString()
        except DecodeError:
            refusal = invalid(f"The message is not a {kind.DESCRIPTOR.name}.")
        except RefusalError as error:
            refusal = error
        finally:
            self._answering.remove(context)
        context.set_code(refusal.code)
        context.set_details(refusal.reason)
        return b""

    def _receive(self, stream: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
        with self._lock:
            self._uploading.append(context)
            if len(self._uploading) > _MOST_UPLOADS:
                self._uploading.pop(0).cancel()
        try:
            return next(stream, b"")
        finally:
            with self._lock:
                if context in self._uploading:
                    self._uploading.remove(context)
