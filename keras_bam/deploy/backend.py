"""What a server asks of the engine behind it: TF Serving's three calls, and their errors."""

import dataclasses
from typing import Protocol

import keras_bam.graph  # noqa: F401  It imports TensorFlow quietly.

# isort: split
import grpc
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2

from keras_bam.deploy import messages
from keras_bam.deploy.protos import Message, PredictRequest, PredictResponse

StatusRequest = get_model_status_pb2.GetModelStatusRequest
StatusResponse = get_model_status_pb2.GetModelStatusResponse
MetadataRequest = get_model_metadata_pb2.GetModelMetadataRequest
MetadataResponse = get_model_metadata_pb2.GetModelMetadataResponse
SignatureDefMap = get_model_metadata_pb2.SignatureDefMap

SIGNATURE_DEF = "signature_def"
"""The only kind of metadata that TF Serving has."""

METHODS = {
    PredictRequest: (messages.SERVICE, "Predict", PredictResponse),
    MetadataRequest: (messages.SERVICE, "GetModelMetadata", MetadataResponse),
    StatusRequest: ("tensorflow.serving.ModelService", "GetModelStatus", StatusResponse),
}
"""The gRPC service, the method and the type of response, for each type of request."""


@dataclasses.dataclass
class RefusalError(Exception):
    """A request that gets no answer, and why."""

    code: grpc.StatusCode
    reason: str


class Backend(Protocol):
    """What answers a server's requests."""

    def answer(self, request: Message, timeout: float) -> Message:
        """Returns the response to a request in `METHODS`, or raises a `RefusalError`."""


def invalid(reason: str) -> RefusalError:
    """Returns the error for a request that is malformed or too large."""
    return RefusalError(grpc.StatusCode.INVALID_ARGUMENT, reason)


def not_found(reason: str) -> RefusalError:
    """Returns the error for a request that names something that the server does not have."""
    return RefusalError(grpc.StatusCode.NOT_FOUND, reason)
