"""`Client` and `keras-bam serve`, on the embedded server, and on the real one if it is here."""

import contextlib
import datetime
import os
import pickle
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import numpy as np
import pytest
import tensorflow as tf
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from tensorflow_serving.apis import get_model_metadata_pb2, predict_pb2
from tensorflow_serving.apis.model_service_pb2_grpc import ModelServiceStub
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

import keras_bam
from keras_bam.deploy import embedded, lite_signature, messages
from keras_bam.deploy.backend import MetadataRequest, StatusRequest
from keras_bam.deploy.protos import PredictRequest
from keras_bam.deploy.server import serving
from tests.reviews import reviews
from tests.servers import call_rest, wait_until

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
    assert [one.name for one in client.complaints(["very slow delivery"])] == ["Slow delivery"]


def test_litert_and_the_graph_give_the_same_outputs(exported):
    version = embedded.Version(exported / "1")
    texts = [text.encode(errors="ignore") for text in TEXTS]
    expected = version.signatures["serving_default"](text=tf.constant(texts))
    outputs = version.run("serving_default", {"text": texts})
    assert outputs.keys() == expected.keys()
    assert outputs.pop("label").tolist() == expected["label"].numpy().tolist()
    for name, output in outputs.items():
        assert output.dtype == np.float32
        np.testing.assert_allclose(output, expected[name], atol=1e-5)


def test_a_cut_off_litert_file_is_refused_and_an_export_without_one_is_served(exported, tmp_path):
    path = shutil.copytree(exported / "1", tmp_path / "1") / lite_signature.PATH
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match="not a whole export"):
        embedded.Version(tmp_path / "1")
    path.unlink()
    outputs = embedded.Version(tmp_path / "1").run("serving_default", {"text": [b""]})
    assert outputs["label"].tolist() == [b""]


def test_a_replaced_version_leaves_memory(exported):
    backend = embedded.Embedded("hotel")
    backend.load(exported / "1")
    old = weakref.ref(backend._version.signatures["serving_default"])
    backend.load(exported / "1")
    assert old() is None


def test_threads_can_share_a_client(model, client):
    with ThreadPoolExecutor(16) as threads:
        results = [result for (result,) in threads.map(client.classify, TEXTS)]
    assert_same(results, model.classify(TEXTS))


@pytest.mark.parametrize("options", [{"model": "other"}, {"model": "hotel", "version": 2}])
def test_an_unknown_model_is_named(server, options):
    with pytest.raises(LookupError, match=options["model"]):
        keras_bam.Client(server.address, **options).classify(["好"])


def test_rest_takes_rows_and_columns(model, server):
    labels = [result.label or "" for result in model.classify(TEXTS)]
    for instances in (TEXTS, [{"text": text} for text in TEXTS]):
        _, body = call_rest(server.url, {"instances": instances})
        assert [row["label"] for row in body["predictions"]] == labels
    _, body = call_rest(
        server.url, {"inputs": {"text": TEXTS}, "signature_name": "serving_default"}
    )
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
    status, answer = call_rest(server.url, body)
    assert (status, list(answer)) == (400, ["error"])


def assert_gives_status_and_metadata(address, url):
    url, spec = url.removesuffix(":predict"), {"name": "hotel"}
    ok = {"error_code": "OK", "error_message": ""}
    status = {"model_version_status": [{"version": "1", "state": "AVAILABLE", "status": ok}]}
    assert call_rest(url) == call_rest(f"{url}/versions/1") == (200, status)
    _, body = call_rest(f"{url}/metadata")
    assert body["model_spec"] == {"name": "hotel", "signature_name": "", "version": "1"}
    text = body["metadata"]["signature_def"]["signature_def"]["serving_default"]["inputs"]["text"]
    assert text["dtype"] == "DT_STRING"
    assert text["tensor_shape"] == {"dim": [{"size": "-1", "name": ""}], "unknown_rank": False}

    with grpc.insecure_channel(address) as channel:
        answer = ModelServiceStub(channel).GetModelStatus(StatusRequest(model_spec=spec), 30)
        request = MetadataRequest(model_spec=spec, metadata_field=["signature_def"])
        metadata = PredictionServiceStub(channel).GetModelMetadata(request, 30).metadata
    assert [(s.version, s.state == s.AVAILABLE) for s in answer.model_version_status] == [(1, True)]
    signatures = get_model_metadata_pb2.SignatureDefMap()
    assert metadata["signature_def"].Unpack(signatures)
    assert "probabilities" in signatures.signature_def["serving_default"].outputs


def test_status_and_metadata_have_tf_servings_forms(server):
    assert_gives_status_and_metadata(server.address, server.url)


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/v1/models/other", None, 404),
        ("/v1/models/other/metadata", None, 404),
        ("/v1/models/hotel/versions/2", None, 404),
        ("/v1/models/hotel/versions/2/metadata", None, 404),
        ("/v1/models", None, 400),
        ("/v1/models/hotel", {"instances": ["好"]}, 400),
        ("/v1/models/hotel/versions/2:predict", {"instances": ["好"]}, 404),
        ("/v1/models/hotel/labels/stable:predict", {"instances": ["好"]}, 400),
        ("/v1/models/hotel:predict", {"instances": ["好"], "signature_name": "other"}, 400),
    ],
)
def test_rest_has_tf_servings_status_codes(server, path, body, status):
    code, answer = call_rest(server.url.partition("/v1/")[0] + path, body)
    assert (code, list(answer)) == (status, ["error"])


@pytest.mark.parametrize(
    ("method", "fields", "code"),
    [
        ("Predict", {"model_spec": None}, "INVALID_ARGUMENT"),
        (
            "Predict",
            {"model_spec": {"name": "hotel", "signature_name": "x"}},
            "FAILED_PRECONDITION",
        ),
        ("Predict", {"model_spec": {"name": "hotel", "version_label": "x"}}, "INVALID_ARGUMENT"),
        ("Predict", {"output_filter": ["other"]}, "INVALID_ARGUMENT"),
        ("Predict", {"output_filter": ["label", "label"]}, "INVALID_ARGUMENT"),
        ("GetModelMetadata", {"model_spec": {"name": "hotel"}}, "INVALID_ARGUMENT"),
    ],
)
def test_grpc_has_tf_servings_status_codes(server, method, fields, code):
    if method == "Predict":
        good = {"model_spec": {"name": "hotel"}, "inputs": {"text": tf.make_tensor_proto(["good"])}}
        request = predict_pb2.PredictRequest(**good | fields)
    else:
        request = MetadataRequest(**fields)
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as caught:
        getattr(PredictionServiceStub(channel), method)(request, 30)
    assert caught.value.code().name == code


def test_the_official_stub_gets_the_outputs_that_it_asks_for(model, server):
    request = predict_pb2.PredictRequest(model_spec={"name": "hotel"})
    request.inputs["text"].CopyFrom(tf.make_tensor_proto(TEXTS[:3]))
    request.output_filter.append("probabilities")
    with grpc.insecure_channel(server.address) as channel:
        (output,) = PredictionServiceStub(channel).Predict(request, 30).outputs.values()
    np.testing.assert_allclose(tf.make_ndarray(output), model.predict(TEXTS[:3]), atol=1e-5)


def test_a_failed_assertion_in_the_graph_is_a_short_400(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "text")], autograph=False)
    def explain(text):
        tf.Assert(tf.size(text) != 2, ["Padded, it is too large. Send fewer texts.", text])
        tf.Assert(tf.size(text) != 3, ["Not three."])
        return {"label": tf.identity(text)}

    tf.saved_model.save(tf.Module(), str(tmp_path / "1"), explain)
    with serving(tmp_path, embed=True, **ANY_PORTS) as server:
        padded, other = (call_rest(server.url, {"instances": ["好"] * n}) for n in (2, 3))
    assert padded == (400, {"error": "Padded, it is too large. Send fewer texts."})
    reason = "The model failed on this request (assertion failed: [Not three.])."
    assert other == (400, {"error": reason})


def raw_request(values, shape, dtype=messages.STRING):
    inputs = {"text": messages.make_tensor(dtype, shape, values)}
    return PredictRequest(model_spec={"name": "hotel"}, inputs=inputs).SerializeToString()


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (b"\xff\xff not a message", "INVALID_ARGUMENT"),
        (raw_request([1], [1], messages.INT32), "INVALID_ARGUMENT"),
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
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for keyword in ANY_PORTS:
            ports = ANY_PORTS | {keyword: taken.getsockname()[1]}
            with (
                pytest.raises(OSError, match=f"is taken.*`{keyword}=`"),
                serving(exported, **ports),
            ):
                pass


def test_a_client_can_be_pickled_after_use(model, client):
    assert client.classes == model.classes
    with pickle.loads(pickle.dumps(client)) as copy:
        assert_same(copy.classify(TEXTS), model.classify(TEXTS))
    with pytest.raises(ValueError, match="closed"):
        copy.classify(TEXTS)
    with pytest.raises(TypeError, match="PEM file"):
        pickle.dumps(keras_bam.Client(model="hotel", tls=grpc.ssl_channel_credentials()))


def test_a_client_works_after_a_fork_or_says_why_not(model, server):
    code = """
import os, signal, sys, keras_bam
client = keras_bam.Client(sys.argv[1], model="hotel")
for _ in range(2):
    if not os.fork():
        signal.alarm(60)
        try:
            with client:
                print(client.classes, flush=True)
        except RuntimeError as error:
            print(error, flush=True)
        os._exit(0)
    assert os.wait()[1] == 0
    print(client.classes, flush=True)
"""
    printed = subprocess.check_output([sys.executable, "-c", code, server.address], text=True)
    lines = printed.splitlines()
    assert "forked after a Client made a call" in lines.pop(2)
    assert lines == [str(model.classes)] * 3


def test_a_client_follows_a_new_version_with_other_classes(exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "hotel")
    other = keras_bam.build_bam(topics=0)
    other.fit(TEXTS[:30], [1, 2, 3] * 10, epochs=1, verbose=0)
    with serving(folder, embed=True, **ANY_PORTS) as server:
        client = keras_bam.Client(server.address, model="hotel")
        assert client.predict(TEXTS).shape[1] == 2
        other.export(folder)
        wait_until(lambda: client.predict(TEXTS).shape[1] == 3)
        assert_same(client.classify(TEXTS), other.classify(TEXTS))
        statuses = call_rest(server.url.removesuffix(":predict"))[1]["model_version_status"]
        assert [(s["version"], s["state"]) for s in statuses] == [("2", "AVAILABLE"), ("1", "END")]


@pytest.fixture(scope="module")
def backend(exported):
    backend = embedded.Embedded("hotel")
    backend.load(exported / "1")
    return backend


@contextlib.contextmanager
def mock_server(backend, before=lambda context: None, credentials=None):
    def predict(request, context):
        before(context)
        return backend.answer(PredictRequest.FromString(request), None).SerializeToString()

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
        ("CANCELLED", 2, None, 3),
        ("CANCELLED", 9, ConnectionError, 3),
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
        return backend.answer(request, context)

    clock = SimpleNamespace(perf_counter=lambda: sum(sizes) / pace)
    monkeypatch.setattr("keras_bam.deploy.pacing.time", clock)
    texts = [text * 5 for text in reviews(50, seed=1)[0]] * (10 if pace < 10**7 else 100)
    with mock_server(SimpleNamespace(answer=predict)) as address:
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


# As the real one does, it reads only the highest version, and dies of any signal. It holds a
# request for the text "hold" until the file "go" appears.
MOCK_MODEL_SERVER = """
import os, pathlib, signal, sys, time
from keras_bam.deploy import embedded, grpc_listener, versions
signal.signal(signal.SIGINT, signal.SIG_DFL)
flags = dict(flag[2:].split("=") for flag in sys.argv[1:])
assert flags["port"] == flags["rest_api_port"] == "0"
here = pathlib.Path(__file__).parent
(here / "pid").write_text(str(os.getpid()))

class Backend(embedded.Embedded):
    def _predict(self, request):
        if request.inputs["text"].string_val == [b"hold"]:
            (here / "holding").touch()
            while not (here / "go").exists():
                time.sleep(0.01)
        return super()._predict(request)

backend = Backend(flags["model_name"])
backend.load(versions.newest_first(pathlib.Path(flags["model_base_path"]))[0])
listener = grpc_listener.GrpcListener(backend, "unix", flags["grpc_socket_path"], 2)
signal.pause()
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_the_command_fronts_a_model_server_and_stops_it_last(model, exported, tmp_path, stop):
    folder = shutil.copytree(exported, tmp_path / "hotel")
    (folder / "2").mkdir()  # A broken newest version.
    program = tmp_path / "tensorflow_model_server"
    program.write_text(f"#!{sys.executable}{MOCK_MODEL_SERVER}", "utf-8")
    program.chmod(0o755)
    command = [sys.executable, "-m", "keras_bam", "serve", folder, "--port=0", "--rest-port=0"]
    options = {"env": os.environ | {"PATH": str(tmp_path)}, "start_new_session": True}
    with (
        ThreadPoolExecutor(1) as threads,
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process,
    ):
        try:
            assert "2 is not a whole export" in next(process.stderr)  # TensorFlow is quiet.
            line = next(line for line in process.stderr if line.startswith("Serving"))
            found = re.search(r"\(tensorflow_model_server\) at (127.0.0.1:(\d+)) and (\S+)", line)
            address, port, url = found.groups()
            with keras_bam.Client(address, model="hotel") as client:
                assert_same(client.classify(TEXTS), model.classify(TEXTS))
            assert_gives_status_and_metadata(address, url)
            with pytest.raises(ConnectionRefusedError):  # Loopback too, but another address.
                socket.create_connection(("127.0.0.2", port))

            held = threads.submit(call_rest, url, {"instances": ["hold"]})
            wait_until((tmp_path / "holding").exists)
            os.killpg(process.pid, stop)  # A terminal signals the whole group.
            assert any(line.startswith("Finishing") for line in process.stderr)
        finally:
            process.terminate()  # A second signal must not cut the first one's work short.
            (tmp_path / "go").touch()
        assert held.result()[0] == 200
        assert process.wait(30) == 0
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text("utf-8")), 0)


def test_a_folder_with_no_export_is_named(run, tmp_path):
    assert "has no numbered version" in run("serve", tmp_path, status=1).err
    (tmp_path / "1").mkdir()
    assert "is not a whole export" in run("serve", tmp_path, "--embedded", status=1).err


def test_a_bad_rest_timeout_is_named(run, exported):
    assert "--rest-timeout must be" in run("serve", exported, "--rest-timeout=0", status=1).err
