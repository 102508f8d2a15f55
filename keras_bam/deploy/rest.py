"""TF Serving's REST forms of Predict, model status and metadata, as a WSGI application."""

import base64
import json
import re
from collections.abc import Callable
from concurrent.futures import Executor
from http import HTTPStatus
from typing import IO, Any

import grpc
from google.protobuf import json_format

from keras_bam.deploy import messages
from keras_bam.deploy.backend import (
    SIGNATURE_DEF,
    Backend,
    MetadataRequest,
    RefusalError,
    SignatureDefMap,
    StatusRequest,
    invalid,
    not_found,
)
from keras_bam.deploy.protos import Message, PredictRequest
from keras_bam.text.features import INTEGER_INPUTS, as_bytes

_ROUTE = re.compile(
    r"/v1/models/(?P<name>[^/]+?)"
    r"(?:/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>[^/:]+))?"
    r"(?P<call>:predict|/metadata|)",
    re.IGNORECASE,
)
_USAGE = "This server has POST /v1/models/NAME:predict, and GET /v1/models/NAME[/metadata]."
# As in TF Serving's http_server.cc. Any other code is 500.
_HTTP_STATUS = {
    grpc.StatusCode.INVALID_ARGUMENT: 400,
    grpc.StatusCode.FAILED_PRECONDITION: 400,
    grpc.StatusCode.OUT_OF_RANGE: 400,
    grpc.StatusCode.UNAUTHENTICATED: 401,
    grpc.StatusCode.PERMISSION_DENIED: 403,
    grpc.StatusCode.NOT_FOUND: 404,
    grpc.StatusCode.ALREADY_EXISTS: 409,
    grpc.StatusCode.ABORTED: 409,
    grpc.StatusCode.RESOURCE_EXHAUSTED: 429,
    grpc.StatusCode.CANCELLED: 499,
    grpc.StatusCode.UNIMPLEMENTED: 501,
    grpc.StatusCode.UNAVAILABLE: 503,
    grpc.StatusCode.DEADLINE_EXCEEDED: 504,
}
_PHRASES = {status.value: status.phrase for status in HTTPStatus} | {499: "Client Closed Request"}


class Application:
    """Answers HTTP requests from a back end.

    Args:
        backend: What answers.
        workers: Where predictions run. Status and metadata do not wait for these threads.
        timeout: The seconds after which a request gets 504.
    """

    def __init__(self, backend: Backend, workers: Executor, timeout: float) -> None:
        self._backend = backend
        self._workers = workers
        self._timeout = timeout

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> list[bytes]:
        """Answers one request."""
        try:
            status, body = 200, self._route(environ)
        except RefusalError as refusal:
            status, body = _HTTP_STATUS.get(refusal.code, 500), {"error": refusal.reason}
        start_response(f"{status} {_PHRASES[status]}", [("Content-Type", "application/json")])
        return [json.dumps(body, ensure_ascii=False, default=bytes.decode).encode()]

    def _route(self, environ: dict[str, Any]) -> dict[str, Any]:
        path = environ["PATH_INFO"].encode("latin-1").decode(errors="replace")
        if not path.lower().startswith("/v1/"):
            raise not_found(_USAGE)
        if route := _ROUTE.fullmatch(path):
            spec: dict[str, Any] = {"name": route["name"], "version_label": route["label"]}
            if route["version"]:
                spec["version"] = {"value": int(route["version"])}
            match environ["REQUEST_METHOD"], route["call"].lower():
                case "POST", ":predict":
                    return self._predict_in_time(spec, environ["wsgi.input"])
                case "GET", "/metadata":
                    return self._metadata(spec)
                case "GET", "":
                    request = StatusRequest(model_spec=spec)
                    return _as_json(self._backend.answer(request, self._timeout))
        raise invalid(_USAGE)

    def _metadata(self, spec: dict[str, Any]) -> dict[str, Any]:
        request = MetadataRequest(model_spec=spec, metadata_field=[SIGNATURE_DEF])
        response, signatures = self._backend.answer(request, self._timeout), SignatureDefMap()
        response.metadata[SIGNATURE_DEF].Unpack(signatures)
        metadata = {SIGNATURE_DEF: _as_json(signatures)}
        return {"model_spec": _as_json(response.model_spec), "metadata": metadata}

    def _predict_in_time(self, spec: dict[str, Any], stream: IO[bytes]) -> dict[str, Any]:
        def predict() -> dict[str, Any]:
            request, by_row = _read(spec, stream)
            return _write(self._backend.answer(request, self._timeout), by_row)

        future = self._workers.submit(predict)
        try:
            return future.result(self._timeout)
        except TimeoutError:
            future.cancel()
            reason = f"There was no answer in {self._timeout:g} seconds. Send fewer texts at once."
            raise RefusalError(grpc.StatusCode.DEADLINE_EXCEEDED, reason) from None


def _as_json(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


def _read(spec: dict[str, Any], stream: IO[bytes]) -> tuple[Message, bool]:
    """Returns the request, and whether it came as `instances`, not as `inputs`."""
    try:
        body = json.loads(stream.read())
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
        fields = messages.make_request(spec["name"], body.get("signature_name", ""), inputs)
        fields["model_spec"] |= spec
        request = PredictRequest(**fields)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        reason = f"The body must be JSON with `instances` or `inputs` ({error!r:.200})."
        raise invalid(reason) from None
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


def _write(response: Message, by_row: bool) -> dict[str, Any]:
    outputs: dict[str, Any] = {
        name: messages.to_array(tensor).tolist()
        for name, tensor in sorted(response.outputs.items())
    }
    if len(outputs) == 1:  # As in TF Serving, a lone output has no name.
        return {"predictions" if by_row else "outputs": outputs.popitem()[1]}
    if not by_row:
        return {"outputs": outputs}
    rows = zip(*outputs.values(), strict=True)
    return {"predictions": [dict(zip(outputs, row, strict=True)) for row in rows]}
