"""The export for TF Serving, and the server's configuration."""

import inspect
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import yaml
from google.protobuf import descriptor_pb2, message_factory, text_format
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

import keras_bam
from tests.exports import LINKED_OPS, SERVER_PYTHON, ops_of, run_as_the_server_does
from tests.reviews import reviews

SERVING = Path(__file__).parent.parent / "serving"
TEXTS = [*reviews(20, seed=1)[0], "", "🦖", "房間 很乾淨"]


@pytest.mark.parametrize("python", [sys.executable, SERVER_PYTHON])
def test_it_runs_without_this_package_and_gives_the_model_s_answers(model, exported, python):
    outputs = run_as_the_server_does(python, exported / "1", {"text": TEXTS})
    results = model.classify(TEXTS)
    assert outputs["label"] == [result.label or "" for result in results]
    np.testing.assert_allclose(outputs["score"], [result.score for result in results], atol=1e-5)
    np.testing.assert_allclose(outputs["probabilities"], model.predict(TEXTS), atol=1e-5)


def test_it_has_only_ops_that_the_server_links(exported):
    assert ops_of(exported / "1") - LINKED_OPS == set()


@pytest.mark.skipif(not SERVER_PYTHON, reason="needs the server's TensorFlow: make test-serving")
def test_the_list_of_ops_is_right_for_the_server_s_tensorflow():
    code = """
import sys, tensorflow as tf, tensorflow_text
from tensorflow.python.framework import op_def_registry
print(tf.__version__, *[op for op in sys.argv[1:] if not op_def_registry.get(op)])
"""
    done = subprocess.run([SERVER_PYTHON, "-c", code, *LINKED_OPS], capture_output=True, check=True)
    assert f"tensorflow/serving:{done.stdout.decode().strip()}" == compose()["image"]


@pytest.mark.parametrize("texts", [[], [b"\xff\xfe"], [b"good " * 100_000]])
def test_no_text_can_fail_the_batch_that_it_is_in(exported, texts):
    outputs = tf.saved_model.load(exported / "1").signatures["serving_default"](
        text=tf.constant(texts, tf.string)
    )
    assert outputs["label"].numpy().tolist() == [b""] * len(texts)
    assert outputs["probabilities"].shape == (len(texts), 2)


def test_the_warm_up_requests_run(exported):
    signatures = tf.saved_model.load(exported / "1").signatures
    records = tf.data.TFRecordDataset(str(exported / "1/assets.extra/tf_serving_warmup_requests"))
    requests = [PredictionLog.FromString(r.numpy()).predict_log.request for r in records]
    assert {request.model_spec.signature_name for request in requests} == set(signatures)
    for request in requests:
        inputs = {name: tf.constant(tf.make_ndarray(t)) for name, t in request.inputs.items()}
        outputs = signatures[request.model_spec.signature_name](**inputs)
        assert {len(output) for output in outputs.values()} == {len(inputs["text"])}


def test_versions_count_up_and_appear_whole(run, saved, tmp_path, monkeypatch):
    (tmp_path / "9").mkdir()
    assert run("export", saved, "-o", tmp_path).out == f"{tmp_path / '10'}\n"
    assert "is one version" in run("export", saved, "-o", tmp_path / "10", status=1).err

    def disk_full(path):
        raise tf.errors.ResourceExhaustedError(None, None, f"{path}; No space left on device")

    monkeypatch.setattr(tf.io, "TFRecordWriter", disk_full)
    assert "No space left on device" in run("export", saved, "-o", tmp_path, status=1).err
    assert sorted(os.listdir(tmp_path)) == ["10", "9"]


def test_the_export_holds_no_counts_or_optimizer(model, exported):
    shapes = tf.train.list_variables(str(exported / "1/variables/variables"))
    counts = model.network.get_layer("evidence").counts
    unused = sum(np.prod(table.shape) for table in counts)
    assert sum(np.prod(shape) for _, shape in shapes) < model.network.count_params() - unused + 2


def compose():
    return yaml.safe_load((SERVING / "compose.yaml").read_text("utf-8"))["services"]["sentiment"]


def test_compose_publishes_on_loopback_and_names_files_that_exist():
    assert all(port.startswith("127.0.0.1:") for port in compose()["ports"])
    named = {flag.partition("=/config/")[2] for flag in compose()["command"]} - {""}
    assert named == {path.name for path in SERVING.glob("*.config")}


def test_the_model_config_parses_and_points_at_the_volume():
    config = text_format.Parse((SERVING / "models.config").read_bytes(), ModelServerConfig())
    assert f":{config.model_config_list.config[0].base_path}:ro" in compose()["volumes"][0]


def test_compose_takes_any_request_of_a_default_client_and_gives_rest_as_long():
    flags = dict(flag.split("=") for flag in compose()["command"])
    timeout = inspect.signature(keras_bam.Client).parameters["timeout"].default
    assert int(flags["--rest_api_timeout_in_ms"]) == 1000 * timeout
    assert "--enable_batching" not in flags  # Only batching limits the rows of a request.


def test_the_monitoring_config_parses():
    # tensorflow-serving-api lacks this message. These fields are from monitoring_config.proto.
    fields = {
        "PrometheusConfig": [
            {"name": "enable", "type": "TYPE_BOOL"},
            {"name": "path", "type": "TYPE_STRING"},
        ],
        "MonitoringConfig": [{"name": "prometheus_config", "type_name": ".PrometheusConfig"}],
    }
    file = descriptor_pb2.FileDescriptorProto(name="a")
    for name, own in fields.items():
        file.message_type.add(name=name, field=[f | {"number": n} for n, f in enumerate(own, 1)])
    config = message_factory.GetMessages([file])["MonitoringConfig"]()
    text_format.Parse((SERVING / "monitoring.config").read_bytes(), config)
    assert config.prometheus_config.enable


@pytest.mark.slow
def test_spark_scores_a_column_on_two_executors(model, exported, tmp_path):
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    code = """
import json, sys
from pyspark.sql import SparkSession
from keras_bam.deploy.spark import classify_udf
spark = SparkSession.builder.master("local-cluster[2,1,1024]").config(map={
    "spark.ui.enabled": False, "spark.scheduler.minRegisteredResourcesRatio": 1,
    "spark.cores.max": 2,
}).getOrCreate()
frame = spark.createDataFrame(enumerate(json.loads(sys.argv[2])), "id int, text string")
scored = frame.repartition(4).withColumn("result", classify_udf(sys.argv[1], 4)("text"))
print(json.dumps([row.result.asDict() for row in sorted(scored.collect())]))
"""
    local = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_WORKER_DIR": str(tmp_path)}
    environment = os.environ | local | {"PYSPARK_PYTHON": sys.executable}
    command = [sys.executable, "-c", code, exported, json.dumps([*TEXTS, None])]
    done = subprocess.run(command, env=environment, capture_output=True, check=False, timeout=300)
    assert done.returncode == 0, done.stderr.decode()[-3000:]
    rows, results = json.loads(done.stdout.splitlines()[-1]), model.classify([*TEXTS, None])
    assert [row["label"] for row in rows] == [result.label for result in results]
    assert [row["score"] for row in rows] == pytest.approx([r.score for r in results], abs=1e-5)
