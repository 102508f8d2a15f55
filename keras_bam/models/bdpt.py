"""BDPT: the text side, the network and its fine-tuning, as one model."""

import copy
import functools
import os
from typing import Any, Self

import keras

from keras_bam import extras

extras.require("keras_hub", "bdpt")

from keras_bam.checkpoints import load_checkpoint
from keras_bam.data.inputs import Inputs
from keras_bam.explain.explanation import Findings
from keras_bam.explain.occlusion import OcclusionExplainer
from keras_bam.models import saving
from keras_bam.models.classifier import TextClassifier, seeding_layers
from keras_bam.models.scorer import Scorer
from keras_bam.networks.bdpt import BdptNetwork
from keras_bam.networks.bert import BertSizes
from keras_bam.options import DEFAULT_BACKBONES, BdptOptions
from keras_bam.results import Evaluation, Label
from keras_bam.text.characters import language_of
from keras_bam.text.feed import Feed
from keras_bam.text.syntax import DEFAULT_PARSERS, Syntax, load_parser
from keras_bam.text.task import Task
from keras_bam.text.vocabulary import BertVocabulary
from keras_bam.text.wordpiece import WordPieceTokenizer
from keras_bam.training.precision import has_bfloat16
from keras_bam.training.schedule import FineTuning


def build_bdpt(
    backbone: str | os.PathLike[str] | None = None, preset: str = "default", **options: Any
) -> "BDPT":
    """Returns a BDPT that is not yet fine-tuned. Its first `fit` says which task it serves.

    Args:
        backbone: `hf://owner/model`, a KerasHub preset, or a folder with one of those or with
            a Model Garden checkpoint. By default, BERT-base for the language of the texts.
        preset: `"default"`; `"paper"` for the model as described; or `"bert"` for plain BERT.
        **options: Any of `keras_bam.options.BdptOptions`, laid over the preset.
    """
    return BDPT(BdptOptions.from_preset(preset, backbone=backbone, **options))


@keras.saving.register_keras_serializable("keras_bam")
class BDPT(TextClassifier):
    """BERT with weighted embeddings, pooled over syntax blocks. See `build_bdpt`.

    Attributes:
        options: What it was built with.
        vocabulary: The backbone's tokens, after the first `fit`.
    """

    report_rows = 50
    _wiring: BdptNetwork
    tokenizer: WordPieceTokenizer
    _is_compressible = False

    def __init__(self, options: BdptOptions, name: str = "bdpt") -> None:
        super().__init__(options.seed, name=name)
        self.options = options

    def use_bfloat16(self) -> None:
        """Makes it answer in bfloat16 from now on, where the hardware has that.

        Probabilities move a little, and whether it is faster depends on the hardware. Exports
        are not affected.
        """
        self._require_fitted()
        if has_bfloat16():
            wiring = copy.copy(self._wiring)
            wiring.dtypes = dict.fromkeys((False, True), "bfloat16")
            self._answer = Scorer(self.tokenizer, wiring, self.classes)

    def get_config(self) -> dict[str, Any]:
        """Returns all that is needed to make the model again, but its weights."""
        config = super().get_config() | {"options": self.options.get_config()}
        if self.classes:
            config |= {"sizes": vars(self._sizes), "vocabulary": self.vocabulary.get_config()}
            config["task"] = self.task.to_json()
        return config

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Reverses `get_config`. It needs neither the backbone nor the parser."""
        saving.check_format(config)
        model = cls(BdptOptions(**config["options"]), config["name"])
        if config["classes"]:
            task, sizes = Task.from_json(config["task"]), BertSizes(**config["sizes"])
            model._assemble(task, BertVocabulary.from_config(config["vocabulary"]), sizes)
            model.held_out = config["held_out"] and Evaluation(**config["held_out"])
        return model

    @property
    def _schedule(self) -> FineTuning:
        return FineTuning.for_width(self._sizes.width, self.options.learning_rate)

    def _find(self, feed: Feed) -> Findings:
        return self._explainer(feed, self.classes)

    @functools.cached_property
    def _explainer(self) -> OcclusionExplainer:
        return OcclusionExplainer(self.tokenizer, self.vocabulary, self._wiring)

    def _start(self, inputs: Inputs, classes: list[Label]) -> None:
        if not any(map(str.strip, inputs["text"])):
            raise ValueError("All the texts are blank. Check that these are the texts.")
        language, syntax = language_of(inputs["text"]), None
        if self.options.syntax:
            parser = os.fspath(self.options.parser or DEFAULT_PARSERS[language])
            parser = os.path.abspath(parser) if os.path.isdir(parser) else parser
            load_parser(parser)  # Before the download, which is longer.
            syntax = Syntax(parser, from_aspect=self.options.aspect_pooling)
        checkpoint = load_checkpoint(
            os.fspath(self.options.backbone or DEFAULT_BACKBONES[language])
        )
        if len(inputs) > 1 and checkpoint.sizes.segments < 2:
            raise ValueError("This backbone has one segment, so it cannot read a pair of texts.")
        task = Task(tuple(classes), tuple(inputs), syntax)
        self._assemble(task, checkpoint.vocabulary, checkpoint.sizes)
        self._wiring.bert.load(checkpoint.weights)

    def _assemble(self, task: Task, vocabulary: BertVocabulary, sizes: BertSizes) -> None:
        self.vocabulary = vocabulary
        self._sizes = sizes
        with seeding_layers(self.options.seed):
            wiring = BdptNetwork(self.options, sizes, len(task.classes), "aspect" in task.roles)
        if self.options.bfloat16 and has_bfloat16():
            wiring.dtypes[True] = "bfloat16"
        max_length = min(self.options.max_length, sizes.positions)
        self._attach(task, WordPieceTokenizer(vocabulary, task.graph_inputs, max_length), wiring)
