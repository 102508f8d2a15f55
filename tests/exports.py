"""Stand-ins for TF Serving, which cannot be installed from a package registry."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

SERVER_PYTHON = os.environ.get("SERVER_PYTHON")
"""A Python with the TensorFlow and tensorflow-text that the pinned server is built from."""

LINKED_OPS = set((Path(__file__).parent / "fixtures/server-ops.txt").read_text("utf-8").split())
"""The ops that exports may use. `make test-serving` checks that the server has each."""

_SESSION = """
import json, sys
sys.modules["keras_bam"] = None
import tensorflow.compat.v1 as tf, tensorflow_text
with tf.Session(graph=tf.Graph()) as session:
    signature = tf.saved_model.load(session, ["serve"], sys.argv[1]).signature_def[sys.argv[2]]
    feed = {signature.inputs[name].name: column for name, column in json.load(sys.stdin).items()}
    outputs = session.run({name: info.name for name, info in signature.outputs.items()}, feed)
print(json.dumps({name: array.tolist() for name, array in outputs.items()}, default=bytes.decode))
"""


def run_as_the_server_does(python, version, inputs, signature="serving_default"):
    """Loads an export into a bare session, in a new process, and returns its outputs."""
    if not python:
        pytest.skip("needs the server's TensorFlow: make test-serving")
    command = [python, "-c", _SESSION, version, signature]
    done = subprocess.run(
        command, input=json.dumps(inputs).encode(), capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode()[-3000:]
    return json.loads(done.stdout)


def ops_of(version):
    graph = (
        SavedModel.FromString((version / "saved_model.pb").read_bytes()).meta_graphs[0].graph_def
    )
    inner = (node for function in graph.library.function for node in function.node_def)
    return {node.op for node in (*graph.node, *inner)}
