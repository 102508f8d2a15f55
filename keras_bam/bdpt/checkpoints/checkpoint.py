"""What every source is read into."""

import dataclasses
from pathlib import Path

import numpy as np

from keras_bam.bdpt.bert import BertSizes, BertWeights
from keras_bam.text.vocabulary import BertVocabulary


@dataclasses.dataclass(frozen=True, repr=False)
class Head:
    """A softmax classifier over the pooled `[CLS]`, with a column for each label."""

    labels: list[str]
    kernel: np.ndarray
    bias: np.ndarray


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """A pretrained BERT, with its classifier if it has one."""

    sizes: BertSizes
    vocabulary: BertVocabulary
    weights: BertWeights
    head: Head | None = None


def read_tokens(path: Path) -> tuple[str, ...]:
    """Reads a `vocab.txt`, in which only a line feed ends a line."""
    return tuple(path.read_text(encoding="utf-8").removesuffix("\n").split("\n"))


def is_uncased(tokens: tuple[str, ...]) -> bool:
    """Says whether a vocabulary has no capital letter as a token."""
    return "A" not in tokens


def for_fine_tuning(vocabulary: BertVocabulary) -> BertVocabulary:
    """Turns lower-casing on if there are no capitals, or every word with one would be `[UNK]`.

    bert-base-chinese has none, though its settings say that it keeps the letter case.
    """
    if vocabulary.lowercase or not is_uncased(vocabulary.tokens):
        return vocabulary
    return dataclasses.replace(vocabulary, lowercase=True, strip_accents=True)
