"""Calls a served model over gRPC."""

import collections
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self

import grpc
import numpy as np

from keras_bam.core.aspects import NO_ASPECT, SPAN_NAMES, label_aspects
from keras_bam.core.results import Answers, Aspect, Label, Prediction
from keras_bam.core.task import Inputs, Task
from keras_bam.data.inputs import as_inputs, read_inputs
from keras_bam.deploy import messages
from keras_bam.deploy.connection import Connection
from keras_bam.deploy.pacing import Pacer
from keras_bam.deploy.protos import Message, PredictRequest
from keras_bam.runtime import reviews
from keras_bam.text.features import INTEGER_INPUTS, Features, as_bytes, to_features

if TYPE_CHECKING:
    from keras_bam.report.complaints.results import Complaints

_IN_FLIGHT = 4
_VERSION_CHANGES = 3
_ERRORS = {
    grpc.StatusCode.UNAVAILABLE: ConnectionError,
    grpc.StatusCode.CANCELLED: ConnectionError,
    grpc.StatusCode.DEADLINE_EXCEEDED: TimeoutError,
    grpc.StatusCode.NOT_FOUND: LookupError,
    grpc.StatusCode.INVALID_ARGUMENT: ValueError,
    grpc.StatusCode.FAILED_PRECONDITION: ValueError,
}

type _Call = Callable[[str, Features], list[Message]]


class _NewVersionError(Exception):
    """A response is from another version than the one that the task was read from."""


class Client:
    """A model on TF Serving or `keras-bam serve`. It answers as the model itself does.

    One client can be shared by many threads, and can be pickled. It connects at its first call.
    In a process that was forked after any client's first call, it raises a `RuntimeError`.

    A failed call raises `ConnectionError`, `TimeoutError`, `LookupError` (no such model),
    `ValueError` or `RuntimeError`.

    Args:
        address: The server's host and gRPC port.
        model: The name that it is served under.
        version: The version to call. By default the newest, whenever that changes.
        batch_size: The most texts in one request. A slow server is sent fewer.
        timeout: The seconds that each request may take, with its retries.
        retries: How often to try again, up to 4 times, while the server cannot be reached.
        tls: `True` to trust the usual authorities, the path of a PEM file of others, or
            `grpc.ChannelCredentials`. By default the channel is not encrypted.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:8500",
        *,
        model: str,
        version: int | None = None,
        batch_size: int = 4_096,
        timeout: float = messages.TIMEOUT_SECONDS,
        retries: int = 4,
        tls: bool | str | os.PathLike[str] | grpc.ChannelCredentials = False,
    ) -> None:
        if batch_size < 1 or timeout <= 0 or not 0 <= retries <= 4:
            raise ValueError("`batch_size=` and `timeout=` must be above 0, and `retries=` 0 to 4.")
        self._address = address
        self._model = model
        self._version = version
        self._batch_size = batch_size
        self._timeout = timeout
        self._connection = Connection(address, retries, tls)
        self._known: tuple[int, Task] | None = None

    @property
    def task(self) -> Task:
        """What the model reads and answers."""
        return self._ask_task()[1]

    @property
    def classes(self) -> list[Label]:
        """The model's labels, sorted: the columns of `predict`."""
        return list(self.task.classes)

    def predict(self, texts: Any) -> np.ndarray:
        """Returns probabilities of shape `(texts, classes)`."""
        return self.answer(texts).probabilities

    def classify(self, texts: Any) -> list[Prediction]:
        """Returns the label, score and probabilities of each text."""
        return self.answer(texts).each()

    def answer(self, texts: Any) -> Answers:
        """Returns what `classify` does as arrays. All of them come from one version."""
        inputs = read_inputs((self._known or self._ask_task())[1], texts)
        return self._from_one_version(lambda task, call: _answer(task, call, inputs))

    def find_aspects(self, texts: Any) -> list[list[Aspect]]:
        """Returns the aspects of each text, in order, as `BDPT.find_aspects` does."""
        texts = as_inputs(texts, ["text"])["text"]

        def find(task: Task, call: _Call) -> list[list[Aspect]]:
            task.require_aspects()
            spans = [own for part in call("aspects", {"text": texts}) for own in _spans(part)]
            return label_aspects(texts, spans, lambda rows: _answer(task, call, rows))

        return self._from_one_version(find)

    def complaints(self, texts: Any, praise: bool = False, **options: Any) -> "Complaints":
        """Returns what the reviews complain about. The options are those of a model's method."""
        return reviews.find_complaints(self, texts, praise, options)

    def close(self) -> None:
        """Closes the connection."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _from_one_version[Result](self, work: Callable[[Task, _Call], Result]) -> Result:
        """Does `work`, and does it again if the server changed its version meanwhile."""
        version, task = self._known or self._ask_task()

        def call(signature: str, features: Features) -> list[Message]:
            responses = self._ask(signature, features)
            if any(response.model_spec.version.value != version for response in responses):
                raise _NewVersionError
            return responses

        for _ in range(_VERSION_CHANGES):
            try:
                return work(task, call)
            except _NewVersionError:
                version, task = self._ask_task()
        raise RuntimeError(
            f"{self._address} keeps answering from other versions. Choose one with `version=`."
        )

    def _ask_task(self) -> tuple[int, Task]:
        (response,) = self._call([self._request("task", {"text": [b""]})])
        task = Task.from_json(response.outputs["task"].string_val[0])
        self._known = known = response.model_spec.version.value, task
        return known

    def _request(self, signature: str, inputs: dict[str, Any]) -> Message:
        request = PredictRequest(**messages.make_request(self._model, signature, inputs))
        if self._version is not None:
            request.model_spec.version.value = self._version
        return request

    def _ask(self, signature: str, features: Features) -> list[Message]:
        """Returns the responses for all rows of `features`, in order."""
        pacer, responses = Pacer(features["text"], self._batch_size, self._timeout / _IN_FLIGHT), []
        requests = (self._request(signature, _columns(features, rows)) for rows in pacer)
        for response in self._call(requests):
            responses.append(response)
            pacer.note_answer()
        return responses

    def _call(self, requests: Iterable[Message]) -> Iterator[Message]:
        """Yields the responses in order, with a few requests under way at a time."""
        predict, requests = self._connection.predict_method(), iter(requests)
        first = list(itertools.islice(requests, 2))
        waiting: collections.deque[grpc.Future] = collections.deque()
        try:
            if len(first) == 1:  # A plain call is faster, because a future starts a thread.
                yield predict(first[0], self._timeout)
                return
            for request in itertools.chain(first, requests):
                waiting.append(predict.future(request, self._timeout))
                if len(waiting) == _IN_FLIGHT:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        except grpc.RpcError as error:
            kind = _ERRORS.get(error.code(), RuntimeError)
            raise kind(f"{self._model!r} at {self._address}: {error.details()}") from error
        finally:
            for future in waiting:
                future.cancel()


def _columns(features: Features, rows: slice) -> dict[str, Any]:
    return {
        name: column[rows] if name in INTEGER_INPUTS else as_bytes(column[rows])
        for name, column in features.items()
    }


def _spans(response: Message) -> list[list[tuple[int, ...]]]:
    """Returns each text's rows of `SPAN_NAMES`, without their padding."""
    columns = [messages.to_array(response.outputs[n]) for n in SPAN_NAMES if n in response.outputs]
    tables = np.stack(columns, axis=-1).tolist()
    return [[row for row in map(tuple, table) if row[:2] != NO_ASPECT] for table in tables]


def _answer(task: Task, call: _Call, inputs: Inputs) -> Answers:
    if tuple(inputs) != task.fields:
        raise ValueError(f"The server's new version reads {task.fields}, and not {tuple(inputs)}.")
    responses = call(messages.signature_for(task.graph_inputs), to_features(task, inputs))
    parts = [messages.to_array(response.outputs["probabilities"]) for response in responses]
    probabilities = np.concatenate([np.zeros((0, len(task.classes)), np.float32), *parts])
    labels = (label for response in responses for label in response.outputs["label"].string_val)
    return task.answers(probabilities, np.array([len(label) for label in labels], int))
