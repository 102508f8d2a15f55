"""A TFLite model of built-in ops, with all that an app needs beside it."""

import importlib
import inspect
import json
import re
import runpy
import tempfile
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import tensorflow as tf

from keras_bam.core.atomic import draft_folder
from keras_bam.core.startup import silence
from keras_bam.deploy import messages, predict, probes, savedmodel
from keras_bam.graph.features import encode

if TYPE_CHECKING:
    from keras_bam.training.model import TextPredictor

_FILES = ("model.tflite", "tokenizer.json", "classes.json", "cases.json", "predict.py")
_CASES = 40
# The mean, over the cases, of the most that a probability may be off.
_TOLERANCE = {"float": 1e-4, "int8": 0.03}


def export(model: "TextPredictor", folder: Path, int8: bool) -> Path:
    """Writes the files into `folder`, once they have given the Keras model's answers."""
    present = [name for name in _FILES if (folder / name).exists()]
    if present and len(present) < len(_FILES):
        raise ValueError(f"{folder / present[0]} is not from an export. Choose another folder.")
    tables = model.tokenizer.tables()
    with draft_folder(folder) as draft:
        (draft / "model.tflite").write_bytes(_convert(model.network, int8))
        _write_json(draft / "tokenizer.json", tables)
        _write_json(draft / "classes.json", model.classes)
        (draft / "predict.py").write_text(_script(tables["kind"]), encoding="utf-8")
        _write_json(draft / "cases.json", _checked_cases(model, draft, "int8" if int8 else "float"))
        for name in _FILES:
            (draft / name).replace(folder / name)
    return folder


def _convert(network: Any, int8: bool) -> bytes:
    function = tf.function(lambda ids: {"probabilities": network(ids)}, autograph=False)
    signature = function.get_concrete_function(tf.TensorSpec(network.input_shape, tf.int32, "ids"))
    # By way of a SavedModel: converted directly, the variables come out as NaN.
    with tempfile.TemporaryDirectory() as scratch, silence():
        savedmodel.write({messages.DEFAULT_SIGNATURE: signature}, Path(scratch))
        converter = tf.lite.TFLiteConverter.from_saved_model(scratch)
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        converter.optimizations = [tf.lite.Optimize.DEFAULT] if int8 else []
        return converter.convert()


def _script(kind: str) -> str:
    """Returns `predict.py`, with the tokenizer in place of its import."""
    module = importlib.import_module(f"keras_bam.text.{kind}")
    script, tokenizer = inspect.getsource(predict), inspect.getsource(module.Tokenizer)
    for line in re.findall("(?m)^import .*\n", inspect.getsource(module)):
        script = script if line in script else script.replace("import sys\n", line + "import sys\n")
    return re.sub("from keras_bam.*\n", lambda _: "\n" + tokenizer, script)


def _checked_cases(model: "TextPredictor", folder: Path, weights: str) -> list[dict[str, Any]]:
    """Runs the very script that was written, and returns what it gave."""
    inputs = probes.rows(model, _CASES)
    feed = model.task.feed(inputs)
    cases = [dict(zip(feed, row, strict=True)) for row in zip(*feed.values(), strict=True)]
    with silence():
        classifier = runpy.run_path(str(folder / "predict.py"))["Classifier"](folder)
        for case in cases:
            case["ids"] = classifier.tokenizer(**case)
            case["probabilities"] = classifier.probabilities(case["ids"])

    if [case["ids"] for case in cases] != [ids.tolist() for ids in encode(model.tokenizer, feed)]:
        raise ValueError("The export's tokenizer differs from the model's, so it was not written.")
    with warnings.catch_warnings(action="ignore"):  # That a made-up text is long is no news.
        expected = model.predict(inputs)
    errors = np.abs([case["probabilities"] for case in cases] - expected).max(axis=1)
    if not errors.mean() <= _TOLERANCE[weights]:
        raise ValueError(
            f"With {weights} weights, the export's probabilities are {errors.mean():.2g} from the "
            "model's, so it was not written." + " Try --float." * (weights == "int8")
        )
    return cases


def _write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")
