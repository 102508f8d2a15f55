"""Runs exports in this process, where TF Serving is not installed."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc
import tensorflow as tf
import tensorflow_text  # noqa: F401  It registers the tokenizer's op.
from tensorflow_serving.apis.predict_pb2 import PredictRequest, PredictResponse

from keras_bam.core.limits import MAX_TEXT_LENGTH
from keras_bam.deploy import messages, probes, versions
from keras_bam.deploy.messages import RefusalError, invalid

_POLL_SECONDS = 1


@contextlib.contextmanager
def running(folder: Path, name: str) -> Iterator["Embedded"]:
    """Yields a back end that has the newest version, and takes up each later one."""
    backend, stop = Embedded(name, versions.newest(folder)), threading.Event()

    def watch(seen: Path) -> None:
        while not stop.wait(_POLL_SECONDS):
            with contextlib.suppress(OSError, ValueError):  # The folder is gone, or empty.
                if (newest := versions.newest(folder)) != seen:
                    backend.replace(seen := newest)

    watcher = threading.Thread(target=watch, args=[backend.version.path])
    watcher.start()
    try:
        yield backend
    finally:
        stop.set()
        watcher.join()


class Version:
    """One export, loaded and warmed up."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.number = int(path.name)
        try:
            self._model = tf.saved_model.load(str(path))
            self.signatures = dict(self._model.signatures)
            for signature in self.signatures.values():
                inputs = probes.warm_up(signature.structured_input_signature[1], 1)
                signature(**{name: tf.constant(column) for name, column in inputs.items()})
        except Exception as error:  # Protobuf, the checkpoint reader and TensorFlow have theirs.
            cause = str(error).strip().partition("\n")[0]
            raise ValueError(f"{path} is not a whole export ({cause:.200}).") from error


class Embedded:
    """Answers Predict from one version at a time."""

    def __init__(self, name: str, path: Path) -> None:
        self._name = name
        self.version = Version(path)

    def replace(self, path: Path) -> None:
        """Moves to another version once it is loaded. If it cannot be, the old one stays."""
        try:
            self.version = Version(path)
            print(f"Serving version {path.name}", file=sys.stderr)
        except ValueError as error:
            print(f"{error} Still serving version {self.version.number}.", file=sys.stderr)

    def predict(self, request: PredictRequest, timeout: float | None) -> PredictResponse:
        """Returns the response, or raises a `RefusalError`."""
        spec, version = request.model_spec, self.version
        is_other_version = spec.HasField("version") and spec.version.value != version.number
        if spec.name != self._name or is_other_version or spec.version_label:
            reason = f"This server has only the model {self._name!r}, version {version.number}."
            raise RefusalError(grpc.StatusCode.NOT_FOUND, reason)
        name = spec.signature_name or messages.DEFAULT_SIGNATURE
        if name not in version.signatures:
            raise invalid(f"The signatures are {sorted(version.signatures)}.")

        signature = version.signatures[name]
        results = signature(**_inputs(request, signature.structured_input_signature[1]))
        if not results.keys() >= set(request.output_filter):
            raise invalid(f"The outputs are {sorted(results)}.")
        response = PredictResponse()
        response.model_spec.name, response.model_spec.signature_name = self._name, name
        response.model_spec.version.value = version.number
        for key in set(request.output_filter or results):
            result = results[key].numpy()
            values = result.ravel().tolist()
            messages.fill(response.outputs[key], results[key].dtype, result.shape, values)
        return response


def _inputs(request: PredictRequest, specs: dict[str, tf.TensorSpec]) -> dict[str, tf.Tensor]:
    if request.inputs.keys() != specs.keys():
        raise invalid(f"The inputs must be {sorted(specs)}.")
    columns = {name: _column(name, request.inputs[name], spec) for name, spec in specs.items()}
    if len(set(map(len, columns.values()))) > 1:
        raise invalid("The inputs must all have the same length.")
    return {name: tf.constant(column, specs[name].dtype) for name, column in columns.items()}


def _column(name: str, tensor: Any, spec: tf.TensorSpec) -> list[Any]:
    shape = [dimension.size for dimension in tensor.tensor_shape.dim]
    if tensor.dtype != spec.dtype.as_datatype_enum or len(shape) != 1:
        raise invalid(f"{name} must be a list of {spec.dtype.name}s, with one dimension.")
    if not 0 <= shape[0] <= messages.MAX_REQUEST_ROWS:
        raise invalid(f"A request may have up to {messages.MAX_REQUEST_ROWS:,} rows.")
    if spec.dtype != tf.string:
        try:
            return tf.make_ndarray(tensor).tolist()
        except ValueError:
            raise invalid(f"{name} does not have the shape that it states.") from None
    values = tensor.string_val[:]
    if len(values) != shape[0]:
        raise invalid(f"{name} does not have the shape that it states.")
    try:
        longest = max(map(len, map(bytes.decode, values)), default=0)
    except UnicodeDecodeError:
        raise invalid(f"{name} must be UTF-8.") from None
    if longest > MAX_TEXT_LENGTH:
        raise invalid(f"A text may have up to {MAX_TEXT_LENGTH:,} characters.")
    return values
