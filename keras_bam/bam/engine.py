"""The functions over padded ids that an `Engine` runs: in TensorFlow, or converted for LiteRT."""

import functools
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from keras_bam.bam.gradients import GradientExplainer
from keras_bam.bam.network import BamNetwork
from keras_bam.graph.conversion import to_tflite
from keras_bam.graph.lowering import lower
from keras_bam.runtime.batches import BATCH_TOKENS


class KerasEngine:
    """An `Engine` that reads the network's weights as they are at each call.

    Its signatures are `predict` and `explain`; `topics`, with a topic model; `leave_one_out`, with
    evidence; and, for training alone, `pretrained`.
    """

    call_tokens = BATCH_TOKENS

    def __init__(self, network: BamNetwork) -> None:
        self._network = network
        self._traced: dict[str, Any] = {}
        self._lock = threading.Lock()

    def __call__(self, signature: str, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        """Returns the outputs of one of the signatures."""
        tensors = {name: tf.constant(array) for name, array in inputs.items()}
        return {name: output.numpy() for name, output in self._trace(signature)(**tensors).items()}

    def to_tflite(self, *only: str) -> bytes:
        """Converts signatures to one TFLite model: `only` these, or all but `pretrained`."""
        names = only or [name for name in self._functions if name != "pretrained"]
        return to_tflite(lower({name: self._trace(name) for name in names}))

    def _trace(self, signature: str) -> Any:
        with self._lock:
            if signature not in self._traced:
                function = tf.function(self._functions[signature], autograph=False)
                self._traced[signature] = function.get_concrete_function(**self._specs(signature))
            return self._traced[signature]

    def _specs(self, signature: str) -> dict[str, tf.TensorSpec]:
        network, specs = self._network, [tf.TensorSpec([None, None], tf.int32, "ids")]
        if signature == "leave_one_out" and network.evidence:
            specs.append(tf.TensorSpec([None, network.evidence.columns], name="own_counts"))
        if signature == "explain" and network.sizes.multi_label:
            specs.append(tf.TensorSpec([None, network.sizes.classes], name="asked"))
        return {spec.name: spec for spec in specs}

    @functools.cached_property
    def _functions(self) -> dict[str, Callable[..., dict[str, tf.Tensor]]]:
        network = self._network
        functions: dict[str, Any] = {
            "predict": _named("probabilities", network),
            "explain": GradientExplainer(network),
        }
        if network.topic_model:
            functions["topics"] = _named("topics", network.topic_mixtures)
        if network.evidence:
            functions["leave_one_out"] = functions["predict"]
        if network.pretrained:
            functions["pretrained"] = _named("features", network.pretrained_features)
        return functions


def _named(output: str, function: Callable[..., tf.Tensor]) -> Callable[..., dict[str, tf.Tensor]]:
    return lambda ids, **more: {output: function(ids, **more)}
