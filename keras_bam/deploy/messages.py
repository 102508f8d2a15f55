"""TF Serving's Predict call: its messages, and its errors."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

import grpc
import tensorflow as tf
from tensorflow_serving.apis.predict_pb2 import PredictRequest, PredictResponse

SERVICE = "tensorflow.serving.PredictionService"
DEFAULT_SIGNATURE = "serving_default"

MAX_REQUEST_BYTES = 16 * 2**20
MAX_REQUEST_ROWS = 100_000

_FIELDS = {
    tf.string.as_datatype_enum: "string_val",
    tf.int32.as_datatype_enum: "int_val",
    tf.float32.as_datatype_enum: "float_val",
}


@dataclasses.dataclass
class RefusalError(Exception):
    """A request that gets no answer, and why."""

    code: grpc.StatusCode
    reason: str


class Backend(Protocol):
    """What answers a server's requests."""

    def predict(self, request: PredictRequest, timeout: float | None) -> PredictResponse:
        """Returns the response, or raises a `RefusalError`."""


def signature_for(inputs: Collection[str]) -> str:
    """Returns the signature that takes what `Task.feed` gives."""
    return "spans" if "start" in inputs else DEFAULT_SIGNATURE


def invalid(reason: str) -> RefusalError:
    """Returns the refusal of a request that is at fault."""
    return RefusalError(grpc.StatusCode.INVALID_ARGUMENT, reason)


def fill(tensor: Any, dtype: tf.DType, shape: Sequence[int], values: Sequence[Any]) -> None:
    """Sets an empty `TensorProto`, as TF Serving does: with a flat list of values."""
    tensor.dtype = dtype.as_datatype_enum
    for size in shape:
        tensor.tensor_shape.dim.add(size=size)
    getattr(tensor, _FIELDS[tensor.dtype]).extend(values)


def make_request(
    model: str, signature: str, inputs: Mapping[str, Sequence[bytes] | Sequence[int]]
) -> PredictRequest:
    """Returns a request with a column of strings or of integers for each input."""
    request = PredictRequest(model_spec={"name": model, "signature_name": signature})
    for name, values in inputs.items():
        dtype = tf.int32 if values and isinstance(values[0], int) else tf.string
        fill(request.inputs[name], dtype, [len(values)], values)
    return request
