"""Finds opinions in whole reviews, clause by clause."""

from collections.abc import Sequence

import numpy as np

from keras_bam.report.complaints.catalogue import known_themes
from keras_bam.report.complaints.clauses import Clauses
from keras_bam.report.complaints.discovery import discover
from keras_bam.report.complaints.own_themes import OwnThemes
from keras_bam.report.complaints.pretrained_models import PretrainedModels

_SURE = 0.92
"""Below this probability, a theme of the catalogue gives way to one that is discovered."""

_REVIEW_WEIGHT = 0.5
_LEAST_LEANING, _CLEAR_LEANING = 0.4, 0.7
"""How far a clause must lean to a side: to count for a known theme, and for a discovered one."""


class ClauseThemes:
    """The clauses of some reviews, with the sentiment of each.

    Args:
        texts: The reviews.
        polarity_scores: Each one's sentiment, from -1 to 1. It tips a clause that is unclear by
            itself.
        models: The ready-made models.
    """

    def __init__(
        self, texts: Sequence[str], polarity_scores: np.ndarray, models: PretrainedModels
    ) -> None:
        self._models = models
        self._clauses = clauses = Clauses.from_texts(texts)
        self._texts = np.array(clauses.distinct, object)
        self._leanings = models.polarity_scores(clauses.distinct)[clauses.numbers]
        self._leanings += _REVIEW_WEIGHT * polarity_scores[clauses.rows]

    def spans(self, is_praise: bool, own: OwnThemes, language: str) -> tuple[np.ndarray, ...]:
        """Returns the theme's name, the row, the span and the strength of each clause on a side.

        The user's themes come first, then the catalogue's, and then those that are discovered.
        """
        clauses, polarity_scores = self._clauses, self._leanings * (1 if is_praise else -1)
        has_polarity = polarity_scores > _LEAST_LEANING
        numbers, places = np.unique(clauses.numbers[has_polarity], return_inverse=True)
        texts = self._texts[numbers].tolist()

        themes = [known_themes().get(str(label)) for label in self._models.themes.classes]
        of_classes = [
            own.renamed.get(t.en, getattr(t, language)) if t and t.is_praise == is_praise else ""
            for t in themes
        ]
        classes, probabilities = self._models.likeliest_themes(texts)
        models = np.array([*of_classes, ""], object)[classes]
        matched = own.match(texts, is_praise, self._models)
        names = np.where(matched != "", matched, models)[places]

        polarity_scores = polarity_scores[has_polarity]
        is_open = (matched == "") & ((models == "") | (probabilities < _SURE))
        is_left = is_open[places] & (polarity_scores > _CLEAR_LEANING)
        left = [texts[place] for place in places[is_left]]
        others = self._texts[clauses.numbers[~has_polarity]].tolist()
        discovered = discover(left, others, self._models)
        names[is_left] = np.where(discovered != "", discovered, names[is_left])
        strengths = polarity_scores + probabilities[places]
        return names, clauses.rows[has_polarity], clauses.spans[has_polarity], strengths
