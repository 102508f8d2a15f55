"""The reviews that a page holds, as the data that its script searches."""

import json
from collections.abc import Sequence

import numpy as np

from keras_bam.core.privacy import mask
from keras_bam.report.complaints.opinions import Opinions
from keras_bam.report.reading import ReviewAnalysis

MAX_REVIEWS, MAX_CHARACTERS = 100_000, 30_000_000


def choose_rows(reading: ReviewAnalysis) -> np.ndarray:
    """Marks every review; or, past the limits, as many as fit, at random."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(reading.is_review))[:MAX_REVIEWS]
    characters = np.cumsum([len(reading.texts[row]) for row in rows])
    return np.isin(np.arange(len(reading.texts)), rows[characters <= MAX_CHARACTERS])


def as_json(
    reading: ReviewAnalysis,
    is_shown: np.ndarray,
    themes: Sequence[tuple[Opinions, str]],
    categories: Sequence[int],
    days: Sequence[int],
) -> str:
    """Returns `[text, polarity, category, day, marks]` for each review that is shown.

    A mark is `[index in themes, start, end]`. The result is safe inside a script element.
    """
    marks: dict[int, list[list[int]]] = {row: [] for row in np.flatnonzero(is_shown).tolist()}
    for number, (opinions, name) in enumerate(themes):
        is_own = (opinions.themes == opinions.names.index(name)) & is_shown[opinions.rows]
        for row, span in zip(opinions.rows[is_own], opinions.spans[is_own].tolist(), strict=True):
            marks[row].append([number, *span])
    reviews = [
        [mask(reading.texts[row]), int(reading.polarities[row]), categories[row], days[row], own]
        for row, own in marks.items()
    ]
    return json.dumps(reviews, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
