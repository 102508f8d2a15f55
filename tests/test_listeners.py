"""The server's two ports with slow, stalled and waiting callers, and a made-up back end."""

import contextlib
import http.client
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from keras_bam.deploy import grpc_listener, messages, rest_listener
from keras_bam.deploy.backend import RefusalError, StatusRequest, StatusResponse
from keras_bam.deploy.protos import PredictRequest, PredictResponse
from tests.servers import call_rest, wait_until

PATH = "/v1/models/echo:predict"
BODY = json.dumps({"instances": ["a"]}).encode()
HEAD = f"POST {PATH} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(BODY)}\r\n\r\n".encode()
REQUEST = PredictRequest(**messages.make_request("echo", "", {"text": [b"a"]})).SerializeToString()
LARGE = 20 * 2**20  # More than the system's socket buffers hold.


class Echo:
    """Answers with the first text, `repeats` times over, while `is_free` is set."""

    def __init__(self):
        self.repeats, self.code = 1, None
        self.is_busy, self.is_free = threading.Event(), threading.Event()
        self.is_free.set()

    def answer(self, request, timeout):
        if isinstance(request, StatusRequest):
            return StatusResponse()
        if self.code:
            raise RefusalError(self.code, "no")
        self.is_busy.set()
        self.is_free.wait(60)
        text = request.inputs["text"].string_val[0] * self.repeats
        return PredictResponse(outputs={"text": messages.make_tensor(messages.STRING, [1], [text])})


@pytest.fixture
def echo():
    echo = Echo()
    yield echo
    echo.is_free.set()


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def rest(echo, stack):
    listener = rest_listener.RestListener(echo, "127.0.0.1", 0, workers=1, timeout=60)
    return stack.enter_context(contextlib.closing(listener))


@pytest.fixture
def send(rest, stack):
    """Opens a connection to the REST port, and sends some bytes on it."""

    def send(data):
        connection = stack.enter_context(socket.create_connection(("127.0.0.1", rest.port), 30))
        connection.sendall(data)
        return connection

    return send


def response_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response


def is_refused(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_rest_finishes_running_queued_and_uploading_requests(echo, rest, send):
    idle = send(HEAD + BODY)
    response_on(idle).read()
    echo.is_free.clear()
    whole, uploading = [send(HEAD + BODY) for _ in range(50)], send(HEAD)
    rest.stop_accepting(60)
    wait_until(lambda: is_refused(rest.port))
    assert idle.recv(1) == b""
    uploading.sendall(BODY)
    echo.is_free.set()
    for connection in [*whole, uploading]:
        assert json.load(response_on(connection)) == {"predictions": ["a"]}
    rest.wait()


def test_a_slow_reader_gets_its_whole_answer_after_a_stop(echo, rest, send):
    echo.repeats = LARGE
    response = response_on(send(HEAD + BODY))
    rest.stop_accepting(60)
    with ThreadPoolExecutor(1) as threads:
        stopped = threads.submit(lambda: (rest.wait(), rest.close()))
        wait_until(lambda: is_refused(rest.port))
        assert not stopped.done()
        assert len(json.load(response)["predictions"][0]) == LARGE
        stopped.result()


def test_stalled_rest_callers_do_not_hold_up_a_stop(echo, rest, send):
    echo.repeats = LARGE
    uploading, response = send(HEAD), response_on(send(HEAD + BODY))
    rest.stop_accepting(0.01)
    rest.wait()
    assert uploading.recv(1) == b""
    with pytest.raises(http.client.IncompleteRead):
        response.read()


def test_stalled_connections_do_not_lock_others_out(monkeypatch, request, echo):
    monkeypatch.setattr(rest_listener, "_MOST_CONNECTIONS", 16)
    monkeypatch.setattr(rest_listener, "_MOST_IDLE", 8)
    send = request.getfixturevalue("send")
    echo.repeats = LARGE
    slow_reader = response_on(send(HEAD + BODY))
    echo.repeats = 1
    for data in [b"", HEAD[:9], HEAD] * 10:
        send(data)
    assert response_on(send(HEAD + BODY)).status == 200
    assert len(json.load(slow_reader)["predictions"][0]) == LARGE


def test_a_health_probe_does_not_wait_for_predictions(echo, rest, send):
    echo.is_free.clear()
    for _ in range(4):
        send(HEAD + BODY)
    assert echo.is_busy.wait(30)
    assert call_rest(f"http://127.0.0.1:{rest.port}/v1/models/echo")[0] == 200


def test_a_rest_request_past_its_deadline_gets_504(echo):
    echo.is_free.clear()
    with contextlib.closing(rest_listener.RestListener(echo, "127.0.0.1", 0, 1, 0.01)) as rest:
        assert call_rest(f"http://127.0.0.1:{rest.port}{PATH}", BODY)[0] == 504


@pytest.mark.parametrize(
    ("code", "status"),
    [
        *(("FAILED_PRECONDITION", 400), ("RESOURCE_EXHAUSTED", 429), ("CANCELLED", 499)),
        *(("INTERNAL", 500), ("UNAVAILABLE", 503), ("DEADLINE_EXCEEDED", 504)),
    ],
)
def test_a_back_ends_error_gets_tf_servings_http_status(echo, rest, code, status):
    echo.code = grpc.StatusCode[code]
    assert call_rest(f"http://127.0.0.1:{rest.port}{PATH}", BODY) == (status, {"error": "no"})


@pytest.fixture
def rpc(echo, stack):
    listener = grpc_listener.GrpcListener(echo, "127.0.0.1", 0, workers=1)
    return stack.enter_context(contextlib.closing(listener))


@pytest.fixture
def channel(rpc, stack):
    return stack.enter_context(grpc.insecure_channel(f"127.0.0.1:{rpc.port}"))


@pytest.fixture
def stall(channel, stack):
    """Starts a call, and never sends its request."""
    test_is_over = threading.Event()
    stack.callback(test_is_over.set)
    method = channel.stream_unary(f"/{messages.SERVICE}/Predict")
    return lambda: method.future(iter(test_is_over.wait, True))


def predict(channel):
    return channel.unary_unary(f"/{messages.SERVICE}/Predict").future(REQUEST, 60)


def test_grpc_finishes_its_calls_however_long_they_run_and_drops_a_stalled_one(
    echo, rpc, channel, stall
):
    echo.is_free.clear()
    stalled, calls = stall(), [predict(channel) for _ in range(4)]
    wait_until(lambda: len(rpc._answering) == 4)
    rpc.stop_accepting(1)
    with ThreadPoolExecutor(1) as threads:
        stopped = threads.submit(lambda: (rpc.wait(), rpc.close()))
        with pytest.raises(TimeoutError):
            stopped.result(1.5)
        assert predict(channel).exception() is not None
        echo.is_free.set()
        stopped.result()
    assert [call.code().name for call in calls] == ["OK"] * 4
    assert stalled.exception() is not None


def test_stalled_grpc_calls_do_not_lock_others_out(monkeypatch, request):
    monkeypatch.setattr(grpc_listener, "_MOST_CALLS", 16)
    monkeypatch.setattr(grpc_listener, "_MOST_UPLOADS", 4)
    stall, stalled = request.getfixturevalue("stall"), []
    for _ in range(20):
        stalled.append(stall())
        wait_until(lambda: sum(not call.done() for call in stalled) <= 4)
    assert predict(request.getfixturevalue("channel")).code().name == "OK"
