"""BDPT: the text side, the network and its fine-tuning, as one model."""

import functools
import os
from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np

from keras_bam.core import extras

extras.require("keras_hub", "bdpt")

from keras_bam.bdpt.bert import BertSizes
from keras_bam.bdpt.checkpoints import load_checkpoint
from keras_bam.bdpt.extractor import AspectFinder
from keras_bam.bdpt.graph_tokenizer import WordPieceTokenizer
from keras_bam.bdpt.network import BdptNetwork
from keras_bam.bdpt.occlusion import OcclusionExplainer
from keras_bam.bdpt.precision import has_bfloat16
from keras_bam.core.aspects import label_aspects
from keras_bam.core.characters import language_of
from keras_bam.core.explanation import Findings
from keras_bam.core.options import DEFAULT_BACKBONES, BdptOptions
from keras_bam.core.results import Aspect, Label
from keras_bam.core.task import Task
from keras_bam.data.inputs import Inputs, as_inputs
from keras_bam.graph.features import Feed
from keras_bam.text.syntax import DEFAULT_PARSERS, Syntax, load_parser
from keras_bam.text.vocabulary import BertVocabulary
from keras_bam.training.classifier import TextClassifier, seeding_layers
from keras_bam.training.schedule import FineTuning


def build_bdpt(
    backbone: str | os.PathLike[str] | None = None, preset: str = "default", **options: Any
) -> "BDPT":
    """Returns a BDPT that is not yet fine-tuned. Its first `fit` says which task it serves.

    Args:
        backbone: `hf://owner/model`, a KerasHub preset, or a folder with one of those or with
            a Model Garden checkpoint. By default, BERT-base for the language of the texts.
        preset: `"default"`; `"paper"` for the model as described; or `"bert"` for plain BERT.
        **options: Any of `keras_bam.core.options.BdptOptions`, laid over the preset.
    """
    return BDPT(BdptOptions.from_preset(preset, backbone=backbone, **options))


@keras.saving.register_keras_serializable("keras_bam")
class BDPT(TextClassifier):
    """BERT with weighted embeddings, pooled over syntax blocks. See `build_bdpt`.

    Attributes:
        vocabulary: The backbone's tokens, after the first `fit`.
        finder: The graph that finds aspects.
    """

    report_rows = 50
    options: BdptOptions
    _options_type = BdptOptions
    _wiring: BdptNetwork
    tokenizer: WordPieceTokenizer
    _is_compressible = False

    @classmethod
    def from_classifier(cls, source: str | os.PathLike[str]) -> Self:
        """Opens a BERT or DistilBERT from Hugging Face that already classifies texts.

        Args:
            source: `hf://owner/model`, or a folder.
        """
        checkpoint = load_checkpoint(os.fspath(source))
        if not (head := checkpoint.head):
            raise ValueError(
                f"{source} has no head that chooses one label for a text. "
                "Name a sentiment classifier, or train this one as a backbone first."
            )
        model, order = (
            cls(BdptOptions.from_preset("bert", backbone=source)),
            np.argsort(head.labels),
        )
        model._assemble(Task(tuple(sorted(head.labels))), checkpoint.vocabulary, checkpoint.sizes)
        model._wiring.bert.load(checkpoint.weights)
        model._wiring.classifier.set_weights([head.kernel[:, order], head.bias[order]])
        model._wiring.verdict.shares.assign(np.full(len(order), 1 / len(order)))
        return model

    def find_aspects(self, texts: Any) -> list[list[Aspect]]:
        """Returns the aspects of each text, in order, each with its span, label and score."""
        self._require_fitted()
        self.task.require_aspects()
        texts = as_inputs(texts, ["text"])["text"]
        return label_aspects(texts, self.finder(texts), self.answer)

    def get_config(self) -> dict[str, Any]:
        """Returns all that is needed to make the model again, but its weights."""
        config = super().get_config()
        if self.classes:
            config |= {"sizes": vars(self._sizes), "vocabulary": self.vocabulary.get_config()}
            config["task"] = self.task.to_json()
        return config

    def _restore(self, config: dict[str, Any]) -> None:
        task, sizes = Task.from_json(config["task"]), BertSizes(**config["sizes"])
        self._assemble(task, BertVocabulary.from_config(config["vocabulary"]), sizes)

    @property
    def _schedule(self) -> FineTuning:
        return FineTuning.for_width(self._sizes.width, self.options.learning_rate)

    def _find(self, feed: Feed) -> Findings:
        return self._explainer(feed, self.classes)

    @functools.cached_property
    def _explainer(self) -> OcclusionExplainer:
        return OcclusionExplainer(self.tokenizer, self.vocabulary, self._wiring)

    def _learns_from_unlabelled(self, roles: Sequence[str]) -> bool:
        return "aspect" in roles and self.options.aspect_pooling

    def _encode(self, feed: Feed) -> list[np.ndarray]:
        return self.finder.tagged(feed) if self.task.finds_aspects else super()._encode(feed)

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
        task = Task(tuple(classes), tuple(inputs), syntax, self._learns_from_unlabelled([*inputs]))
        if len(inputs) > 1 and not task.finds_aspects and checkpoint.sizes.segments < 2:
            raise ValueError("This backbone has one segment, so it cannot read a pair of texts.")
        self._assemble(task, checkpoint.vocabulary, checkpoint.sizes)
        self._wiring.bert.load(checkpoint.weights)

    def _assemble(self, task: Task, vocabulary: BertVocabulary, sizes: BertSizes) -> None:
        self.vocabulary = vocabulary
        self._sizes = sizes
        with seeding_layers(self.options.seed):
            wiring = BdptNetwork(self.options, sizes, len(task.classes), task.finds_aspects)
        if self.options.bfloat16 and has_bfloat16():
            wiring.training_dtype = "bfloat16"
        max_length = min(self.options.max_length, sizes.positions)
        tokenizer = WordPieceTokenizer(
            vocabulary, task.graph_inputs, max_length, "aspect" in task.roles and not wiring.tagger
        )
        self._tagger = wiring.tagger  # So that Keras trains and saves it.
        self.finder = AspectFinder(tokenizer, wiring)
        self._attach(task, tokenizer, wiring)
