"""What every source is read into."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np

from keras_bam.bdpt.bert import BertSizes, BertWeights
from keras_bam.text.vocabulary import EncoderVocabulary, WordPieceVocabulary


@dataclasses.dataclass(frozen=True, repr=False)
class Head:
    """A softmax classifier over the pooled `[CLS]`, with a column for each label."""

    labels: list[str]
    kernel: np.ndarray
    bias: np.ndarray


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """A pretrained encoder with its vocabulary, and with its classifier if it has one."""

    sizes: BertSizes
    vocabulary: EncoderVocabulary
    weights: BertWeights
    head: Head | None = None


def read_json(path: Path) -> dict[str, Any]:
    """Reads a file of settings, which may be missing."""
    return json.loads(path.read_bytes()) if path.exists() else {}


def read_tokens(path: Path) -> tuple[str, ...]:
    """Reads a `vocab.txt`, in which only a line feed ends a line."""
    return tuple(path.read_text(encoding="utf-8").removesuffix("\n").split("\n"))


def is_uncased(tokens: tuple[str, ...]) -> bool:
    """Says whether a vocabulary has no capital letter as a token."""
    return "A" not in tokens


def for_fine_tuning(vocabulary: EncoderVocabulary) -> EncoderVocabulary:
    """Turns lower-casing on if there are no capitals, or every word with one would be `[UNK]`.

    bert-base-chinese has none, though its settings say that it keeps the letter case.
    """
    if not isinstance(vocabulary, WordPieceVocabulary):
        return vocabulary
    if vocabulary.lowercase or not is_uncased(vocabulary.tokens):
        return vocabulary
    return dataclasses.replace(vocabulary, lowercase=True, strip_accents=True)
