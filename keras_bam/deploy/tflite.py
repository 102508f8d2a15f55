"""A TFLite model of built-in ops, with all that an app needs beside it."""

import contextlib
import json
import runpy
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from keras_bam.core.atomic import draft_folder
from keras_bam.core.predictor import Predictor
from keras_bam.core.startup import silence
from keras_bam.core.task import Task
from keras_bam.deploy import find_aspects, messages, predict, probes
from keras_bam.deploy.script import stand_alone_script
from keras_bam.graph.conversion import Signatures, to_tflite
from keras_bam.text.features import Features, to_features

_FILES = ("model.tflite", "tokenizer.json", "classes.json", "cases.json", "predict.py")
_DESCRIPTION = "model.json"
"""An export of release 0.1.0 has the other files without this one."""

_FINDER = "find_aspects.py"
_CASES = 40
# The mean, over the cases, of the most that a probability may be off.
_TOLERANCE = {"float": 1e-4, "int8": 0.03}


def export(
    model: Predictor,
    network: Any,
    stages: Signatures,
    tables: dict[str, Any],
    encode: Callable[[Features], list[np.ndarray]],
    folder: Path,
    int8: bool,
) -> Path:
    """Writes the files into `folder`, once they have given the model's answers.

    Args:
        model: The model.
        network: Its functional model over ids.
        stages: More signatures, by name.
        tables: Its tokenizer's tables.
        encode: Its tokenizer.
        folder: Where to write.
        int8: Whether to store the weights in 8 bits.
    """
    present = [name for name in (*_FILES, _DESCRIPTION, _FINDER) if (folder / name).exists()]
    if present and not set(present) >= set(_FILES):
        raise ValueError(f"{folder / present[0]} is not from an export. Choose another folder.")
    with draft_folder(folder) as draft:
        (draft / "model.tflite").write_bytes(graph := _convert(network, stages, int8))
        _write_json(draft / "tokenizer.json", tables)
        _write_json(draft / "classes.json", model.classes)
        _write_json(draft / _DESCRIPTION, _describe(graph, network, model.task))
        scripts = {"predict.py": predict} | ({_FINDER: find_aspects} if stages else {})
        for name, script in scripts.items():
            (draft / name).write_text(stand_alone_script(script, tables["kind"]), encoding="utf-8")
        inputs = probes.rows(model.task, tables["tokens"], _CASES)
        cases = _checked_cases(model, encode, inputs, draft, "int8" if int8 else "float")
        _write_json(draft / "cases.json", cases)
        (folder / _FINDER).unlink(missing_ok=True)
        for name in {*_FILES, _DESCRIPTION, *scripts}:
            (draft / name).replace(folder / name)
    return folder


def _convert(network: Any, stages: Signatures, int8: bool) -> bytes:
    function = tf.function(lambda ids: {"probabilities": network(ids)}, autograph=False)
    signature = function.get_concrete_function(tf.TensorSpec(network.input_shape, tf.int32, "ids"))
    return to_tflite({messages.DEFAULT_SIGNATURE: signature, **stages}, int8)


def _describe(graph: bytes, network: Any, task: Task) -> dict[str, Any]:
    """Returns what an app must know to run the model. The converter has noted its runtime."""
    model = schema.Model.GetRootAs(graph)
    entries = {entry.Name(): entry for entry in map(model.Metadata, range(model.MetadataLength()))}
    version = model.Buffers(entries[b"min_runtime_version"].Buffer()).DataAsNumpy().tobytes()
    return {
        "min_runtime_version": version.rstrip(b"\0").decode(),
        "input": {"type": "int32", "shape": [1, "tokens", *network.input_shape[2:]]},
        "before_each_text": "Resize the input to its number of tokens, and allocate the tensors.",
        "output": {"type": "float32", "shape": [1, len(task.classes)]},
        "thresholds": task.thresholds,
        "task": task.to_json(),
    }


def _checked_cases(
    model: Predictor,
    encode: Callable[[Features], list[np.ndarray]],
    inputs: dict[str, list[Any]],
    folder: Path,
    weights: str,
) -> list[dict[str, Any]]:
    """Runs the script that was written on `inputs`, and returns what it gave."""
    features = to_features(model.task, inputs)
    cases = [dict(zip(features, row, strict=True)) for row in zip(*features.values(), strict=True)]
    with silence():
        classifier = runpy.run_path(str(folder / "predict.py"))["Classifier"](folder)
        for case in cases:
            case["ids"] = classifier.tokenizer(**case)
            case["probabilities"] = classifier.probabilities(case["ids"])

    if [case["ids"] for case in cases] != [ids.tolist() for ids in encode(features)]:
        raise ValueError("The export's tokenizer differs from the model's, so it was not written.")
    # A made-up text may be too long, which warns.
    with warnings.catch_warnings(action="ignore"), _full_precision():
        expected = model.answer(inputs).probabilities
    errors = np.abs([case["probabilities"] for case in cases] - expected).max(axis=1)
    if not errors.mean() <= _TOLERANCE[weights]:
        advice = " Try `int8=False`." if weights == "int8" else ""
        raise ValueError(
            f"With {weights} weights, the export's probabilities are {errors.mean():.2g} from the "
            f"model's, so it was not written.{advice}"
        )
    return cases


@contextlib.contextmanager
def _full_precision() -> Iterator[None]:
    """Turns off a GPU's TensorFloat-32, whose rounding is past the tolerance for floats."""
    was_enabled = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(was_enabled)


def _write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")
