"""A BERT or a DistilBERT in Hugging Face's layout.

KerasHub can convert these too, but it changes the activation, and needs a `vocab.txt` and a
pooler, which many checkpoints lack.
"""

import json
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
from safetensors.numpy import load_file

from keras_bam.bdpt.bert import BertSizes, BertWeights
from keras_bam.bdpt.checkpoints.checkpoint import Checkpoint, Head, is_uncased, read_tokens
from keras_bam.text.vocabulary import BertVocabulary

_FILES = """
    config.json metadata.json tokenizer.json tokenizer_config.json added_tokens.json vocab.txt
    model*.safetensors
"""
_FAST_PARTS = ("model", "normalizer", "pre_tokenizer")
_TOKENIZER_SETTINGS: dict[str, tuple[Any, ...]] = {
    "tokenizer_class": (
        *("BertTokenizer", "BertTokenizerFast", "DistilBertTokenizer", "DistilBertTokenizerFast"),
        *("ElectraTokenizer", "PreTrainedTokenizerFast", "TokenizersBackend", None),
    ),
    "model": ("WordPiece", None),
    "normalizer": ("BertNormalizer",),
    "pre_tokenizer": ("BertPreTokenizer",),
    "do_basic_tokenize": (True,),
    "never_split": (None, []),
    "tokenize_chinese_chars": (True,),
    "handle_chinese_chars": (True,),
    "clean_text": (True,),
    "continuing_subword_prefix": ("##",),
    "max_input_chars_per_word": (100,),
    "unk_token": ("[UNK]",),
    "cls_token": ("[CLS]",),
    "sep_token": ("[SEP]",),
}
"""The values that our tokenizer implements. With any other, it would give the wrong tokens."""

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
}
_BERT_NAMES = {
    "distilbert.": "",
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
}


def download(repository: str) -> Path:
    """Returns the cached folder of a model on the Hub."""
    try:
        return Path(huggingface_hub.snapshot_download(repository, allow_patterns=_FILES.split()))
    except Exception as error:  # The Hub's client, and the HTTP library under it, have many.
        cause = str(error).strip().partition("\n")[0]
        raise OSError(
            f"hf://{repository} could not be downloaded ({cause:.200}). Check the name; or, "
            "offline, give a folder that holds the model."
        ) from error


def load(folder: Path) -> Checkpoint:
    """Reads the encoder; and its head, if that classifies texts."""
    config = _read_json(folder / "config.json")
    if is_distilled := config.get("model_type") == "distilbert":
        config = {_DISTILBERT_SETTINGS.get(name, name): value for name, value in config.items()}
        config |= {"model_type": "bert", "type_vocab_size": 1}
    kind = (
        config.get("model_type", "bert"),
        config.get("position_embedding_type", "absolute"),
        config.get("hidden_act", "gelu"),
    )
    if kind[:2] != ("bert", "absolute") or kind[2] not in _IS_APPROXIMATE:
        raise ValueError(f"{folder} is not a plain BERT or DistilBERT, but {', '.join(kind)}.")
    sizes = BertSizes(
        tokens=config["vocab_size"],
        width=config["hidden_size"],
        layers=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        inner_width=config["intermediate_size"],
        positions=config.get("max_position_embeddings", 512),
        segments=config.get("type_vocab_size", 2),
        epsilon=config.get("layer_norm_eps", 1e-12),
        approximate_gelu=_IS_APPROXIMATE[kind[2]],
        pooler_activation="relu" if is_distilled else "tanh",
    )
    tensors = _tensors(folder)
    if is_distilled:
        tensors["embeddings.token_type_embeddings.weight"] = np.zeros((1, sizes.width), np.float32)
    weights = _weights(tensors, sizes.layers)
    return Checkpoint(sizes, _vocabulary(folder), weights, _head(config, tensors))


def _vocabulary(folder: Path) -> BertVocabulary:
    fast = _read_json(folder / "tokenizer.json")
    model, normalizer = fast.get("model") or {}, fast.get("normalizer") or {}
    settings = _read_json(folder / "tokenizer_config.json")
    found = settings | model | {k: v for k, v in normalizer.items() if k != "type"}
    found |= {part: (fast[part] or {}).get("type") for part in _FAST_PARTS if part in fast}
    for name, implemented in _TOKENIZER_SETTINGS.items():
        value = found.get(name, implemented[0])
        if (value["content"] if isinstance(value, dict) else value) not in implemented:
            raise ValueError(
                f"{folder} has a tokenizer with {name} = {value!r:.60}. "
                f"Only BERT's own is implemented, with {implemented[0]!r}."
            )

    if (folder / "vocab.txt").exists():
        tokens = read_tokens(folder / "vocab.txt")
    else:
        by_number = {number: token for token, number in model["vocab"].items()}
        tokens = tuple(by_number.get(number, "") for number in range(max(by_number) + 1))
    added = [*fast.get("added_tokens", ()), *settings.get("added_tokens_decoder", {}).values()]
    words = [token["content"] for token in added if not token.get("special")]
    if words := words + list(_read_json(folder / "added_tokens.json").keys() - set(tokens)):
        raise ValueError(f"{folder} adds tokens such as {words[0]!r}, which is not implemented.")
    lowercase = found.get("do_lower_case", found.get("lowercase", is_uncased(tokens)))
    strip_accents = found.get("strip_accents")
    return BertVocabulary(tokens, lowercase, lowercase if strip_accents is None else strip_accents)


def _tensors(folder: Path) -> dict[str, np.ndarray]:
    def as_in_bert(name: str) -> str:
        for old, new in _BERT_NAMES.items():
            name = name.replace(old, new)
        return name

    tensors = {
        as_in_bert(name): tensor
        for path in folder.glob("model*.safetensors")
        for name, tensor in load_file(path).items()
    }
    if not tensors:
        raise ValueError(
            f"{folder} has no model.safetensors. A pytorch_model.bin can run code, and is not "
            "read: open it with transformers, and call `save_pretrained`."
        )
    return tensors


def _weights(tensors: dict[str, np.ndarray], layers: int) -> BertWeights:
    def part(name: str) -> list[np.ndarray]:
        return [tensors[f"{name}.weight"].T, tensors[f"{name}.bias"]]

    tables = ("word", "token_type", "position")
    return BertWeights(
        [tensors[f"embeddings.{name}_embeddings.weight"] for name in tables]
        + part("embeddings.LayerNorm"),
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


def _read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}
