"""A BAM as a Keras model that answers, saves and exports. Its subclass `BAM` trains it."""

import dataclasses
import io
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
import tensorflow as tf

from keras_bam.bam.counts import PseudoLabels
from keras_bam.bam.engine import KerasEngine
from keras_bam.bam.graph_explainer import GraphExplainer
from keras_bam.bam.graph_tokenizer import GraphTokenizer
from keras_bam.bam.network import BamLayers, BamNetwork, BamSizes
from keras_bam.bam.topic_words import summarise_topics
from keras_bam.core.options import BamOptions
from keras_bam.core.results import Label
from keras_bam.core.task import Task
from keras_bam.core.topics import TopicSummary
from keras_bam.deploy import lite_signature
from keras_bam.graph.classification import GraphClassifier
from keras_bam.runtime.bam import BamPredictor
from keras_bam.runtime.batches import BATCH_TOKENS
from keras_bam.runtime.saved import GRAPH, SEEN, SavedBam
from keras_bam.text.credits import scripts_of_tokens, token_credits
from keras_bam.text.features import Features
from keras_bam.text.tokenizer import Tokenizer
from keras_bam.text.vocabulary import Vocabulary
from keras_bam.training.model import TextModel
from keras_bam.training.network import seeding_layers


class KerasBam(TextModel, BamPredictor):
    """Holds a BAM's tokenizer and network."""

    options: BamOptions
    tokenizer: Tokenizer
    _net: BamNetwork
    _engine: KerasEngine
    _options_type = BamOptions
    _compression = zipfile.ZIP_DEFLATED  # The counts are mostly zeros.
    _learnt = (*TextModel._learnt, "_topic_summary", "_count_scale", "_pseudo_labels")
    _topic_summary: TopicSummary | None = None
    _count_scale = None
    _pseudo_labels = PseudoLabels()
    _graph_tokenizer: GraphTokenizer | None = None

    @property
    def topic_summary(self) -> TopicSummary:
        """The topics' words and sizes. Until a `fit` ends, these are their likeliest words."""
        self.build()
        return self._topic_summary or summarise_topics(self._net, self.vocabulary)

    def encode(self, features: Features) -> list[np.ndarray]:
        """Returns each row's tokens."""
        return self.tokenizer.encode(features["text"])

    def to_predictor(self) -> SavedBam:
        """Returns what `keras_bam.load_predictor` would, if the model were saved now."""
        self.build()
        return SavedBam(self.get_config(), self._assets())

    def get_config(self) -> dict[str, Any]:
        """Returns all that is needed to make the model again, but its weights."""
        if not self.classes:
            return super().get_config()
        base = self._net.pretrained
        return super().get_config() | {
            "sizes": vars(self._net.sizes),
            "pretrained": base
            and {"options": base.options.get_config(), "sizes": vars(base.sizes)},
            "vocabulary": self.vocabulary.get_config(),
            "topics": vars(self.topic_summary),
            "training_rows": list(self.training_rows.values()),
            "count_scale": self._count_scale,
            "task": self.task.to_json(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Reverses `get_config`. It needs no file of vectors, and not the ready-made model."""
        return super().from_config(
            _from_format_1(config) if config["format_version"] == 1 else config
        )

    def save_own_variables(self, store: Any) -> None:
        """Saves which texts it has learnt from, with a label or without."""
        super().save_own_variables(store)
        store["pseudo_hashes"], store["pseudo_scale"] = dataclasses.astuple(self._pseudo_labels)

    def load_own_variables(self, store: Any) -> None:
        """Reverses `save_own_variables`."""
        super().load_own_variables(store)
        if "pseudo_hashes" in store.keys():  # noqa: SIM118  Format 1 does not have them.
            hashes, scale = store["pseudo_hashes"][...], float(store["pseudo_scale"][...])
            self._pseudo_labels = PseudoLabels(hashes, scale)

    def save_assets(self, folder: str) -> None:
        """Writes what `keras_bam.load_predictor` needs beside the config. Keras calls this."""
        for name, content in self._assets().items():
            Path(folder, name).write_bytes(content)

    def _assets(self) -> dict[str, bytes]:
        np.savez(seen := io.BytesIO(), allow_pickle=False, **self.seen.as_arrays())
        return {GRAPH: self._engine.to_tflite(), SEEN: seen.getvalue()}

    def _assemble_from(self, config: dict[str, Any]) -> None:
        base = config["pretrained"]
        self._assemble(
            Tokenizer(Vocabulary.from_config(config["vocabulary"])),
            BamSizes(**config["sizes"]),
            config["classes"],
            base and (BamOptions(**base["options"]), BamSizes(**base["sizes"])),
        )
        self._topic_summary = config["topics"] and TopicSummary(**config["topics"])
        self._count_scale = config["count_scale"]

    def _assemble(
        self,
        tokenizer: Tokenizer,
        sizes: BamSizes,
        classes: list[Label],
        pretrained: tuple[BamOptions, BamSizes] | None,
    ) -> None:
        """Makes a new network. `pretrained` describes the frozen BAM inside it, if there is one."""
        with self.distribute_strategy.scope(), seeding_layers(self.options.seed):
            base = None
            if pretrained:
                base_sizes = dataclasses.replace(pretrained[1], tokens=sizes.tokens)
                base = BamLayers(pretrained[0], base_sizes, prefix="pretrained_")
            network = BamNetwork(self.options, sizes, base)
        self.tokenizer, self._engine = tokenizer, KerasEngine(network)
        self._attach(Task(tuple(classes), multi_label=sizes.multi_label), network)

    def _classifier(self) -> GraphClassifier:
        return GraphClassifier(self._tokenizer_in_ops(), self._net, len(self.classes), BATCH_TOKENS)

    def _text_signatures(self) -> dict[str, Callable[[tf.Tensor], dict[str, Any]]]:
        return {"explain": GraphExplainer(self._tokenizer_in_ops(), self._net)}

    def _extra_assets(self) -> dict[Path, bytes]:
        network = self._engine.to_tflite("predict")
        return {lite_signature.PATH: lite_signature.pack(self.task, self.vocabulary, network)}

    def _tokenizer_in_ops(self) -> GraphTokenizer:
        self._graph_tokenizer = self._graph_tokenizer or GraphTokenizer(self.tokenizer)
        return self._graph_tokenizer


def _from_format_1(config: dict[str, Any]) -> dict[str, Any]:
    """Adds what a config of format 1 lacks, so that the model answers as it did."""
    config = {"topics": None, "count_scale": None, "pretrained": None} | config
    config["options"] = config["options"] | {"pretrained": False}
    if vocabulary := config.get("vocabulary"):
        credits = token_credits(vocabulary["tokens"], scripts_of_tokens(vocabulary["tokens"]))
        config["vocabulary"] = vocabulary | {"credits": credits, "joins_contractions": False}
    return config
