"""Runs `tensorflow_model_server` on a private socket.

It has no flag for an address, and its ports are open to every network. So it gets no port,
and requests are passed on to it from the address that the user chose.
"""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import grpc
from tensorflow_serving.apis.predict_pb2 import PredictRequest, PredictResponse
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from keras_bam.deploy.messages import RefusalError

PROGRAM = "tensorflow_model_server"

_START_SECONDS = 300
_STOP_SECONDS = 10
_LONGEST_REQUEST_SECONDS = 3_600


class Relay:
    """Passes each request on."""

    def __init__(self, channel: grpc.Channel) -> None:
        self._predict = PredictionServiceStub(channel).Predict

    def predict(self, request: PredictRequest, timeout: float | None) -> PredictResponse:
        """Returns the response, or raises a `RefusalError`."""
        try:
            seconds = _LONGEST_REQUEST_SECONDS if timeout is None else timeout
            return self._predict(request, min(seconds, _LONGEST_REQUEST_SECONDS))
        except grpc.RpcError as error:
            raise RefusalError(error.code(), error.details()) from error


@contextlib.contextmanager
def running(folder: Path, name: str) -> Iterator[Relay]:
    """Starts the server, yields a back end once it answers, and stops it."""
    with tempfile.TemporaryDirectory() as private:
        socket = Path(private, "grpc")
        flags = {
            "model_name": name,
            "model_base_path": folder.resolve(),
            "grpc_socket_path": socket,
            "port": 0,
            "rest_api_port": 0,
        }
        process = subprocess.Popen([PROGRAM, *(f"--{k}={value}" for k, value in flags.items())])
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not socket.exists():  # It listens only once the model is loaded.
                if process.poll() is not None or time.monotonic() > deadline:
                    raise OSError(f"{PROGRAM} did not start. Try --embedded.")
                time.sleep(0.05)
            options = [("grpc.max_receive_message_length", -1)]
            with grpc.insecure_channel(f"unix:{socket}", options) as channel:
                yield Relay(channel)
        finally:
            process.terminate()
            try:
                process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
