"""Writes concrete functions as a SavedModel, or as a TFLite model."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import tensorflow as tf

from keras_bam.core.startup import silence

type Signatures = Mapping[str, tf.types.experimental.ConcreteFunction]


def write_saved_model(signatures: Signatures, folder: Path) -> None:
    """Saves `signatures` with just the weights that they read: no counts, no optimizer."""
    module = tf.Module()
    module.weights = list({v.ref(): v for f in signatures.values() for v in f.variables}.values())
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    try:
        tf.saved_model.save(module, str(folder), dict(signatures), options)
    except tf.errors.OpError as error:  # This is how TensorFlow reports a full disk.
        raise as_os_error(error, folder) from error


def as_os_error(error: tf.errors.OpError, folder: Path) -> OSError:
    """Returns the usual exception for a file that TensorFlow could not write."""
    cause = error.message.rpartition("; ")[2].partition(" [Op:")[0].strip().partition("\n")[0]
    return OSError(f"The model could not be written to {folder.parent}: {cause:.200}.")


def to_tflite(signatures: Signatures, int8: bool = False) -> bytes:
    """Returns a model of built-in ops. Its signatures share their weights, which may be `int8`."""
    # By way of a SavedModel: converted directly, variables come out as NaN.
    with tempfile.TemporaryDirectory() as folder, silence():
        write_saved_model(signatures, Path(folder))
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, list(signatures))
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        converter.optimizations = [tf.lite.Optimize.DEFAULT] if int8 else []
        # A scale for each unit of a dense layer would need LiteRT 2.17, which many apps lack.
        converter._experimental_disable_per_channel_quantization_for_dense_layers = True
        return converter.convert()
