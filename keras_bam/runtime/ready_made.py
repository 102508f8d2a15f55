"""Opens the ready-made models that come with the package."""

import functools
from typing import TYPE_CHECKING

import numpy as np

from keras_bam.runtime.saved import READY_MADE, SavedBam, open_saved_bam

if TYPE_CHECKING:
    from keras_bam.report.complaints.pretrained_models import PretrainedModels

THEME_MODEL, WORD_VECTORS = "themes.keras", "words.npz"


@functools.cache
def open_ready_made(name: str = READY_MADE.name) -> SavedBam:
    """Returns one of the models; by default, that of sentiment."""
    model = open_saved_bam(READY_MADE.with_name(name))
    assert model
    return model


@functools.cache
def pretrained_models() -> "PretrainedModels":
    """Returns all that finds complaints."""
    # Imported here, so that a program that only predicts does not load the report's code.
    from keras_bam.report.complaints.pretrained_models import PretrainedModels
    from keras_bam.report.complaints.words import WordVectors, unit

    themes = open_ready_made(THEME_MODEL)
    with np.load(READY_MADE.with_name(WORD_VECTORS)) as arrays:
        vectors, rates = (arrays[name].astype(np.float32) for name in ("vectors", "rates"))
    return PretrainedModels(
        open_ready_made(), themes, WordVectors(themes.tokenizer, unit(vectors), rates)
    )
