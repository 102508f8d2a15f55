"""Puts columns into the messages of TF Serving's Predict call, and takes arrays out of them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from keras_bam.deploy.protos import Message, TensorProto

SERVICE = "tensorflow.serving.PredictionService"
DEFAULT_SIGNATURE = "serving_default"

MAX_REQUEST_BYTES = 16 * 2**20
MAX_REQUEST_ROWS = 100_000
TIMEOUT_SECONDS = 60
"""The default limit on one request, for `Client` and for REST."""

FLOAT32, INT32, STRING, INT64 = 1, 3, 7, 9
"""Values of TensorFlow's `DataType`."""

_STORAGE = {
    FLOAT32: ("float_val", "<f4"),
    INT32: ("int_val", "<i4"),
    STRING: ("string_val", "O"),
    INT64: ("int64_val", "<i8"),
}


def signature_for(inputs: Collection[str]) -> str:
    """Returns the name of the signature that classifies rows with these graph inputs."""
    return "spans" if "start" in inputs else DEFAULT_SIGNATURE


def make_tensor(dtype: int, shape: Sequence[int], values: Sequence[Any]) -> Message:
    """Returns a `TensorProto` with a flat list of values, as TF Serving has it."""
    field, _ = _STORAGE[dtype]
    dimensions = {"dim": [{"size": n} for n in shape]}
    return TensorProto(dtype=dtype, tensor_shape=dimensions, **{field: values})


def make_request(
    model: str, signature: str, inputs: Mapping[str, Sequence[bytes] | Sequence[int]]
) -> dict[str, Any]:
    """Returns the fields of a `PredictRequest`.

    Each input is a column of byte strings or of integers.
    """
    tensors = {}
    for name, values in inputs.items():
        dtype = INT32 if values and isinstance(values[0], int) else STRING
        tensors[name] = make_tensor(dtype, [len(values)], values)
    return {"model_spec": {"name": model, "signature_name": signature}, "inputs": tensors}


def shape_of(tensor: Message) -> list[int]:
    """Returns the shape that a `TensorProto` states."""
    return [dimension.size for dimension in tensor.tensor_shape.dim]


def to_array(tensor: Message) -> np.ndarray:
    """Returns the values of a `TensorProto` in a response."""
    field, dtype = _STORAGE[tensor.dtype]
    if tensor.tensor_content:
        values = np.frombuffer(tensor.tensor_content, dtype)
    else:
        values = np.array(getattr(tensor, field)[:], dtype)
    return values.reshape(shape_of(tensor))
