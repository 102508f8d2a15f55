"""A tiny BERT with random weights, and made-up rows for it."""

import json
import random
import string

import numpy as np
import pytest
import spacy
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

WORDS = "the food service wine was good bad but and sea ##food cafe is it true no yes ?"
TOKENS = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", *WORDS.split(), *"屏幕电池很好差但是，.,/'"),
    *string.ascii_lowercase[:20],
    *(f"##{letter}" for letter in string.ascii_lowercase[:20]),
]
WIDTH, HEADS, LAYERS, POSITIONS = 32, 2, 2, 40

needs_parsers = pytest.mark.skipif(
    not {"en_core_web_sm", "zh_core_web_sm"} <= set(spacy.util.get_installed_models()),
    reason="needs spaCy's pipelines",
)


def random_weights(spread=0.08, tokens=None, segments=2):
    """Returns a checkpoint's tensors, under Hugging Face's names."""
    rng, tensors = np.random.default_rng(0), {}

    def add(name, *shape):
        tensors[f"{name}.weight"] = rng.normal("LayerNorm" in name, spread, shape)
        if "_embeddings" not in name:
            tensors[f"{name}.bias"] = rng.normal(0, spread, shape[0])

    for name, rows in (
        ("word", len(tokens or TOKENS)),
        ("position", POSITIONS),
        ("token_type", segments),
    ):
        add(f"embeddings.{name}_embeddings", rows, WIDTH)
    add("embeddings.LayerNorm", WIDTH)
    add("pooler.dense", WIDTH, WIDTH)
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            add(f"{layer}.attention.{name}", WIDTH, WIDTH)
        add(f"{layer}.attention.output.LayerNorm", WIDTH)
        add(f"{layer}.intermediate.dense", 2 * WIDTH, WIDTH)
        add(f"{layer}.output.dense", WIDTH, 2 * WIDTH)
        add(f"{layer}.output.LayerNorm", WIDTH)
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


def weights_that_read_ahead():
    """Returns random tensors, but one head copies to each token the word two places on.

    It stands in for pretraining, without which it is luck when an aspect meets its verdict.
    """
    tensors, head = random_weights(), WIDTH // HEADS

    def waves(places):
        angles = np.outer(places, [0.3, 0.7, 1.3, 2.1])
        return np.hstack([np.sin(angles), np.cos(angles)])

    places, attention = np.arange(POSITIONS), "encoder.layer.0.attention"
    for name in ("word", "token_type"):
        tensors[f"embeddings.{name}_embeddings.weight"][:, :8] = 0
    tensors["embeddings.word_embeddings.weight"] *= 3
    tensors["embeddings.position_embeddings.weight"][:] = np.pad(
        waves(places) / 3, [(0, 0), (0, 24)]
    )
    onward = np.linalg.lstsq(waves(places), waves(places + 2))[0].T
    tensors[f"{attention}.self.query.weight"][:head] = np.pad(4 * onward, [(0, 8), (0, 24)])
    tensors[f"{attention}.self.key.weight"][:head] = np.pad(2 * np.eye(8), [(0, 8), (0, 24)])
    tensors[f"{attention}.self.value.weight"][:head] = np.eye(head, WIDTH, head)
    tensors[f"{attention}.output.dense.weight"][:, :head] = np.eye(WIDTH, head, -8)
    return tensors


def write_bert(folder, tensors=None, **config):
    sizes = {
        "model_type": "bert",
        "vocab_size": len(TOKENS),
        "hidden_size": WIDTH,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS,
        "intermediate_size": 2 * WIDTH,
        "max_position_embeddings": POSITIONS,
    }
    (folder / "config.json").write_text(json.dumps(sizes | config), "utf-8")
    (folder / "vocab.txt").write_text("\n".join(TOKENS) + "\n", "utf-8")
    save_file(tensors or random_weights(), folder / "model.safetensors")
    return folder


def reference_tokenizer(kind):
    """Returns a tiny tokenizer of Hugging Face's, of the kind that this architecture has."""
    special, words = ["<s>", "<pad>", "</s>", "<unk>"], [*WORDS.replace("#", "").split(), "屏幕"]
    if kind == "xlm-roberta":
        pieces = dict.fromkeys([*"▁.,'屏很差", "..", *string.ascii_letters, *words])
        pieces |= dict.fromkeys(f"▁{word}" for word in words)
        scores = [(token, -2 - len(token) / 4) for token in pieces]
        tokenizer = Tokenizer(models.Unigram([(token, 0) for token in special] + scores, 3))
        tokenizer.normalizer = normalizers.NFKC()
        steps = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
        return tokenizer
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False)
    words = [*words, *(f" {word}" for word in words), "'s", "  ", "....", "很", "差"]
    spelt = [word for text in words for word, _ in to_bytes.pre_tokenize_str(text)]
    merges = [*dict.fromkeys((word[:n], word[n]) for word in spelt for n in range(1, len(word)))]
    tokens = [*special, *sorted(to_bytes.alphabet()), *map("".join, merges)]
    tokenizer = Tokenizer(models.BPE({token: n for n, token in enumerate(tokens)}, merges))
    tokenizer.pre_tokenizer = to_bytes
    return tokenizer


def write_roberta(folder, kind):
    """Writes a tiny RoBERTa or XLM-R that classifies texts."""
    tokenizer = reference_tokenizer(kind)
    tensors = random_weights(0.3, tokenizer.get_vocab(), segments=1)
    tensors = {
        f"roberta.{k}".replace("roberta.pooler", "classifier"): v for k, v in tensors.items()
    }
    tensors["classifier.out_proj.weight"] = tensors["classifier.dense.weight"][:2].copy()
    tensors["classifier.out_proj.bias"] = np.zeros(2, np.float32)
    config = {"model_type": kind, "vocab_size": tokenizer.get_vocab_size(), "type_vocab_size": 1}
    config |= {"architectures": ["RobertaForSequenceClassification"], "layer_norm_eps": 1e-5}
    write_bert(folder, tensors, id2label={0: "NEGATIVE", 1: "POSITIVE"}, **config)
    (folder / "vocab.txt").unlink()
    settings = json.loads(tokenizer.to_str())
    if kind == "xlm-roberta":  # Its own table of characters is large, and is not read.
        settings.pop("normalizer")
    (folder / "tokenizer.json").write_text(json.dumps(settings), "utf-8")
    return folder


def aspect_rows(sentences, seed=0):
    """Returns inputs and labels. Each sentence has two aspects, which disagree."""
    rng, rows = random.Random(seed), []
    for _ in range(sentences):
        things, verdicts = (
            rng.sample(["food", "service", "wine"], 2),
            rng.sample(["good", "bad"], 2),
        )
        tail = " ".join(rng.choices("abcdefgh", k=2))
        text = f"The {things[0]} was {verdicts[0]} but the {things[1]} was {verdicts[1]}. {tail}"
        rows += zip([text] * 2, things, verdicts, strict=True)
    texts, aspects, labels = map(list, zip(*rows, strict=True))
    return {"text": texts, "aspect": aspects}, labels
