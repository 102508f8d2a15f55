"""BAM: the text side, the network and its training, as one model."""

from typing import Any, Self

import keras
import numpy as np

from keras_bam.data.inputs import Inputs
from keras_bam.models import saving
from keras_bam.models.classifier import TextClassifier, seeding_layers
from keras_bam.networks.bam import BamNetwork, BamSizes
from keras_bam.options import BamOptions
from keras_bam.results import Evaluation, Label, Topic
from keras_bam.text.task import Task
from keras_bam.text.tokenizer import Tokenizer
from keras_bam.text.vocabulary import Vocabulary
from keras_bam.training import counting
from keras_bam.training.schedule import FromScratch


def build_bam(preset: str = "default", **options: Any) -> "BAM":
    """Returns an untrained BAM.

    Args:
        preset: `"default"`, or `"paper"` for the model as printed.
        **options: Any of `keras_bam.options.BamOptions`, laid over the preset.
    """
    return BAM(BamOptions.from_preset(preset, **options))


@keras.saving.register_keras_serializable("keras_bam")
class BAM(TextClassifier):
    """The bi-level attention model, from raw text to the user's labels. See `build_bam`.

    Attributes:
        options: What it was built with.
        vocabulary: Its tokens, after the first `fit`.
    """

    _roles = ("text",)
    _wiring: BamNetwork

    def __init__(self, options: BamOptions, name: str = "bam") -> None:
        super().__init__(options.seed, name=name)
        self.options = options

    def topics(self, words: int = 10) -> list[Topic]:
        """Returns the topics, each with its `words` strongest words."""
        self._require_fitted()
        if not self._wiring.topic_model:
            return []
        columns = self._wiring.topic_word_ids.table.numpy()
        ids = np.flatnonzero(columns)
        weights = self._wiring.topic_model.topic_words.numpy()[:, columns[ids]]
        strongest = ids[np.argsort(-weights, axis=1)[:, :words]]
        return [Topic([self.vocabulary.tokens[i] for i in topic]) for topic in strongest]

    def get_config(self) -> dict[str, Any]:
        """Returns all that is needed to make the model again, but its weights."""
        config = super().get_config() | {"options": self.options.get_config()}
        if self.classes:
            config |= {"sizes": vars(self._sizes), "vocabulary": self.vocabulary.get_config()}
        return config

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Reverses `get_config`."""
        saving.check_format(config)
        model = cls(BamOptions(**config["options"]), config["name"])
        if config["classes"]:
            vocabulary = Vocabulary.from_config(config["vocabulary"])
            model._assemble(vocabulary, BamSizes(**config["sizes"]), config["classes"])
            model.held_out = config["held_out"] and Evaluation(**config["held_out"])
        return model

    @property
    def _schedule(self) -> FromScratch:
        return FromScratch(self.options.learning_rate)

    def _start(self, inputs: Inputs, classes: list[Label]) -> None:
        # jieba, gensim and scikit-learn take a second to import, and only serve here.
        from keras_bam.training.bam_start import prepare

        start = prepare(inputs["text"], len(classes), self.options)
        self._assemble(start.vocabulary, start.sizes, classes)
        start.fill(self._wiring)

    def _assemble(self, vocabulary: Vocabulary, sizes: BamSizes, classes: list[Label]) -> None:
        self.vocabulary = vocabulary
        self._sizes = sizes
        with seeding_layers(self.options.seed):
            wiring = BamNetwork(self.options, sizes)
        self._attach(Task(tuple(classes)), Tokenizer(vocabulary), wiring)

    def _count(self, ids: list[np.ndarray], votes: np.ndarray) -> None:
        if self._wiring.evidence:
            counting.count(self._wiring.evidence, ids, votes)
