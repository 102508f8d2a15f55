"""Several devices, several workers, and a run that is killed."""

import json
import re
import shutil
import subprocess
import sys

import keras
import numpy as np
import pytest

import keras_bam
from tests.files import write
from tests.processes import python
from tests.quick import quick_bam
from tests.reviews import reviews

TEXTS, LABELS = reviews(101)

ON_TWO_DEVICES = """
import json, sys
import keras_bam.layers, keras, numpy as np, tensorflow as tf
from tests.reviews import reviews
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
mirrored = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
texts, labels = reviews(41)

with mirrored.scope():
    noisy = keras_bam.build_bam(pretrained=False)
noisy.fit(texts, labels, 10, epochs=1, validation_data=(texts[:1], labels[:1]), verbose=0)
ids = tf.constant(noisy.tokenizer.encode(texts[:1]))
def twice(training):
    outputs = mirrored.run(tf.function(lambda: noisy.network(ids, training=training)))
    return [output.numpy().tolist() for output in outputs.values]
noisy.save(sys.argv[1] + "/m.keras")
served = tf.saved_model.load(noisy.export(sys.argv[1])).signatures["serving_default"]

def weights(strategy):
    with strategy.scope():
        model = keras_bam.build_bam(pretrained=False, topics=0, dropout=0)
        model.compile(keras.optimizers.SGD(0.1))
    model.fit(texts, labels, batch_size=5, epochs=1, validation_split=0, verbose=0)
    return np.concatenate([np.ravel(weight) for weight in model.trainable_weights])

print(json.dumps({
    "gap": float(abs(weights(mirrored) - weights(tf.distribute.get_strategy())).max()),
    "training": twice(True),
    "predicting": twice(False),
    "ours": noisy.predict(texts).tolist(),
    "served": served(text=tf.constant(texts))["probabilities"].numpy().tolist(),
}))
"""


@pytest.fixture(scope="module")
def mirrored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirrored")
    return json.loads(python(ON_TWO_DEVICES, folder)) | {"path": folder / "m.keras"}


def test_two_devices_take_the_steps_of_one_with_odd_batches_and_a_last_of_one_row(mirrored):
    assert mirrored["gap"] < 1e-5


def test_each_replica_has_its_own_noise(mirrored):
    assert mirrored["training"][0] != mirrored["training"][1]
    assert mirrored["predicting"][0] == mirrored["predicting"][1]


def test_a_mirrored_model_saves_and_exports(mirrored):
    loaded = keras_bam.load(mirrored["path"]).predict(reviews(41)[0])
    np.testing.assert_allclose(loaded, mirrored["ours"], atol=1e-6)
    np.testing.assert_allclose(mirrored["served"], mirrored["ours"], atol=1e-6)


WORKER = """
import hashlib, json, sys
from keras_bam.cli.main import main
from keras_bam.training.classifier import TextClassifier
import keras_bam, tensorflow as tf
shares, step, save = [], TextClassifier.train_step, TextClassifier.save
def spy_on_step(model, data):
    tf.numpy_function(lambda ids: shares.append(ids.tolist()), [data[0]["ids"]], [])
    return step(model, data)
def spy_on_save(model, path):
    weights = hashlib.sha256(b"".join(w.tobytes() for w in model.network.get_weights())).hexdigest()
    seen = {"weights": weights, "tokens": model.vocabulary.tokens, "shares": shares}
    open(str(path) + ".json", "w").write(json.dumps(seen))
    save(model, path)
TextClassifier.train_step, TextClassifier.save = spy_on_step, spy_on_save
sys.exit(main(["train", sys.argv[1], "-o", sys.argv[2], "--epochs=2", "-q", "--no-pretrained"]))
"""

# Workers listen on every address, so they get a network of their own, with only loopback.
CLUSTER = """
import fcntl, json, os, socket, struct, subprocess, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
def start(index):
    cluster = {"worker": ["127.0.0.1:2222", "127.0.0.1:2223"]}
    config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
    output = f"{sys.argv[2]}/{index}.keras"
    command = [sys.executable, "-c", sys.argv[1], sys.argv[3 + index], output]
    return subprocess.Popen(command, env={"TF_CONFIG": config})
workers = [start(0), start(1)]
try:
    sys.exit(max(worker.wait(240) for worker in workers))
finally:
    for worker in workers:
        worker.kill()
"""


def two_workers(folder, *data):
    unshare = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("needs a network namespace")
    command = [*unshare, sys.executable, "-c", CLUSTER, WORKER, folder, *data]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "data.csv", [("text", "label"), *zip(TEXTS, LABELS, strict=True)])


@pytest.mark.slow
def test_two_workers_share_the_rows_and_agree_and_only_the_chief_writes(data, tmp_path):
    done = two_workers(tmp_path, data, data)
    assert done.returncode == 0, done.stderr[-3000:]
    chief, other = (json.loads((tmp_path / f"{i}.keras.json").read_bytes()) for i in (0, 1))
    assert (chief["weights"], chief["tokens"]) == (other["weights"], other["tokens"])
    assert [path.name for path in tmp_path.glob("*.keras")] == ["0.keras"]

    model = keras_bam.load(tmp_path / "0.keras")
    rows = [
        {tuple(np.trim_zeros(r)) for share in w["shares"][:12] for r in share}
        for w in (chief, other)
    ]
    assert len(rows[0] | rows[1]) == len(keras_bam.read(data).clean()) - model.held_out.rows
    assert max(map(len, rows)) < 0.6 * len(rows[0] | rows[1])


@pytest.mark.slow
def test_workers_with_other_data_stop(data, tmp_path):
    other = write(
        tmp_path / "other.csv", [("text", "label"), *zip(TEXTS, LABELS[::-1], strict=True)]
    )
    done = two_workers(tmp_path, data, other)
    assert (done.returncode, done.stderr.count("do not have the same data")) == (1, 2)


class Killed(Exception):
    pass


def test_a_killed_run_goes_on_from_its_last_epoch(tmp_path):
    starts = []

    def fit(labels, kill_at=None):
        def note(epoch, logs):
            variables = [*model.trainable_weights, *model.optimizer.variables]
            starts.append((epoch, np.concatenate([np.ravel(v) for v in variables])))

        def kill(batch, logs):
            if starts[-1][0] == kill_at:
                raise Killed

        model = quick_bam(dropout=0)
        spy = keras.callbacks.LambdaCallback(on_epoch_begin=note, on_train_batch_end=kill)
        return model.fit(TEXTS, labels, callbacks=[spy], backup=tmp_path / "backup", verbose=0)

    with pytest.raises(Killed):
        fit(LABELS, kill_at=3)
    shutil.copy(tmp_path / "backup", tmp_path / "copy")
    assert fit(LABELS).epoch[0] == 3
    np.testing.assert_array_equal(starts[3][1], starts[4][1])
    assert not (tmp_path / "backup").exists()

    (tmp_path / "copy").rename(tmp_path / "backup")
    with pytest.raises(Killed):  # Other data starts afresh.
        fit(LABELS[::-1], kill_at=0)


def test_the_command_resumes_by_itself_and_logs_for_tensorboard(run, data, tmp_path, monkeypatch):
    command = ("train", data, "-o", tmp_path / "m.keras", "--epochs", 3, "--no-pretrained")

    def interrupt(self, epoch, logs):
        if epoch == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(keras.callbacks.History, "on_epoch_end", interrupt)
        run(*command, status=130)
    err = run(*command, "--tensorboard", tmp_path / "logs").err
    assert "Going on after epoch 2" in err
    assert re.findall(r"(?m)^epoch \d", err) == ["epoch 3"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "logs", "m.keras"]
    assert any(b"epoch_loss" in path.read_bytes() for path in tmp_path.glob("logs/*/events*"))
