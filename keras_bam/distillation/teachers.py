"""Opens a teacher, and checks that it can teach."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import keras_bam
from keras_bam.graph.features import encode
from keras_bam.training.model import TextPredictor

_TEXTS_CHECKED = 2_000
_MOST_UNKNOWN = 0.2


def open_teacher(source: TextPredictor | str | os.PathLike[str]) -> TextPredictor:
    """Takes a model; a `.keras` file; or a Hugging Face classifier, as `hf://…` or a folder."""
    if isinstance(source, TextPredictor):
        teacher = source
    elif os.fspath(source).startswith("hf://") or Path(source).is_dir():
        teacher = keras_bam.BDPT.from_classifier(source)
    elif Path(source).exists() or Path(source).suffix == ".keras":
        teacher = keras_bam.load(source)
    else:
        raise FileNotFoundError(
            f"There is no teacher {source}. Give a .keras file, a folder, or hf://owner/model."
        )
    if not teacher.classes or teacher.task.roles != ("text",):
        raise ValueError("A teacher must be trained on whole texts, and not aspects or replies.")
    return teacher


def check_language(teacher: TextPredictor, texts: Sequence[str]) -> None:
    """Refuses a BERT that has no tokens for much of `texts`. It would answer all the same."""
    if "[UNK]" not in (tokens := teacher.vocabulary.tokens):
        return
    sample = texts[:: len(texts) // _TEXTS_CHECKED + 1]
    rows = encode(teacher.tokenizer, {"text": sample})
    shares = [np.mean(row[1:-1, 0] == tokens.index("[UNK]")) if len(row) else 1 for row in rows]
    if (share := np.mean(shares)) > _MOST_UNKNOWN:
        raise ValueError(
            f"The teacher has no token for {share:.0%} of these texts' words. "
            "Choose one for their language."
        )
