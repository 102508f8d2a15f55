"""A SavedModel for TF Serving: raw strings in, labels and probabilities out."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from keras_bam.data.atomic import draft_folder
from keras_bam.data.limits import MAX_TEXT_LENGTH
from keras_bam.deploy import messages, probes, versions
from keras_bam.text.feed import specs

if TYPE_CHECKING:
    from keras_bam.models.predictor import TextPredictor

_MAX_TEXT_BYTES = 4 * MAX_TEXT_LENGTH

Signatures = dict[str, tf.types.experimental.ConcreteFunction]


def export(model: "TextPredictor", folder: Path) -> Path:
    """Writes the next version into `folder`, whole or not at all, and returns it."""
    if (folder / "saved_model.pb").exists():
        raise ValueError(f"{folder} is one version. Name the folder that holds the versions.")
    signatures = _signatures(model)
    with draft_folder(folder) as draft:
        _write_warm_up(signatures, draft)  # First, as saving empties each signature's inputs.
        write(signatures, draft)
        return versions.publish(draft)


def write(signatures: Signatures, folder: Path) -> None:
    """Saves `signatures` with just the weights that they read: no counts, no optimizer."""
    module = tf.Module()
    module.weights = list({v.ref(): v for f in signatures.values() for v in f.variables}.values())
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(folder), signatures, options)


def _signatures(model: "TextPredictor") -> Signatures:
    def classify(**inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        probabilities, numbers = model.scorer.score(tf.nest.map_structure(_bounded, inputs))
        labels = tf.constant(["", *map(str, model.classes)])
        return {
            "label": tf.gather(labels, numbers + 1),
            "score": tf.reduce_max(probabilities, axis=1),
            "probabilities": probabilities,
        }

    def task(text: tf.Tensor) -> dict[str, tf.Tensor]:
        # A server that batches wants an input, and one output for each row of it.
        return {"task": tf.fill(tf.shape(text), model.task.to_json())}

    return {
        messages.DEFAULT_SIGNATURE: _trace(classify, *model.tokenizer.inputs),
        "task": _trace(task, "text"),
    }


def _trace(function: Callable[..., Any], *inputs: str) -> tf.types.experimental.ConcreteFunction:
    return tf.function(function, autograph=False).get_concrete_function(**specs(inputs))


def _bounded(column: tf.Tensor) -> tf.Tensor:
    """Blanks a text that is past the limit. An error would fail all requests of its batch."""
    if column.dtype != tf.string:
        return column
    return tf.strings.substr(
        column,
        tf.zeros_like(column, tf.int32),
        tf.where(tf.strings.length(column) > _MAX_TEXT_BYTES, 0, _MAX_TEXT_BYTES),
    )


def _write_warm_up(signatures: Signatures, folder: Path) -> None:
    """Adds requests that TF Serving runs before a version takes traffic."""
    path = folder / "assets.extra" / "tf_serving_warmup_requests"
    path.parent.mkdir()
    with tf.io.TFRecordWriter(str(path)) as file:
        for name, signature in signatures.items():
            for rows in (1, 16):
                inputs = probes.warm_up(signature.structured_input_signature[1], rows)
                request = messages.make_request("", name, inputs)
                file.write(PredictionLog(predict_log={"request": request}).SerializeToString())
