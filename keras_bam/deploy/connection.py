"""A client's gRPC channel. It opens at first use, so it can be pickled, or made before a fork."""

import json
import os
import threading
from pathlib import Path
from typing import Any, ClassVar

import grpc

from keras_bam.deploy import messages
from keras_bam.deploy.protos import PredictRequest, PredictResponse


class Connection:
    """The way to one server's Predict method. The arguments are those of `Client`."""

    _grpc_process: ClassVar[int | None] = None
    """The id of the process that first opened a channel. A forked child inherits it."""

    def __init__(self, address: str, retries: int, tls: Any) -> None:
        if tls and isinstance(tls, str | os.PathLike):
            tls = Path(tls).read_bytes()
        self._address = address
        self._retries = retries
        self._tls = tls
        self._lock = threading.Lock()
        self._channel: grpc.Channel | None = None
        self._is_closed = False

    def predict_method(self) -> grpc.UnaryUnaryMultiCallable:
        """Returns the method. The first call opens the channel."""
        if self._is_forked():
            raise RuntimeError(
                "This process was forked after a Client made a call, and gRPC can hang or crash "
                "there. Make the first call after the fork, or start processes with "
                "`multiprocessing.get_context('spawn')`."
            )
        Connection._grpc_process = os.getpid()
        with self._lock:
            if self._is_closed:
                raise ValueError("This Client is closed.")
            if self._channel is None:
                self._channel = self._open()
                self._predict = self._channel.unary_unary(
                    f"/{messages.SERVICE}/Predict",
                    PredictRequest.SerializeToString,
                    PredictResponse.FromString,
                )
            return self._predict

    def close(self) -> None:
        """Closes the channel, unless it belongs to the parent of this process."""
        if self._is_forked():
            return
        with self._lock:
            self._is_closed = True
            if self._channel is not None:
                self._channel.close()

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._tls, grpc.ChannelCredentials):
            raise TypeError(
                "A Client with grpc.ChannelCredentials cannot be pickled. "
                "Give `tls=` the path of a PEM file, or make a Client in each process."
            )
        return Connection, (self._address, self._retries, self._tls)

    def _is_forked(self) -> bool:
        return self._grpc_process not in (None, os.getpid())

    def _open(self) -> grpc.Channel:
        # Predict changes nothing, so it is safe to repeat.
        policy = {
            "maxAttempts": self._retries + 1,
            "initialBackoff": "0.2s",
            "maxBackoff": "2s",
            "backoffMultiplier": 2,
            # A server that is stopping cancels the calls that it has not yet accepted.
            "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"],
        }
        methods = [{"name": [{"service": messages.SERVICE}], "retryPolicy": policy}]
        is_local = self._address.startswith(("127.", "localhost:", "[::1]:"))
        options = [
            ("grpc.service_config", json.dumps({"methodConfig": methods} if self._retries else {})),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 1_000),
            ("grpc.max_receive_message_length", 2**30),
            ("grpc.per_rpc_retry_buffer_size", messages.MAX_REQUEST_BYTES),
            ("grpc.enable_http_proxy", int(not is_local)),
        ]
        tls = self._tls
        if not tls and tls != b"":  # An empty PEM file must not turn encryption off.
            return grpc.insecure_channel(self._address, options)
        if not isinstance(tls, grpc.ChannelCredentials):
            tls = grpc.ssl_channel_credentials(None if tls is True else tls)
        return grpc.secure_channel(self._address, tls, options)
