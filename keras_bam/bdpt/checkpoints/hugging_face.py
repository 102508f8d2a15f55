"""A BERT, DistilBERT, RoBERTa or XLM-R in Hugging Face's layout.

They are one architecture under different names. KerasHub's converters are not used. They change
BERT's activation, drop RoBERTa's segment embedding, add XLM-R's to its positions, and read neither
heads nor PyTorch's files.
"""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from keras_bam.bdpt.bert import BertSizes, BertWeights
from keras_bam.bdpt.checkpoints import pytorch
from keras_bam.bdpt.checkpoints.checkpoint import Checkpoint, Head, read_json
from keras_bam.bdpt.checkpoints.vocabularies import read_vocabulary

_ARCHITECTURES = ("bert", "distilbert", "roberta", "xlm-roberta")
_IS_APPROXIMATE = {"gelu": False, "gelu_new": True, "gelu_pytorch_tanh": True}
_PARTS_OF_A_LAYER = """
    attention.self.query attention.self.key attention.self.value attention.output.dense
    attention.output.LayerNorm output.LayerNorm intermediate.dense output.dense
""".split()
# DistilBERT is a BERT under other names, with no segments, and with a ReLU in its pooler.
_DISTILBERT_SETTINGS = {
    "dim": "hidden_size",
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
    "dropout": "hidden_dropout_prob",
}
_BERT_NAMES = {
    "distilbert.": "",
    "roberta.": "",
    "bert.": "",
    ".gamma": ".weight",
    ".beta": ".bias",
    "transformer.layer": "encoder.layer",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "output_layer_norm": "output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "pre_classifier": "pooler.dense",
    "classifier.dense": "pooler.dense",
    "classifier.out_proj": "classifier",
}


def load(folder: Path) -> Checkpoint:
    """Reads the encoder; and its head, if that classifies texts."""
    config = read_json(folder / "config.json")
    architecture = config.get("model_type", "bert")
    if is_distilled := architecture == "distilbert":
        config = {_DISTILBERT_SETTINGS.get(name, name): value for name, value in config.items()}
        config |= {"type_vocab_size": 1}
    positions = config.get("position_embedding_type", "absolute")
    activation = config.get("hidden_act", "gelu")
    if not (
        architecture in _ARCHITECTURES and positions == "absolute" and activation in _IS_APPROXIMATE
    ):
        raise ValueError(
            f"{folder} is not a plain BERT, DistilBERT, RoBERTa or XLM-R, "
            f"but {architecture} with {positions} positions and {activation}."
        )
    # RoBERTa counts positions from just after the id of its padding.
    first_position = config.get("pad_token_id", 1) + 1 if "roberta" in architecture else 0
    sizes = BertSizes(
        tokens=config["vocab_size"],
        width=config["hidden_size"],
        layers=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        inner_width=config["intermediate_size"],
        positions=config.get("max_position_embeddings", 512) - first_position,
        segments=config.get("type_vocab_size", 2),
        epsilon=config.get("layer_norm_eps", 1e-12),
        approximate_gelu=_IS_APPROXIMATE[activation],
        pooler_activation="relu" if is_distilled else "tanh",
        dropout=config.get("hidden_dropout_prob", 0.1),
    )
    tensors = _tensors(folder)
    if is_distilled:
        tensors["embeddings.token_type_embeddings.weight"] = np.zeros((1, sizes.width), np.float32)
    weights = _weights(tensors, sizes.layers, first_position)
    return Checkpoint(sizes, read_vocabulary(folder), weights, _head(config, tensors))


def _tensors(folder: Path) -> dict[str, np.ndarray]:
    def as_in_bert(name: str) -> str:
        for old, new in _BERT_NAMES.items():
            name = name.replace(old, new)
        return name

    if paths := list(folder.glob("model*.safetensors")):
        files = map(load_file, paths)
    elif paths := list(folder.glob("pytorch_model*.bin")):
        files = map(pytorch.read_tensors, paths)
    else:
        raise ValueError(f"{folder} has no model.safetensors, and no pytorch_model.bin.")
    return {
        as_in_bert(name): tensor.astype(np.float32, copy=False)
        for file in files
        for name, tensor in file.items()
    }


def _weights(tensors: dict[str, np.ndarray], layers: int, first_position: int) -> BertWeights:
    def part(name: str) -> list[np.ndarray]:
        return [tensors[f"{name}.weight"].T, tensors[f"{name}.bias"]]

    words, segments, positions = (
        tensors[f"embeddings.{name}_embeddings.weight"]
        for name in ("word", "token_type", "position")
    )
    return BertWeights(
        [words, segments, positions[first_position:], *part("embeddings.LayerNorm")],
        [
            [array for name in _PARTS_OF_A_LAYER for array in part(f"encoder.layer.{n}.{name}")]
            for n in range(layers)
        ],
        part("pooler.dense") if "pooler.dense.weight" in tensors else [],
    )


def _head(config: dict[str, Any], tensors: dict[str, np.ndarray]) -> Head | None:
    """Passes over heads that tag tokens, give a number, or give each label its own sigmoid."""
    kinds = config.get("architectures") or ()
    is_softmax = config.get("problem_type") in (None, "single_label_classification")
    if not (is_softmax and any(kind.endswith("ForSequenceClassification") for kind in kinds)):
        return None
    bias, names = tensors["classifier.bias"], config.get("id2label", {})
    labels = [names.get(str(number), f"LABEL_{number}") for number in range(len(bias))]
    return Head(labels, tensors["classifier.weight"].T, bias) if len(labels) > 1 else None
