"""A SavedModel for TF Serving: raw strings in, labels and probabilities out."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from keras_bam.core.atomic import draft_folder
from keras_bam.core.decision import decide, decide_each
from keras_bam.core.limits import MAX_TEXT_LENGTH
from keras_bam.core.task import Task
from keras_bam.deploy import messages, probes, versions
from keras_bam.deploy.protos import PredictRequest
from keras_bam.graph.classification import GraphClassifier
from keras_bam.graph.conversion import Signatures, as_os_error, write_saved_model
from keras_bam.graph.features import trace
from keras_bam.graph.terms import find_terms
from keras_bam.text.features import INTEGER_INPUTS

_MAX_TEXT_BYTES = 4 * MAX_TEXT_LENGTH
_FREE_CELLS, _CELLS_PER_VALUE = 2**17, 8
"""A padded output may have this many cells, and so many more for each value that it holds."""

_TextFunction = Callable[[tf.Tensor], dict[str, Any]]


def export(
    task: Task,
    classifier: GraphClassifier,
    others: Mapping[str, _TextFunction],
    extra_assets: Mapping[Path, bytes],
    folder: Path,
) -> Path:
    """Writes the next version into `folder`, whole or not at all, and returns it.

    Args:
        task: What the model reads and answers.
        classifier: The graph that classifies.
        others: More signatures, by name. Each takes texts, and may give ragged outputs.
        extra_assets: More files for the version's folder, under `assets.extra`.
        folder: The folder of versions.
    """
    if (folder / "saved_model.pb").exists():
        raise ValueError(f"{folder} is one version. Name the folder that holds the versions.")
    signatures = _classifying_signatures(task, classifier)
    signatures |= {name: _text_signature(task, function) for name, function in others.items()}
    # A server that batches wants an input, and one output for each row of it.
    signatures["task"] = trace(
        lambda text: {"task": tf.fill(tf.shape(text), task.to_json())}, "text"
    )
    with draft_folder(folder) as draft:
        _write_warm_up(signatures, draft)
        write_saved_model(signatures, draft)
        for path, content in extra_assets.items():
            (draft / path).write_bytes(content)
        return versions.publish(draft)


def _classifying_signatures(task: Task, classifier: GraphClassifier) -> dict[str, Any]:
    @tf.function(autograph=False)
    def classify(**inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        return _answer(task, *classifier.in_parts(**tf.nest.map_structure(_bounded, inputs)))

    def classify_term(text: tf.Tensor, aspect: tf.Tensor, **more: tf.Tensor) -> Any:
        start, end = find_terms(_bounded(text), aspect)
        return classify(text=tf.where(start < 0, "", text), start=start, end=end, **more)

    inputs = task.graph_inputs
    signatures = {messages.signature_for(inputs): trace(classify, *inputs)}
    if "aspect" in task.fields:
        others = (name for name in inputs if name not in INTEGER_INPUTS)
        signatures[messages.DEFAULT_SIGNATURE] = trace(classify_term, "aspect", *others)
    return signatures


def _text_signature(task: Task, function: _TextFunction) -> Any:
    def signature(text: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = function(_bounded(text))
        lengths = outputs["start"].row_lengths()
        if "probabilities" in outputs:
            outputs |= _answer(task, outputs["probabilities"], lengths)
        cells, values = tf.size(lengths, tf.int64) * tf.reduce_max(lengths), tf.reduce_sum(lengths)
        advice = (
            "Padded, this answer would be far larger than its contents. "
            "Send long texts apart from short ones."
        )
        is_bounded = (values == 0) | (cells <= _FREE_CELLS + _CELLS_PER_VALUE * values)
        with tf.control_dependencies([tf.raw_ops.Assert(condition=is_bounded, data=[advice])]):
            return {
                name: output.to_tensor() if isinstance(output, tf.RaggedTensor) else output
                for name, output in outputs.items()
            }

    return trace(signature, "text")


def _answer(task: Task, probabilities: tf.Tensor, lengths: tf.Tensor) -> dict[str, tf.Tensor]:
    names = ["", *map(str, task.classes)]  # No label is -1.
    outputs = {
        "label": tf.gather(names, decide(probabilities, lengths, tf) + 1),
        "score": tf.reduce_max(probabilities, axis=1),
        "probabilities": probabilities,
    }
    if task.multi_label:
        chosen = decide_each(probabilities, task.thresholds, lengths, tf)
        outputs["labels"] = tf.where(chosen, names[1:], "")
    return outputs


def _bounded(column: tf.Tensor) -> tf.Tensor:
    """Blanks a text that is past the limit, so that it does not fail the other texts."""
    if column.dtype != tf.string:
        return column
    return tf.where(tf.strings.length(column) > _MAX_TEXT_BYTES, "", column)


def _write_warm_up(signatures: Signatures, folder: Path) -> None:
    """Adds requests that TF Serving runs before a version takes traffic."""
    path = folder / "assets.extra" / "tf_serving_warmup_requests"
    path.parent.mkdir()
    try:
        with tf.io.TFRecordWriter(str(path)) as file:
            for name, signature in signatures.items():
                specs = tf.nest.flatten(signature.structured_input_signature)
                for rows in (1, 16):
                    inputs = probes.warm_up([spec.name for spec in specs], rows)
                    request = PredictRequest(**messages.make_request("", name, inputs))
                    log = PredictionLog()
                    log.predict_log.request.MergeFromString(request.SerializeToString())
                    file.write(log.SerializeToString())
    except tf.errors.OpError as error:
        raise as_os_error(error, folder) from error
