"""A BAM's `serving_default` on LiteRT, which is faster than the same graph in TensorFlow.

An export carries it in `assets.extra`. The embedded server uses it, and TF Serving ignores it.
"""

import io
import json
import zipfile
from pathlib import Path

import numpy as np

from keras_bam.core.task import Task
from keras_bam.runtime.batches import run_texts
from keras_bam.runtime.engine import LiteRtEngine
from keras_bam.text.tokenizer import Tokenizer
from keras_bam.text.vocabulary import Vocabulary

PATH = Path("assets.extra", "litert.zip")
"""The archive's path in a version's folder. A zip has checksums, which show a damaged copy."""

_TASK, _VOCABULARY, _NETWORK = "task.json", "vocabulary.json", "network.tflite"


def pack(task: Task, vocabulary: Vocabulary, network: bytes) -> bytes:
    """Returns the archive. `network` is a TFLite model with the signature `predict`."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(_TASK, task.to_json())
        archive.writestr(_VOCABULARY, json.dumps(vocabulary.get_config()))
        archive.writestr(_NETWORK, network)
    return file.getvalue()


class LiteSignature:
    """Gives the outputs of `serving_default`. Threads can share it.

    Args:
        folder: A version's folder.
    """

    def __init__(self, folder: Path) -> None:
        with zipfile.ZipFile(folder / PATH) as archive:
            self._task = Task.from_json(archive.read(_TASK))
            vocabulary = Vocabulary.from_config(json.loads(archive.read(_VOCABULARY)))
            self._engine = LiteRtEngine(archive.read(_NETWORK))
        self._tokenizer = Tokenizer(vocabulary)
        self._tokenizer.compile()  # So that no request waits for Numba.
        self._names = np.array([*(str(label).encode() for label in self._task.classes), b""], "O")

    def __call__(self, text: list[bytes]) -> dict[str, np.ndarray]:
        """Takes texts in UTF-8."""
        results = run_texts(self._engine, "predict", self._tokenizer, list(map(bytes.decode, text)))
        answers = self._task.answers(results["probabilities"], results["lengths"])
        outputs = {
            "label": self._names[answers.numbers],
            "score": answers.scores,
            "probabilities": answers.probabilities,
        }
        if self._task.multi_label:
            outputs["labels"] = np.where(answers.chosen, self._names[:-1], b"")
        return outputs
