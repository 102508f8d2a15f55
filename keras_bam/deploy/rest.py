"""TF Serving's REST form of Predict, as a WSGI application."""

import base64
import json
import re
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis.predict_pb2 import PredictRequest, PredictResponse

from keras_bam.deploy import messages
from keras_bam.deploy.messages import Backend, RefusalError, invalid
from keras_bam.graph.features import INTEGER_INPUTS, as_bytes

_ROUTE = re.compile(r"/v1/models/([^/]+)(?:/versions/([0-9]{1,18}))?:predict")
_STATUS = {
    grpc.StatusCode.INVALID_ARGUMENT: HTTPStatus.BAD_REQUEST,
    grpc.StatusCode.NOT_FOUND: HTTPStatus.NOT_FOUND,
    grpc.StatusCode.UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
}


def application(backend: Backend) -> Callable[..., list[bytes]]:
    """Returns the application that answers from `backend`."""

    def respond(environ: dict[str, Any], start_response: Callable[..., Any]) -> list[bytes]:
        try:
            request, by_row = _read(environ)
            status, body = HTTPStatus.OK, _write(backend.predict(request, None), by_row)
        except RefusalError as refusal:
            status = _STATUS.get(refusal.code, HTTPStatus.INTERNAL_SERVER_ERROR)
            body = {"error": refusal.reason}
        start_response(f"{status.value} {status.phrase}", [("Content-Type", "application/json")])
        return [json.dumps(body, ensure_ascii=False, default=bytes.decode).encode()]

    return respond


def _read(environ: dict[str, Any]) -> tuple[PredictRequest, bool]:
    """Returns the request, and whether it came as `instances`, not as `inputs`."""
    route = _ROUTE.fullmatch(environ["PATH_INFO"].encode("latin-1").decode(errors="replace"))
    if not route or environ["REQUEST_METHOD"] != "POST":
        raise RefusalError(
            grpc.StatusCode.NOT_FOUND, "Only POST /v1/models/NAME:predict is served."
        )
    try:
        body = json.loads(environ["wsgi.input"].read())
        match body:
            case {"instances": _, "inputs": _}:
                raise ValueError("it has both")
            case {"instances": [dict() as first, *_] as rows} if first.keys() != {"b64"}:
                columns = {name: [row[name] for row in rows] for name in first}
            case {"instances": list(texts)} | {"inputs": list(texts)}:
                columns = {"text": texts}
            case {"inputs": dict(columns)}:
                pass
            case _:
                raise ValueError("it has neither")
        inputs = {name: _values(name, column) for name, column in columns.items()}
        request = messages.make_request(route[1], body.get("signature_name", ""), inputs)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        reason = f"The body must be JSON with `instances` or `inputs` ({error!r:.200})."
        raise invalid(reason) from None
    if route[2]:
        request.model_spec.version.value = int(route[2])
    return request, "instances" in body


def _values(name: str, column: Any) -> list[Any]:
    if not isinstance(column, list):
        raise TypeError(f"{name} is not a list")
    return column if name in INTEGER_INPUTS else [_string(name, value) for value in column]


def _string(name: str, value: Any) -> bytes:
    match value:
        case str():
            return as_bytes([value])[0]
        case {"b64": str(encoded)}:
            return base64.b64decode(encoded, validate=True)
    raise TypeError(f"{name} is not a string")


def _write(response: PredictResponse, by_row: bool) -> dict[str, Any]:
    outputs: dict[str, Any] = {
        name: np.asarray(tf.make_ndarray(tensor)).tolist()
        for name, tensor in sorted(response.outputs.items())
    }
    if len(outputs) == 1:  # As in TF Serving, a lone output has no name.
        return {"predictions" if by_row else "outputs": outputs.popitem()[1]}
    if not by_row:
        return {"outputs": outputs}
    rows = zip(*outputs.values(), strict=True)
    return {"predictions": [dict(zip(outputs, row, strict=True)) for row in rows]}
