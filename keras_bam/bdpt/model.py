"""BDPT as a Keras model: its tokenizer, its network and its fine-tuning."""

import os
import zipfile
from collections.abc import Callable, Sequence
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from keras_bam.bdpt.bert import BertSizes
from keras_bam.bdpt.checkpoints import load_checkpoint
from keras_bam.bdpt.checkpoints.checkpoint import for_fine_tuning
from keras_bam.bdpt.extractor import AspectExtractor
from keras_bam.bdpt.graph_tokenizer import GraphTokenizer
from keras_bam.bdpt.hardware import has_bfloat16
from keras_bam.bdpt.inference import Inference
from keras_bam.bdpt.network import BdptNetwork
from keras_bam.bdpt.occlusion import OcclusionExplainer
from keras_bam.bdpt.schedule import FineTuning
from keras_bam.bdpt.tagging import with_tags
from keras_bam.core.aspects import to_aspects
from keras_bam.core.characters import language_of
from keras_bam.core.explanation import Explanations
from keras_bam.core.options import DEFAULT_BACKBONES, BdptOptions
from keras_bam.core.results import Answers, Aspect, Label, Topic
from keras_bam.core.task import Inputs, Syntax, Task
from keras_bam.data.inputs import as_inputs, read_inputs, take
from keras_bam.graph.classification import GraphClassifier
from keras_bam.graph.conversion import Signatures
from keras_bam.text.features import Features, to_features
from keras_bam.text.syntax import DEFAULT_PARSERS, load_parser
from keras_bam.text.vocabulary import ENCODER_VOCABULARIES, EncoderVocabulary
from keras_bam.training.classifier import TextClassifier
from keras_bam.training.dataset import EncodedDataset
from keras_bam.training.network import seeding_layers
from keras_bam.training.schedule import RunSettings
from keras_bam.training.splits import Split, TrainingData


def build_bdpt(
    backbone: str | os.PathLike[str] | None = None, preset: str = "default", **options: Any
) -> "BDPT":
    """Returns a BDPT that is not yet fine-tuned. Its first `fit` says which task it serves.

    Args:
        backbone: `hf://owner/model`, a KerasHub preset, or a folder with one of those or with
            a Model Garden checkpoint. By default, RoBERTa-base for English and BERT-base for
            Chinese.
        preset: `"default"`; `"paper"` for the model as described; or `"bert"` for plain BERT.
        **options: These override the preset: `mixture`, `learn_mixture`, `sentence_pooling`,
            `aspect_pooling`, `aspect_layers`, `syntax`, `parser`, `frozen_share`, `dropout`,
            `max_length`, `bfloat16`, `learning_rate` and `seed`.
            `keras_bam.core.options.BdptOptions` explains each.
    """
    return BDPT(BdptOptions.from_preset(preset, backbone=backbone, **options))


@keras.saving.register_keras_serializable("keras_bam")
class BDPT(TextClassifier):
    """BERT with weighted embeddings, pooled over syntax blocks. See `build_bdpt`.

    Attributes:
        vocabulary: The backbone's tokens, after the first `fit`.
    """

    options: BdptOptions
    tokenizer: GraphTokenizer
    _net: BdptNetwork
    _options_type = BdptOptions
    _input_fields = None
    _compression = zipfile.ZIP_STORED  # A BERT's weights hardly compress.

    @classmethod
    def from_classifier(cls, source: str | os.PathLike[str]) -> Self:
        """Opens an encoder from Hugging Face that already classifies texts.

        Args:
            source: `hf://owner/model`, or a folder.
        """
        checkpoint = load_checkpoint(os.fspath(source))
        if not (head := checkpoint.head):
            raise ValueError(
                f"{source} has no head that chooses one label for a text. "
                "Name a sentiment classifier, or train this one as a backbone first."
            )
        model = cls(BdptOptions.from_preset("bert", backbone=source))
        order = np.argsort(head.labels)
        model._assemble(Task(tuple(sorted(head.labels))), checkpoint.vocabulary, checkpoint.sizes)
        model._net.bert.load(checkpoint.weights)
        model._net.classifier.set_weights([head.kernel[:, order], head.bias[order]])
        model._net.head.class_prior.assign(np.full(len(order), 1 / len(order)))
        return model

    def answer(self, texts: Any) -> Answers:
        """Returns what `classify` does as arrays, which is faster for many texts."""
        task = self.task
        features = to_features(task, read_inputs(task, texts))
        return task.answers(*self._inference.classify(features))

    def answer_unseen(self, inputs: Inputs, labels: Sequence[Any]) -> tuple[np.ndarray, Answers]:
        """Returns the indices of the rows that it was not trained on, and its answers for them."""
        rows = np.flatnonzero(~self.seen.trained_on(self.seen.hash(inputs)))
        return rows, self.answer(take(inputs, rows))

    def find_aspects(self, texts: Any) -> list[list[Aspect]]:
        """Returns the aspects of each text, in order, each with its span, label and score.

        A model that was trained with opinions gives an aspect once for each opinion of it.
        """
        self.task.require_aspects()
        texts = as_inputs(texts, ["text"])["text"]
        spans, probabilities = self._extractor(texts)
        answers = self.task.answers(probabilities, np.ones(len(probabilities)))
        return to_aspects(texts, [own.tolist() for own in spans], answers)

    def explain(self, texts: Any, label: Label | None = None) -> Explanations:
        """Returns, for each text, its answer and what each of its words did for it.

        A model of several labels explains all those of a text together; or else `label` alone.
        """
        task = self.task
        task.check_label_to_explain(label)
        inputs = read_inputs(task, texts)
        explainer = OcclusionExplainer(self.tokenizer, self.vocabulary, self._inference)
        return Explanations(inputs, explainer(to_features(task, inputs), task, label))

    def topics(self, texts: Any = None, words: int = 10) -> list[Topic]:
        """Returns no topics: a BDPT has none."""
        return []

    def get_config(self) -> dict[str, Any]:
        """Returns all that is needed to make the model again, but its weights."""
        if not self.classes:
            return super().get_config()
        return super().get_config() | {
            "sizes": vars(self._sizes),
            "vocabulary": self.vocabulary.get_config(),
            "tokenizer": self.vocabulary.kind,
            "task": self.task.to_json(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Reverses `get_config`. A file that lacks an option is from before it was added."""
        options = {"aspect_layers": 0, "frozen_share": 0} | config["options"]
        return super().from_config(config | {"options": options})

    def _assemble_from(self, config: dict[str, Any]) -> None:
        task, sizes = Task.from_json(config["task"]), BertSizes(**config["sizes"])
        kind = ENCODER_VOCABULARIES[config.get("tokenizer", "wordpiece")]
        self._assemble(task, kind.from_config(config["vocabulary"]), sizes)

    def _assemble(self, task: Task, vocabulary: EncoderVocabulary, sizes: BertSizes) -> None:
        with self.distribute_strategy.scope(), seeding_layers(self.options.seed):
            network = BdptNetwork(self.options, sizes, task)
        if self.options.bfloat16 and has_bfloat16():
            network.training_dtype = "bfloat16"
        max_length = min(self.options.max_length, sizes.positions)
        repeats_aspect = "aspect" in task.fields and not task.finds_aspects
        self.vocabulary, self._sizes = vocabulary, sizes
        self.tokenizer = GraphTokenizer(vocabulary, task.graph_inputs, max_length, repeats_aspect)
        # So that Keras trains and saves them.
        self._tagger, self._opinion_tagger = network.tagger, network.opinion_tagger
        self._inference = Inference(self.tokenizer, network)
        self._extractor = AspectExtractor(task, self.tokenizer, network)
        self._attach(task, network)

    def encode(self, features: Features) -> list[np.ndarray]:
        """Returns each row's tokens."""
        return self.tokenizer.encode(features)

    def _classifier(self) -> GraphClassifier:
        return self._inference.classifier

    def _text_signatures(self) -> dict[str, Callable[[tf.Tensor], dict[str, Any]]]:
        return {"aspects": self._extractor.signature} if self.task.finds_aspects else {}

    def _tflite_stages(self) -> Signatures:
        return self._extractor.stages() if self.task.finds_aspects else {}

    def _takes_unlabelled(self, fields: Sequence[str]) -> bool:
        return "aspect" in fields and self.options.aspect_pooling

    def _train(self, data: TrainingData, settings: RunSettings) -> keras.callbacks.History:
        if not self.classes:
            self._initialize(data)
        training = self._dataset(data, data.training, data.training_inputs)
        validation = self._dataset(data, data.validation, data.validation.inputs)
        self.tokenizer.warn_of_cuts([len(row) for row in training.ids + validation.ids])
        self._update_prior_and_seen(data)
        is_frozen = not self._net.bert.layers[0].trainable
        schedule = FineTuning.for_encoder(self._sizes.width, is_frozen, self.options.learning_rate)
        history = self._run_epochs(training, validation, schedule, settings)

        probabilities, _ = self._inference.attend(validation.ids)
        lengths = np.array(list(map(len, validation.ids)))
        answers = self.task.answers(probabilities, lengths)
        self._calibrate(data.validation, answers)
        return history

    def _initialize(self, data: TrainingData) -> None:
        """Loads the parser and the backbone, and makes the network."""
        inputs = data.training_inputs
        if data.multi_label and "aspect" in inputs:
            raise ValueError(
                "An aspect has one label. For several labels a text, leave the aspects out."
            )
        if not any(map(str.strip, inputs["text"])):
            raise ValueError("All the texts are blank. Check that these are the texts.")
        language, syntax = language_of(inputs["text"]), None
        if self.options.syntax:
            parser = os.fspath(self.options.parser or DEFAULT_PARSERS[language])
            parser = os.path.abspath(parser) if os.path.isdir(parser) else parser
            load_parser(parser)  # Before the download, which takes longer to fail.
            syntax = Syntax(parser, from_aspect=self.options.aspect_pooling)
        backbone = self.options.backbone or DEFAULT_BACKBONES[language]
        checkpoint = load_checkpoint(os.fspath(backbone))
        finds_aspects = self._takes_unlabelled([*inputs])
        task = Task(
            *(tuple(data.classes), tuple(inputs), syntax, finds_aspects, data.multi_label),
            finds_opinions=finds_aspects and bool(data.opinions),
        )
        self._assemble(task, for_fine_tuning(checkpoint.vocabulary), checkpoint.sizes)
        self._net.bert.load(checkpoint.weights)
        if data.multi_label:
            self._net.classifier.bias.assign(data.label_log_odds)

    def _dataset(self, data: TrainingData, labelled: Split, inputs: Inputs) -> EncodedDataset:
        """Tokenises `inputs`, which are the rows of `labelled` and then any unlabelled ones."""
        features, finds_aspects = to_features(self.task, inputs), self.task.finds_aspects
        ids = self.tokenizer.encode(features, with_spans=finds_aspects)
        dataset = EncodedDataset.from_split(data, labelled, ids)
        return with_tags(dataset, inputs, data.opinions) if finds_aspects else dataset
