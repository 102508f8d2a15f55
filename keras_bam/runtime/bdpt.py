"""A BDPT's TFLite export, with the methods of the model, and without TensorFlow."""

import functools
import json
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from keras_bam.core.aspects import to_aspects
from keras_bam.core.results import Answers, Aspect, Label, Topic
from keras_bam.core.seen import SeenExamples
from keras_bam.core.startup import silence
from keras_bam.core.task import Inputs, Task
from keras_bam.data.inputs import as_inputs, read_inputs
from keras_bam.runtime.encoder import LiteEncoder
from keras_bam.runtime.predictor import BasePredictor
from keras_bam.text.encoders import subword_tokenizer, warn_of_cuts
from keras_bam.text.features import THREADS, to_features
from keras_bam.text.syntax import syntax_marks
from keras_bam.text.vocabulary import ENCODER_VOCABULARIES

_ROWS_AT_ONCE = 512
"""The states of so many texts are kept between the encoder's two stages."""


class ExportedBdpt(BasePredictor):
    """What `keras_bam.load_predictor` makes of the folder of a BDPT's TFLite export.

    It predicts, finds aspects and evaluates. Threads may share it, and take turns.
    """

    held_out = None

    def __init__(self, folder: Path) -> None:
        tables = json.loads((folder / "tokenizer.json").read_bytes())
        if tables["kind"] not in ENCODER_VOCABULARIES or not (folder / "model.json").exists():
            raise ValueError(
                f"{folder} is the export of a BAM, or is from an earlier release. "
                "Open the .keras file, or export the BDPT again."
            )
        self._task = Task.from_json(json.loads((folder / "model.json").read_bytes())["task"])
        self.seen = SeenExamples()
        self._tokenizer, self._lock = subword_tokenizer(tables), threading.Lock()
        with silence():  # LiteRT prints a line the first time that it runs.
            self._encoder = LiteEncoder(folder / "model.tflite", THREADS)
            self._encoder.classify([[]])

    @property
    def task(self) -> Task:
        """What it reads and answers."""
        return self._task

    @property
    def training_rows(self) -> dict[Label, int]:
        """Zeros: an export holds nothing of the training rows."""
        return dict.fromkeys(self.classes, 0)

    def answer(self, texts: Any) -> Answers:
        """Returns what `classify` does as arrays, which is faster for many texts."""
        features = to_features(self.task, read_inputs(self.task, texts))
        rows = [
            dict(zip(features, row, strict=True)) for row in zip(*features.values(), strict=True)
        ]
        probabilities: list[np.ndarray] = []
        lengths: list[int] = []
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            tokens = [self._tokenizer(**row) for row in rows[start : start + _ROWS_AT_ONCE]]
            with self._lock:
                probabilities += [own["probabilities"] for own in self._encoder.classify(tokens)]
            lengths += map(len, tokens)
        warn_of_cuts(lengths, self._tokenizer.tables["max_length"])
        return self._answers(probabilities, lengths)

    def answer_unseen(self, inputs: Inputs, labels: Sequence[Any]) -> tuple[np.ndarray, Answers]:
        """Answers all rows, as it cannot tell which of them it was trained on."""
        return np.arange(len(labels)), self.answer(inputs)

    def find_aspects(self, texts: Any) -> list[list[Aspect]]:
        """Returns the aspects of each text, as `BDPT.find_aspects` does."""
        self.task.require_aspects()
        texts = as_inputs(texts, ["text"])["text"]
        parse = functools.partial(syntax_marks, self.task.syntax) if self.task.syntax else None
        found = []
        for start in range(0, len(texts), _ROWS_AT_ONCE):
            some = texts[start : start + _ROWS_AT_ONCE]
            with self._lock:
                found += self._encoder.find_aspects(self._tokenizer, some, parse)
        probabilities = [row for own in found for _, row in own]
        answers = self._answers(probabilities, [1] * len(probabilities))
        return to_aspects(texts, [[spans for spans, _ in own] for own in found], answers)

    def explain(self, texts: Any, label: Label | None = None) -> NoReturn:
        """Refuses, as only the Keras model explains."""
        raise ValueError("An export cannot explain its answers. Open the .keras file for that.")

    def topics(self, texts: Any = None, words: int = 10) -> list[Topic]:
        """Returns no topics: a BDPT has none."""
        return []

    def __repr__(self) -> str:
        return f"ExportedBdpt(classes={self.classes})"

    def _answers(self, probabilities: list[np.ndarray], lengths: list[int]) -> Answers:
        table = np.array(probabilities, np.float32).reshape(-1, len(self.classes))
        return self.task.answers(table, np.array(lengths, int))
