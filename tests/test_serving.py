"""`Client` and `keras-bam serve`, on the embedded server, and on the real one if it is here."""

import contextlib
import datetime
import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlsplit

import grpc
import numpy as np
import pytest
import tensorflow as tf
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from tensorflow_serving.apis.predict_pb2 import PredictRequest

import keras_bam
from keras_bam.deploy import embedded, messages
from keras_bam.deploy.server import serving
from tests.reviews import reviews

TEXTS = [*reviews(50, seed=1)[0], "", "🦖", "房間 很乾淨\ud83d"]
ANY_PORTS = {"port": 0, "rest_port": 0}


def assert_same(results, expected):
    assert [result.label for result in results] == [result.label for result in expected]
    for ours, theirs in zip(results, expected, strict=True):
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=1e-5)


@pytest.fixture(scope="module", params=["embedded", "tensorflow_model_server"])
def server(request, exported):
    if request.param != "embedded" and not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    with serving(exported, embed=request.param == "embedded", **ANY_PORTS) as server:
        yield server


@pytest.fixture
def client(server):
    with keras_bam.Client(server.address, model="hotel", batch_size=7) as client:
        yield client


def test_the_client_answers_as_the_model_does(model, client):
    assert client.classes == model.classes
    assert_same(client.classify(iter(TEXTS)), model.classify(TEXTS))
    assert_same(client.classify(TEXTS[0]), model.classify(TEXTS[:1]))
    assert client.predict([]).shape == (0, 2)


def test_threads_can_share_a_client(model, client):
    with ThreadPoolExecutor(16) as threads:
        results = [result for (result,) in threads.map(client.classify, TEXTS)]
    assert_same(results, model.classify(TEXTS))


@pytest.mark.parametrize("options", [{"model": "other"}, {"model": "hotel", "version": 2}])
def test_an_unknown_model_is_named(server, options):
    with pytest.raises(LookupError, match=options["model"]):
        keras_bam.Client(server.address, **options).classify(["好"])


def post(url, body):
    url = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(url.netloc, timeout=30)) as connection:
        connection.request("POST", url.path, body if isinstance(body, bytes) else json.dumps(body))
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def test_rest_takes_rows_and_columns(model, server):
    labels = [result.label or "" for result in model.classify(TEXTS)]
    for instances in (TEXTS, [{"text": text} for text in TEXTS]):
        _, body = post(server.url, {"instances": instances})
        assert [row["label"] for row in body["predictions"]] == labels
    _, body = post(server.url, {"inputs": {"text": TEXTS}, "signature_name": "serving_default"})
    np.testing.assert_allclose(body["outputs"]["probabilities"], model.predict(TEXTS), atol=1e-5)


@pytest.mark.parametrize(
    "body",
    [
        *(b"{", b"\xff", b"[" * 100_000, [], {"instances": [1]}, {"instances": [["a"]]}),
        *({"inputs": {"other": ["a"]}}, {"inputs": ["a"], "signature_name": 3}),
    ],
    ids=lambda body: str(body)[:30],
)
def test_rest_refuses_a_bad_body(server, body):
    status, answer = post(server.url, body)
    assert (status, list(answer)) == (400, ["error"])


def raw_request(values, shape, dtype=tf.string):
    request = PredictRequest(model_spec={"name": "hotel"})
    messages.fill(request.inputs["text"], dtype, shape, values)
    return request.SerializeToString()


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (b"\xff\xff not a message", "INVALID_ARGUMENT"),
        (raw_request([1], [1], tf.int32), "INVALID_ARGUMENT"),
        (raw_request([b"a"], [2**40]), "INVALID_ARGUMENT"),
        (raw_request([b"a"], [1, 1]), "INVALID_ARGUMENT"),
        (raw_request([b"\xff"], [1]), "INVALID_ARGUMENT"),
        (raw_request([b"a" * 100_001], [1]), "INVALID_ARGUMENT"),
        (raw_request([b"a" * 2**24], [1]), "RESOURCE_EXHAUSTED"),
    ],
    ids=["garbage", "type", "shape", "rank", "encoding", "long text", "long request"],
)
def test_a_bad_request_is_refused_and_the_next_is_answered(model, server, client, message, code):
    if server.engine != "embedded":
        pytest.skip("TF Serving answers some of these, with no label")
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary(f"/{messages.SERVICE}/Predict")(message, timeout=30)
    assert caught.value.code().name == code
    assert_same(client.classify(TEXTS[:1]), model.classify(TEXTS[:1]))


def test_a_taken_port_is_named(server, exported):
    with pytest.raises(OSError, match="is taken"), serving(exported, port=int(server.address[10:])):
        pass


def test_a_client_follows_a_new_version_with_other_classes(exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "hotel")
    other = keras_bam.build_bam(topics=0)
    other.fit(TEXTS[:30], [1, 2, 3] * 10, epochs=1, verbose=0)
    with serving(folder, embed=True, **ANY_PORTS) as server:
        client = keras_bam.Client(server.address, model="hotel")
        assert client.predict(TEXTS).shape[1] == 2
        other.export(folder)
        deadline = time.monotonic() + 60
        while client.predict(TEXTS).shape[1] == 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        assert_same(client.classify(TEXTS), other.classify(TEXTS))


@pytest.fixture(scope="module")
def backend(exported):
    return embedded.Embedded("hotel", exported / "1")


@contextlib.contextmanager
def mock_server(backend, before=lambda context: None, credentials=None):
    def predict(request, context):
        before(context)
        return backend.predict(PredictRequest.FromString(request), None).SerializeToString()

    methods = {"Predict": grpc.unary_unary_rpc_method_handler(predict)}
    handler = grpc.method_handlers_generic_handler(messages.SERVICE, methods)
    server = grpc.server(ThreadPoolExecutor(2), [handler])
    if credentials:
        port = server.add_secure_port("127.0.0.1:0", credentials)
    else:
        port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield f"localhost:{port}"
    server.stop(0).wait()


@pytest.mark.parametrize(
    ("code", "failures", "error", "calls"),
    [
        ("UNAVAILABLE", 2, None, 3),
        ("UNAVAILABLE", 9, ConnectionError, 3),
        ("INTERNAL", 9, RuntimeError, 1),
    ],
)
def test_only_an_unavailable_server_is_tried_again(backend, code, failures, error, calls):
    seen = []

    def fail(context):
        seen.append(context)
        if len(seen) <= failures:
            context.abort(grpc.StatusCode[code], "not now")

    outcome = pytest.raises(error, match="not now") if error else contextlib.nullcontext()
    with mock_server(backend, fail) as address, outcome:
        assert keras_bam.Client(address, model="hotel", retries=2).classes
    assert len(seen) == calls


@pytest.mark.parametrize(("pace", "least", "most"), [(2_000, 100, 1_000), (10**7, 2**17, 2**20)])
def test_requests_are_sized_to_the_servers_pace(model, backend, monkeypatch, pace, least, most):
    sizes = []

    def predict(request, context):
        sizes.append(sum(len(text.decode()) for text in request.inputs["text"].string_val))
        return backend.predict(request, context)

    clock = SimpleNamespace(perf_counter=lambda: sum(sizes) / pace)
    monkeypatch.setattr("keras_bam.deploy.pacing.time", clock)
    texts = [text * 5 for text in reviews(50, seed=1)[0]] * (10 if pace < 10**7 else 100)
    with mock_server(SimpleNamespace(predict=predict)) as address:
        answers = keras_bam.Client(address, model="hotel", timeout=8).classify(texts)
    assert_same(answers, model.classify(texts))
    assert max(sizes[:5]) <= 2**12
    assert least < max(sizes[5:]) <= most


def test_a_silent_server_times_out(backend):
    done = threading.Event()
    with mock_server(backend, lambda _: done.wait(30)) as address:
        with pytest.raises(TimeoutError):
            keras_bam.Client(address, model="hotel", timeout=0.2).classify(["好"])
        done.set()


def test_tls_trusts_only_the_authority_given(model, backend, tmp_path):
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    name, today = x509.Name.from_rfc4514_string("CN=localhost"), datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(1)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, today - day, today + day)
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    certificate = draft.sign(key, hashes.SHA256()).public_bytes(pem)
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "ca.pem").write_bytes(certificate)

    credentials = grpc.ssl_server_credentials([(private, certificate)])
    with mock_server(backend, credentials=credentials) as address:
        client = keras_bam.Client(address, model="hotel", tls=tmp_path / "ca.pem")
        assert_same(client.classify(TEXTS), model.classify(TEXTS))
        with pytest.raises(ConnectionError):
            keras_bam.Client(address, model="hotel", tls=True, retries=0).classify(TEXTS)


MOCK_MODEL_SERVER = """
import os, pathlib, sys
from keras_bam.deploy import embedded
from keras_bam.deploy import server
flags = dict(flag[2:].split("=") for flag in sys.argv[1:])
assert flags["port"] == flags["rest_api_port"] == "0"
pathlib.Path(__file__ + ".pid").write_text(str(os.getpid()))
with embedded.running(pathlib.Path(flags["model_base_path"]), flags["model_name"]) as backend:
    with server._grpc_server(backend, "unix", flags["grpc_socket_path"]):
        server.threading.Event().wait()
"""


def test_the_command_fronts_a_model_server_on_loopback_and_stops_it(model, exported, tmp_path):
    program = tmp_path / "tensorflow_model_server"
    program.write_text(f"#!{sys.executable}{MOCK_MODEL_SERVER}", "utf-8")
    program.chmod(0o755)
    command = [sys.executable, "-m", "keras_bam", "serve", exported, "--port=0", "--rest-port=0"]
    environment = os.environ | {"PATH": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if line.startswith("Serving"))
            port = re.search(r"\(tensorflow_model_server\) at 127\.0\.0\.1:(\d+)", line)[1]
            client = keras_bam.Client(f"127.0.0.1:{port}", model="hotel")
            assert_same(client.classify(TEXTS), model.classify(TEXTS))
            with pytest.raises(ConnectionRefusedError):  # Loopback too, but another address.
                socket.create_connection(("127.0.0.2", port))
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
    with pytest.raises(ProcessLookupError):
        os.kill(int(program.with_suffix(".pid").read_text("utf-8")), 0)


def test_a_folder_with_no_export_is_named(run, tmp_path):
    assert "has no numbered version" in run("serve", tmp_path, status=1).err
    (tmp_path / "1").mkdir()
    assert "is not a whole export" in run("serve", tmp_path, "--embedded", status=1).err
