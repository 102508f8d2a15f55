"""A SavedModel for TF Serving: raw strings in, labels and probabilities out."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from keras_bam.core.atomic import draft_folder
from keras_bam.core.limits import MAX_TEXT_LENGTH
from keras_bam.core.results import Label
from keras_bam.deploy import messages, probes, versions
from keras_bam.graph.features import INTEGER_INPUTS, specs

if TYPE_CHECKING:
    from keras_bam.training.model import TextPredictor

_MAX_TEXT_BYTES = 4 * MAX_TEXT_LENGTH
_MAX_WORDS_EXPLAINED = 2**22

Signatures = dict[str, tf.types.experimental.ConcreteFunction]


def export(model: "TextPredictor", folder: Path) -> Path:
    """Writes the next version into `folder`, whole or not at all, and returns it."""
    if (folder / "saved_model.pb").exists():
        raise ValueError(f"{folder} is one version. Name the folder that holds the versions.")
    signatures = _signatures(model)
    with draft_folder(folder) as draft:
        _write_warm_up(signatures, draft)
        write(signatures, draft)
        return versions.publish(draft)


def write(signatures: Signatures, folder: Path) -> None:
    """Saves `signatures` with just the weights that they read: no counts, no optimizer."""
    module = tf.Module()
    module.weights = list({v.ref(): v for f in signatures.values() for v in f.variables}.values())
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(folder), signatures, options)


def _signatures(model: "TextPredictor") -> Signatures:
    @tf.function(autograph=False)
    def classify(**inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        probabilities, lengths = model.scorer.score_in_parts(
            tf.nest.map_structure(_bounded, inputs)
        )
        return _answer(model.classes, probabilities, lengths)

    def explain(text: tf.Tensor) -> dict[str, tf.Tensor]:
        found = model.explainer.graph(_bounded(text))
        answer = _answer(model.classes, found.pop("probabilities"), found["start"].row_lengths())
        return answer | {name: _padded(value) for name, value in found.items()}

    def aspects(text: tf.Tensor) -> dict[str, tf.Tensor]:
        spans, _ = model.finder.graph(_bounded(text))
        bounds = (_padded(spans.with_values(spans.values[:, side])) for side in (0, 1))
        return dict(zip(INTEGER_INPUTS, bounds, strict=True))

    def classify_term(text: tf.Tensor, aspect: tf.Tensor, **more: tf.Tensor) -> Any:
        start = tf.map_fn(_first_occurrence, (text, aspect), fn_output_signature=tf.int32)
        end = start + tf.strings.length(aspect, "UTF8_CHAR")
        return classify(text=tf.where(start < 0, "", text), start=start, end=end, **more)

    def task(text: tf.Tensor) -> dict[str, tf.Tensor]:
        # A server that batches wants an input, and one output for each row of it.
        return {"task": tf.fill(tf.shape(text), model.task.to_json())}

    inputs = model.tokenizer.inputs
    signatures = {messages.signature_for(inputs): _trace(classify, *inputs)}
    if "aspect" in model.task.roles:
        others = (name for name in inputs if name not in INTEGER_INPUTS)
        signatures[messages.DEFAULT_SIGNATURE] = _trace(classify_term, "aspect", *others)
    if model.task.finds_aspects:
        signatures["aspects"] = _trace(aspects, "text")
    if hasattr(model, "explainer"):
        signatures["explain"] = _trace(explain, "text")
    return signatures | {"task": _trace(task, "text")}


def _answer(
    classes: list[Label], probabilities: tf.Tensor, lengths: tf.Tensor
) -> dict[str, tf.Tensor]:
    labels = tf.gather([str(label) for label in classes], tf.argmax(probabilities, axis=1))
    return {
        "label": tf.where(lengths > 0, labels, ""),
        "score": tf.reduce_max(probabilities, axis=1),
        "probabilities": probabilities,
    }


def _padded(rows: tf.Tensor | tf.RaggedTensor) -> tf.Tensor:
    """Pads with zeros, up to a limit: one long text must not set the size of all answers."""
    if not isinstance(rows, tf.RaggedTensor):
        return rows
    texts, longest = tf.unstack(rows.bounding_shape(out_type=tf.int32), 2)
    return rows.to_tensor(shape=[-1, tf.minimum(longest, _MAX_WORDS_EXPLAINED // (texts + 1))])


def _first_occurrence(row: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
    """Returns the character at which a term starts in a text, or -1."""
    text, term = row
    parts = tf.raw_ops.StringSplitV2(input=[text], sep=term, maxsplit=1).values
    starts = tf.pad(tf.strings.length(parts, "UTF8_CHAR"), [[0, 1]])
    return tf.where((tf.size(parts) == 2) & (term != ""), starts[0], -1)


def _trace(function: Callable[..., Any], *inputs: str) -> tf.types.experimental.ConcreteFunction:
    return tf.function(function, autograph=False).get_concrete_function(**specs(inputs))


def _bounded(column: tf.Tensor) -> tf.Tensor:
    """Blanks a text that is past the limit. An error would fail all requests of its batch."""
    if column.dtype != tf.string:
        return column
    return tf.where(tf.strings.length(column) > _MAX_TEXT_BYTES, "", column)


def _write_warm_up(signatures: Signatures, folder: Path) -> None:
    """Adds requests that TF Serving runs before a version takes traffic."""
    path = folder / "assets.extra" / "tf_serving_warmup_requests"
    path.parent.mkdir()
    with tf.io.TFRecordWriter(str(path)) as file:
        for name, signature in signatures.items():
            for rows in (1, 16):
                names = [
                    spec.name for spec in tf.nest.flatten(signature.structured_input_signature)
                ]
                inputs = probes.warm_up(names, rows)
                request = messages.make_request("", name, inputs)
                file.write(PredictionLog(predict_log={"request": request}).SerializeToString())
