"""The export for a phone."""

import json
import subprocess
import sys

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from keras_bam.deploy import tflite
from tests.reviews import reviews

TEXTS = [*reviews(100, seed=1)[0], "", "🦖", "房間 很乾淨", "好" * 5_000]


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    return model.export(tmp_path_factory.mktemp("phone"), "tflite")


def test_the_script_needs_only_litert_and_gives_the_model_s_answers(model, folder):
    code = """
import runpy, sys
sys.modules.update(dict.fromkeys(["keras_bam", "keras", "tensorflow"]))
runpy.run_path(sys.argv[1], run_name="__main__")
"""
    command = [sys.executable, "-I", "-c", code, folder / "predict.py"]
    lines = "\r\n".join(TEXTS).encode("utf-8-sig")
    done = subprocess.run(
        command, input=lines, env={"LC_ALL": "C"}, capture_output=True, check=True
    )
    rows = list(map(json.loads, done.stdout.splitlines()))
    assert [row["label"] for row in rows] == [result.label for result in model.classify(TEXTS)]
    probabilities = [list(row["probabilities"].values()) for row in rows]
    np.testing.assert_allclose(probabilities, model.predict(TEXTS), atol=0.02)


def test_float_weights_are_exact_and_larger(run, model, saved, folder, tmp_path):
    run("export", saved, "--format", "tflite", "--float", "-o", tmp_path)
    cases = json.loads((tmp_path / "cases.json").read_bytes())
    texts = [case["text"] for case in cases]
    assert [case["ids"] for case in cases] == [
        ids.tolist() for ids in model.tokenizer.encode(texts)
    ]
    np.testing.assert_allclose([c["probabilities"] for c in cases], model.predict(texts), atol=1e-4)
    assert (tmp_path / "model.tflite").stat().st_size > 2 * (folder / "model.tflite").stat().st_size


def test_it_has_only_built_in_ops(folder):
    names = {op["op_name"] for op in Interpreter(str(folder / "model.tflite"))._get_ops_details()}
    assert "GATHER" in names
    assert not [name for name in names if name.startswith("Flex") or name == "CUSTOM"]


def test_it_says_what_an_app_needs_and_that_is_an_old_runtime(folder):
    description = json.loads((folder / "model.json").read_bytes())
    assert (1, 14) <= tuple(map(int, description["min_runtime_version"].split("."))) < (2, 6)
    assert (description["input"]["shape"], description["output"]["shape"]) == (
        [1, "tokens"],
        [1, 2],
    )


def test_an_export_that_fails_its_check_is_not_written(model, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(tflite, "_convert", lambda *_: (folder / "model.tflite").read_bytes())
    with pytest.raises(ValueError, match=r"float weights.*not written"):
        model.export(tmp_path, "tflite", int8=False)
    assert list(tmp_path.iterdir()) == []


def test_an_export_replaces_only_an_export(model, folder, tmp_path):
    (tmp_path / "predict.py").write_text("mine", "utf-8")
    with pytest.raises(ValueError, match=r"predict\.py is not from an export"):
        model.export(tmp_path, "tflite")
