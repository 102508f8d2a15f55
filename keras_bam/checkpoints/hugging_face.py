"""A BERT in Hugging Face's layout.

KerasHub can convert these too, but it changes the activation, and needs a `vocab.txt` and a
pooler, which many checkpoints lack.
"""

import json
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
from safetensors.numpy import load_file

from keras_bam.checkpoints.checkpoint import Checkpoint, is_uncased, read_tokens
from keras_bam.networks.bert import BertSizes, BertWeights
from keras_bam.text.vocabulary import BertVocabulary

_FILES = (
    "config.json metadata.json tokenizer.json tokenizer_config.json vocab.txt model*.safetensors"
)
_IS_APPROXIMATE = {"gelu": False, "gelu_new": True, "gelu_pytorch_tanh": True}
_PARTS_OF_A_LAYER = """
    attention.self.query attention.self.key attention.self.value attention.output.dense
    attention.output.LayerNorm output.LayerNorm intermediate.dense output.dense
""".split()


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
    """Reads the encoder, whatever head it was saved with."""
    config = _read_json(folder / "config.json")
    kind = (
        config.get("model_type", "bert"),
        config.get("position_embedding_type", "absolute"),
        config.get("hidden_act", "gelu"),
    )
    if kind[:2] != ("bert", "absolute") or kind[2] not in _IS_APPROXIMATE:
        raise ValueError(f"{folder} is not a plain BERT, but {', '.join(kind)}.")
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
    )
    return Checkpoint(sizes, _vocabulary(folder), _weights(folder, sizes.layers))


def _vocabulary(folder: Path) -> BertVocabulary:
    if (folder / "vocab.txt").exists():
        tokens = read_tokens(folder / "vocab.txt")
    else:
        model = _read_json(folder / "tokenizer.json")["model"]
        if model["type"] != "WordPiece":
            raise ValueError(f"{folder} has a {model['type']} tokenizer, and not WordPiece.")
        by_number = {number: token for token, number in model["vocab"].items()}
        tokens = tuple(by_number.get(number, "") for number in range(max(by_number) + 1))
    settings = _read_json(folder / "tokenizer_config.json")
    lowercase = settings.get("do_lower_case", is_uncased(tokens))
    strip_accents = settings.get("strip_accents")
    return BertVocabulary(tokens, lowercase, lowercase if strip_accents is None else strip_accents)


def _weights(folder: Path, layers: int) -> BertWeights:
    tensors = {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for path in folder.glob("model*.safetensors")
        for name, tensor in load_file(path).items()
    }
    if not tensors:
        raise ValueError(
            f"{folder} has no model.safetensors. A pytorch_model.bin can run code, and is not "
            "read: open it with transformers, and call `save_pretrained`."
        )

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


def _read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}
