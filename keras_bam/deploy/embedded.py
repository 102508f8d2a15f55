"""Runs exports in this process, where TF Serving is not installed."""

import contextlib
import gc
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras_bam.graph  # noqa: F401  It imports TensorFlow quietly.

# isort: split
import grpc
import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401  It registers the tokenizer's op.

from keras_bam.core.limits import MAX_TEXT_LENGTH
from keras_bam.deploy import backend, integrity, lite_signature, messages, probes
from keras_bam.deploy.backend import RefusalError, invalid, not_found
from keras_bam.deploy.protos import Message, PredictRequest, PredictResponse
from keras_bam.deploy.watching import watching

# TensorFlow's error codes have the same numbers as gRPC's.
_STATUS_CODES = {code.value[0]: code for code in grpc.StatusCode}


@contextlib.contextmanager
def running(folder: Path, name: str) -> Iterator["Embedded"]:
    """Yields a back end that serves the newest version that works, and follows the folder."""
    embedded = Embedded(name)
    with watching(folder, embedded.load):
        yield embedded


class Version:
    """One export, loaded and warmed up."""

    def __init__(self, path: Path) -> None:
        self.number = int(path.name)
        graph = integrity.checked_graph(path)
        self.signature_defs = backend.SignatureDefMap(signature_def=graph.signature_def)
        with integrity.loading(path):
            self._model = tf.saved_model.load(str(path))
            self.signatures = dict(self._model.signatures)
            for signature in self.signatures.values():
                inputs = probes.warm_up(signature.structured_input_signature[1], 1)
                signature(**{name: tf.constant(column) for name, column in inputs.items()})
            has_lite = (path / lite_signature.PATH).exists()
            self._lite = lite_signature.LiteSignature(path) if has_lite else None

    def run(self, name: str, columns: dict[str, list[Any]]) -> dict[str, np.ndarray]:
        """Returns the outputs of a signature."""
        if self._lite and name == messages.DEFAULT_SIGNATURE:
            return self._lite(**columns)
        specs = self.signatures[name].structured_input_signature[1]
        inputs = {key: tf.constant(column, specs[key].dtype) for key, column in columns.items()}
        return {key: output.numpy() for key, output in self.signatures[name](**inputs).items()}


class Embedded:
    """Answers from one version at a time, with TF Serving's status codes."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._ever_loaded: frozenset[int] = frozenset()

    def load(self, path: Path) -> None:
        """Moves to another version once it is loaded. After a `ValueError`, the old one stays."""
        self._version = Version(path)
        self._ever_loaded |= {self._version.number}
        gc.collect()  # A loaded SavedModel has cycles, which would keep the old one in memory.

    def answer(self, request: Message, timeout: float) -> Message:
        """Returns the response, or raises a `RefusalError`. A running graph is never stopped."""
        if not request.model_spec.name:
            raise invalid("The request names no model.")
        if request.model_spec.name != self._name:
            raise not_found(f"This server has only the model {self._name!r}.")
        if isinstance(request, PredictRequest):
            return self._predict(request)
        if isinstance(request, backend.MetadataRequest):
            return self._metadata(request)
        return self._status(request.model_spec)

    def _status(self, spec: Message) -> Message:
        current = self._version.number
        numbers = self._ever_loaded | {current}
        if spec.HasField("version"):
            numbers &= {spec.version.value}
        if not numbers:
            raise not_found(f"This server has not loaded version {spec.version.value}.")
        response = backend.StatusResponse()
        for number in sorted(numbers, reverse=True):
            state = "AVAILABLE" if number == current else "END"
            response.model_version_status.add(version=number, state=state).status.SetInParent()
        return response

    def _metadata(self, request: Message) -> Message:
        if set(request.metadata_field) != {backend.SIGNATURE_DEF}:
            raise invalid(f"The metadata_field must be {backend.SIGNATURE_DEF!r}.")
        version = self._find(request.model_spec)
        response = backend.MetadataResponse(model_spec=self._spec(version))
        response.metadata[backend.SIGNATURE_DEF].Pack(version.signature_defs)
        return response

    def _predict(self, request: Message) -> Message:
        version = self._find(request.model_spec)
        name = request.model_spec.signature_name or messages.DEFAULT_SIGNATURE
        if name not in version.signatures:
            reason = f"The signatures are {sorted(version.signatures)}."
            raise RefusalError(grpc.StatusCode.FAILED_PRECONDITION, reason)
        signature, wanted = version.signatures[name], request.output_filter
        if len(signature.structured_outputs.keys() & set(wanted)) != len(wanted):
            known = sorted(signature.structured_outputs)
            raise invalid(f"The outputs are {known}. The output_filter may name each one once.")

        try:
            results = version.run(name, _columns(request, signature.structured_input_signature[1]))
        except tf.errors.OpError as error:
            raise RefusalError(_STATUS_CODES[error.error_code], _reason(error)) from error
        except RuntimeError as error:  # This is how LiteRT fails.
            reason = f"The model failed on this request ({error!s:.200})."
            raise RefusalError(grpc.StatusCode.INTERNAL, reason) from error
        outputs = {key: _tensor(results[key]) for key in wanted or results}
        spec = self._spec(version) | {"signature_name": name}
        return PredictResponse(model_spec=spec, outputs=outputs)

    def _find(self, spec: Message) -> Version:
        version = self._version
        if spec.version_label:
            raise invalid("This server has no version labels.")
        if spec.HasField("version") and spec.version.value != version.number:
            raise not_found(f"This server has only version {version.number} of {self._name!r}.")
        return version

    def _spec(self, version: Version) -> dict[str, Any]:
        return {"name": self._name, "version": {"value": version.number}}


def _reason(error: tf.errors.OpError) -> str:
    """Returns the cause of a graph's error in one line, without the nodes and the traceback."""
    if too_much_padding := re.search(r"Padded,[^\]\n]*", error.message):
        return f"{too_much_padding[0]:.300}"
    cause = error.message.partition("[[")[0].strip().rpartition("\n")[2]
    return f"The model failed on this request ({cause:.200})."


def _tensor(array: np.ndarray) -> Message:
    dtype = tf.as_dtype(array.dtype).as_datatype_enum
    return messages.make_tensor(dtype, array.shape, array.ravel().tolist())


def _columns(request: Message, specs: dict[str, tf.TensorSpec]) -> dict[str, list[Any]]:
    if request.inputs.keys() != specs.keys():
        raise invalid(f"The inputs must be {sorted(specs)}.")
    columns = {name: _column(name, request.inputs[name], spec) for name, spec in specs.items()}
    if len(set(map(len, columns.values()))) > 1:
        raise invalid("The inputs must all have the same length.")
    return columns


def _column(name: str, tensor: Message, spec: tf.TensorSpec) -> list[Any]:
    shape = messages.shape_of(tensor)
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
