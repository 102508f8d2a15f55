"""Opens a teacher, and checks that it can teach."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from keras_bam.core.formats import is_classifier_name
from keras_bam.loading import load
from keras_bam.training.model import TextModel

_TEXTS_CHECKED = 2_000
_MOST_UNREAD = 0.5


def open_teacher(source: TextModel | str | os.PathLike[str]) -> TextModel:
    """Takes a model; a `.keras` file; or a Hugging Face classifier, as `hf://…` or a folder."""
    if isinstance(source, TextModel):
        teacher = source
    elif not isinstance(source, str | os.PathLike):
        raise TypeError(
            "A teacher is a model from `fit` or `keras_bam.load`, or its path; "
            f"but this is a {type(source).__name__}."
        )
    elif is_classifier_name(source) or Path(source).exists() or Path(source).suffix == ".keras":
        teacher = load(source)
    else:
        raise FileNotFoundError(
            f"There is no teacher {source}. Give a .keras file, a folder, or hf://owner/model."
        )
    if not teacher.classes or teacher.task.fields != ("text",):
        raise ValueError("A teacher must be trained on whole texts, and not aspects or replies.")
    return teacher


def check_language(teacher: TextModel, texts: Sequence[str]) -> None:
    """Refuses a teacher that cannot read most of `texts`."""
    sample = texts[:: len(texts) // _TEXTS_CHECKED + 1]
    share = np.mean([not len(ids) for ids in teacher.encode({"text": sample})])
    if share > _MOST_UNREAD:
        raise ValueError(
            f"The teacher cannot read {share:.0%} of these texts. Choose one for their language."
        )
