"""Finds opinions in whole reviews, clause by clause."""

from collections.abc import Sequence

import numpy as np

from keras_bam.report.complaints.catalogue import known_themes
from keras_bam.report.complaints.clauses import Clauses
from keras_bam.report.complaints.discovery import discover
from keras_bam.report.complaints.knowledge import Knowledge
from keras_bam.report.complaints.own_themes import OwnThemes

_CLAUSES_AT_ONCE = 50_000
_LEAST_PROBABILITY = 0.5
_REVIEW_WEIGHT = 0.5
_LEAST_LEANING, _CLEAR_LEANING = 0.0, 0.7
"""How far a clause must lean to a side: with a theme on that side, and without one."""


class ClauseThemes:
    """The clauses of some reviews, with the sentiment and the likeliest theme of each.

    Args:
        texts: The reviews.
        leanings: Each one's sentiment, from -1 to 1. It tips a clause that is unclear by itself.
        known: The ready-made models.
    """

    def __init__(self, texts: Sequence[str], leanings: np.ndarray, known: Knowledge) -> None:
        self._known = known
        self._clauses = clauses = Clauses.from_texts(texts)
        self._texts = np.array(clauses.distinct, object)
        self._leanings = known.leanings(clauses.distinct)[clauses.numbers]
        self._leanings += _REVIEW_WEIGHT * leanings[clauses.rows]
        self._themes, self._scores = np.zeros(len(self._texts), int), np.zeros(len(self._texts))
        for start in range(0, len(self._texts), _CLAUSES_AT_ONCE):
            part = slice(start, start + _CLAUSES_AT_ONCE)
            answers = known.themes.answer(clauses.distinct[part])
            self._themes[part], self._scores[part] = answers.numbers, answers.scores

    def spans(self, is_praise: bool, own: OwnThemes, language: str) -> tuple[np.ndarray, ...]:
        """Returns the theme's name, the row, the span and the strength of each clause on a side.

        The user's themes come first, then the catalogue's, and then those that are discovered.
        """
        clauses, leanings = self._clauses, self._leanings * (1 if is_praise else -1)
        themes = [known_themes().get(str(label)) for label in [*self._known.themes.classes, None]]
        of_classes = [
            own.renamed.get(t.en, getattr(t, language)) if t and t.is_praise == is_praise else ""
            for t in themes
        ]
        names = np.array(of_classes, object)[self._themes]
        names[self._scores < _LEAST_PROBABILITY] = ""

        is_on_side = leanings > _LEAST_LEANING
        numbers = np.unique(clauses.numbers[is_on_side])
        matched = own.match(self._texts[numbers].tolist(), is_praise, self._known)
        names[numbers] = np.where(matched != "", matched, names[numbers])
        names = np.where(is_on_side, names[clauses.numbers], "")

        is_left = (names == "") & (leanings > _CLEAR_LEANING)
        left, others = (
            self._texts[clauses.numbers[marks]].tolist() for marks in (is_left, ~is_on_side)
        )
        names[is_left] = discover(left, others, self._known.words)
        return names, clauses.rows, clauses.spans, leanings + self._scores[clauses.numbers]
