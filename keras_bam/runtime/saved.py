"""Opens the part of a BAM's `.keras` file that is needed to answer."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from keras_bam.core.evaluation import restore_evaluation
from keras_bam.core.formats import BAM_CLASS, opening_model, read_config, saved_task
from keras_bam.core.options import BamOptions
from keras_bam.core.results import Label
from keras_bam.core.seen import SeenExamples
from keras_bam.core.task import Task
from keras_bam.core.topics import TopicSummary
from keras_bam.runtime.bam import BamPredictor
from keras_bam.runtime.engine import LiteRtEngine
from keras_bam.text.tokenizer import Tokenizer
from keras_bam.text.vocabulary import Vocabulary

GRAPH, SEEN = "network.tflite", "seen.npz"
"""The names of the file's assets."""

READY_MADE = Path(__file__).parent.parent / "ready_made" / "sentiment.keras"


class SavedBam(BamPredictor):
    """A trained BAM that needs neither TensorFlow nor Keras. See `keras_bam.load_predictor`.

    Threads can share it, it works after a fork, and it can be pickled.

    Args:
        config: The Keras model's config.
        assets: Its assets, by name.
    """

    def __init__(self, config: dict[str, Any], assets: Mapping[str, bytes]) -> None:
        self.options = BamOptions(**config["options"])
        self.held_out = restore_evaluation(config["held_out"])
        self.tokenizer = Tokenizer(Vocabulary.from_config(config["vocabulary"]))
        self._topic_summary = TopicSummary(**config["topics"])
        self.seen = SeenExamples.from_arrays(np.load(io.BytesIO(assets[SEEN])))
        self._task = saved_task(config)
        self._training_rows = dict(zip(self.classes, config["training_rows"], strict=True))
        self._count_scale = config["count_scale"]
        self._engine = LiteRtEngine(assets[GRAPH])

    @property
    def task(self) -> Task:
        """What it reads and answers."""
        return self._task

    @property
    def topic_summary(self) -> TopicSummary:
        """The topics' words, and their sizes in training."""
        return self._topic_summary

    @property
    def training_rows(self) -> dict[Label, int]:
        """About how many distinct rows of each class it has learnt from."""
        return dict(self._training_rows)

    def __repr__(self) -> str:
        return f"SavedBam(classes={self.classes}, {self.vocabulary})"


def open_saved_bam(path: str | os.PathLike[str]) -> SavedBam | None:
    """Opens a saved model; or returns `None` for a BDPT or a BAM of format 1, which need Keras."""
    with opening_model(Path(path)) as archive:
        kind, config = read_config(archive)
        if kind != BAM_CLASS or config["format_version"] == 1:
            return None
        return SavedBam(config, {name: archive.read(f"assets/{name}") for name in (GRAPH, SEEN)})
