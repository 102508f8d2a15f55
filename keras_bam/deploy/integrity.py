"""Checks that the files of an export are complete, without running the model."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import keras_bam.graph  # noqa: F401  It imports TensorFlow quietly.

# isort: split
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from keras_bam.deploy.protos import Message


def checked_graph(version: Path) -> Message:
    """Returns the `MetaGraphDef` of a version, or raises a `ValueError` if a file is damaged.

    TF Serving's own loader is less strict: it takes a missing checkpoint for an empty one.
    """
    with loading(version):
        graphs = SavedModel.FromString((version / "saved_model.pb").read_bytes()).meta_graphs
        if not graphs:
            raise ValueError("saved_model.pb has no graph")
        checkpoint = tf.train.load_checkpoint(str(version / "variables" / "variables"))
        for name in checkpoint.get_variable_to_shape_map():
            checkpoint.get_tensor(name)  # Reading a tensor verifies its checksum.
        return graphs[0]


@contextlib.contextmanager
def loading(version: Path) -> Iterator[None]:
    """Turns any error in the block into a short `ValueError` that names the version."""
    try:
        yield
    except Exception as error:  # Protobuf, the checkpoint reader and TensorFlow share no base.
        cause = str(error).strip().partition("\n")[0]
        raise ValueError(f"{version} is not a whole export ({cause:.200}).") from error
