import json
import os
import tempfile
import zipfile

import keras
import numpy as np
import pytest

import keras_bam
from tests.processes import python
from tests.reviews import reviews

TEXTS = [*reviews(20, seed=1)[0], "", "房間 很乾淨"]


def test_a_model_comes_back_whole(model, saved):
    again = keras_bam.load(saved)
    assert (again.predict(TEXTS) == model.predict(TEXTS)).all()
    assert again.get_config() == model.get_config()
    assert again.topics() == model.topics()
    for ours, theirs in zip(model.optimizer.variables, again.optimizer.variables, strict=True):
        assert (ours.numpy() == theirs.numpy()).all()


def test_the_file_is_json_arrays_and_a_graph_with_a_format_version(saved):
    with zipfile.ZipFile(saved) as archive:
        assert set(archive.namelist()) == {
            *("config.json", "metadata.json", "model.weights.h5"),
            *("assets/network.tflite", "assets/seen.npz"),
        }
        assert json.loads(archive.read("config.json"))["config"]["format_version"] == 2


@pytest.mark.parametrize(
    "load",
    [
        "import keras_bam; model = keras_bam.load(sys.argv[1])",
        "import keras_bam.layers, keras; model = keras.saving.load_model(sys.argv[1])",
    ],
)
def test_it_loads_silently_in_a_fresh_process_under_an_ascii_locale(model, saved, load):
    code = f"import sys; {load}; print(model.predict({TEXTS!a}).tolist())"
    output = python(code, saved, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    np.testing.assert_allclose(json.loads(output), model.predict(TEXTS), atol=1e-6)


def test_training_and_saving_are_silent_and_offline(tmp_path):
    code = """
import sys
def refuse(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(refuse)
import keras_bam
model = keras_bam.build_bam()
model.fit(["房间干净", "房间糟糕"] * 5, [1, 0] * 5, epochs=1, verbose=0)
model.save(sys.argv[1] + "/model.keras")
print(keras_bam.load_predictor(sys.argv[1] + "/model.keras").classes)
"""
    assert python(code, tmp_path) == "[0, 1]\n"
    assert [path.name for path in tmp_path.iterdir()] == ["model.keras"]


def test_saving_leaves_the_temp_folder_of_other_threads_alone(model, tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(type(model), "save_assets", lambda *_: seen.append(tempfile.gettempdir()))
    model.save(tmp_path / "m.keras")
    assert seen == [tempfile.gettempdir()]


def test_the_command_s_help_does_not_import_tensorflow():
    code = "import sys, keras_bam.cli.main; print({'keras', 'tensorflow'} & set(sys.modules))"
    assert python(code) == "set()\n"


def test_a_failed_save_leaves_the_old_file_and_no_other(model, tmp_path, monkeypatch):
    path = tmp_path / "model.keras"
    path.write_bytes(b"old")

    def disk_full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        model.save(path)
    assert [(path, b"old")] == [(file, file.read_bytes()) for file in tmp_path.iterdir()]


def test_saving_checks_the_name(model, saved, tmp_path):
    with pytest.raises(ValueError, match=r"must end in \.keras"):
        model.save(tmp_path / "model.h5")
    with pytest.raises(FileExistsError):
        model.save(saved, overwrite=False)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:5000] + bytes(100) + data[5100:],
        lambda data: b"text,label\n",
    ],
)
@pytest.mark.parametrize("load", [keras_bam.load, keras_bam.load_predictor])
def test_a_damaged_file_is_named(saved, tmp_path, damage, load):
    (tmp_path / "bad.keras").write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ValueError, match=r"bad\.keras is damaged.*Copy the file again"):
        load(tmp_path / "bad.keras")


def test_a_newer_file_asks_for_an_upgrade(saved, tmp_path):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "new.keras", "w") as new:
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b'"format_version": 2', b'"format_version": 9')
            )
    with pytest.raises(ValueError, match=r"format version 9.*up to 2\. Upgrade"):
        keras_bam.load(tmp_path / "new.keras")


def test_another_kind_of_model_or_no_file_is_named(tmp_path):
    keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)]).save(tmp_path / "other.keras")
    with pytest.raises(ValueError, match="not a keras_bam model"):
        keras_bam.load(tmp_path / "other.keras")
    with pytest.raises(FileNotFoundError):
        keras_bam.load(tmp_path / "missing.keras")
