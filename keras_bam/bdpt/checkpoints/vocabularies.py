"""The vocabulary of a checkpoint in Hugging Face's layout."""

from pathlib import Path
from typing import Any

from keras_bam.bdpt.checkpoints.checkpoint import is_uncased, read_json, read_tokens
from keras_bam.text.vocabulary import (
    BytePairVocabulary,
    EncoderVocabulary,
    UnigramVocabulary,
    WordPieceVocabulary,
)

_ANY_CLASS = ("PreTrainedTokenizer", "TokenizersBackend", None)
_IMPLEMENTED: dict[str, dict[str, tuple[Any, ...]]] = {
    "WordPiece": {
        "tokenizer_class": (
            "BertTokenizer",
            "DistilBertTokenizer",
            "ElectraTokenizer",
            *_ANY_CLASS,
        ),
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
    },
    "BPE": {
        "tokenizer_class": ("RobertaTokenizer", *_ANY_CLASS),
        "normalizer": (None,),
        "pre_tokenizer": ("ByteLevel",),
        "add_prefix_space": (False,),
        "use_regex": (True,),
        "ignore_merges": (False,),
        "continuing_subword_prefix": ("", None),
        "end_of_word_suffix": ("", None),
    },
    "Unigram": {
        "tokenizer_class": ("XLMRobertaTokenizer", *_ANY_CLASS),
        "normalizer": ("Precompiled", "Precompiled Replace", "Precompiled Strip Replace"),
        "pre_tokenizer": ("WhitespaceSplit Metaspace", "Metaspace"),
        "byte_fallback": (False,),
    },
}
"""For each algorithm, the settings that we implement. With others, the tokens would be wrong."""

_SCORE_STEP = 2**-10
"""Multiples of this add up exactly in float32, so that every tokenizer breaks a tie alike."""


def read_vocabulary(folder: Path) -> EncoderVocabulary:
    """Reads `tokenizer.json`; or else `vocab.txt`, or `vocab.json` with `merges.txt`."""
    fast, settings = (read_json(folder / f"{n}.json") for n in ("tokenizer", "tokenizer_config"))
    model = fast.get("model") or _model_from_plain_files(folder)
    # Old files do not name their algorithm.
    guess = "BPE" if "merges" in model else "Unigram" if "unk_id" in model else "WordPiece"
    algorithm = model.get("type", guess)
    steps = {name: fast[name] or {} for name in ("normalizer", "pre_tokenizer") if name in fast}
    found = steps.get("normalizer", {}) | steps.get("pre_tokenizer", {}) | settings | model
    _check(folder, algorithm, found | {name: _kinds(step) for name, step in steps.items()})

    vocabulary = _vocabulary(algorithm, found)
    added = [*fast.get("added_tokens", ()), *settings.get("added_tokens_decoder", {}).values()]
    words = [token["content"] for token in added if not token.get("special")]
    if words := words + list(read_json(folder / "added_tokens.json").keys() - vocabulary.tokens):
        raise ValueError(f"{folder} adds tokens such as {words[0]!r}, which is not implemented.")
    return vocabulary


def _model_from_plain_files(folder: Path) -> dict[str, Any]:
    if (folder / "vocab.txt").exists():
        return {"tokens": read_tokens(folder / "vocab.txt")}
    if (folder / "merges.txt").exists():
        lines = read_tokens(folder / "merges.txt")
        merges = [line for line in lines if line and not line.startswith("#version")]
        return {"vocab": read_json(folder / "vocab.json"), "merges": merges}
    raise ValueError(
        f"{folder} has no tokenizer.json, vocab.txt or merges.txt. "
        "Open its tokenizer with transformers, and call `save_pretrained`."
    )


def _kinds(step: dict[str, Any]) -> str | None:
    """Returns the type of a normalizer or pre-tokenizer; of a sequence, those of its members."""
    members = step.get("normalizers") or step.get("pretokenizers")
    return " ".join(member["type"] for member in members) if members else step.get("type")


def _check(folder: Path, algorithm: str, found: dict[str, Any]) -> None:
    if algorithm not in _IMPLEMENTED:
        raise ValueError(f"{folder} has a {algorithm} tokenizer, which is not implemented.")
    for name, implemented in _IMPLEMENTED[algorithm].items():
        value = found.get(name, implemented[0])
        value = value["content"] if isinstance(value, dict) else value
        if (value.removesuffix("Fast") if isinstance(value, str) else value) not in implemented:
            raise ValueError(
                f"{folder} has a {algorithm} tokenizer with {name} = {value!r:.60}. "
                f"Only {implemented[0]!r} is implemented."
            )


def _vocabulary(algorithm: str, found: dict[str, Any]) -> EncoderVocabulary:
    if algorithm == "Unigram":
        pieces, scores = zip(*found["vocab"], strict=True)
        return UnigramVocabulary(
            pieces, tuple(round(x / _SCORE_STEP) * _SCORE_STEP for x in scores)
        )
    if not (tokens := found.get("tokens")):
        by_number = {number: token for token, number in found["vocab"].items()}
        tokens = tuple(by_number.get(number, "") for number in range(max(by_number) + 1))
    if algorithm == "BPE":
        merges = (pair if isinstance(pair, str) else " ".join(pair) for pair in found["merges"])
        return BytePairVocabulary(tokens, tuple(merges))
    lowercase = found.get("do_lower_case", found.get("lowercase", is_uncased(tokens)))
    strips = found.get("strip_accents")
    return WordPieceVocabulary(tokens, lowercase, lowercase if strips is None else strips)
