"""Takes the opinions that a model of aspects has found, and groups them by their terms."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from keras_bam.core.characters import fold
from keras_bam.core.polarity import Polarity
from keras_bam.core.privacy import mask
from keras_bam.core.results import Aspect
from keras_bam.report.complaints.own_themes import OwnThemes
from keras_bam.report.complaints.pretrained_models import PretrainedModels
from keras_bam.report.polarity import ClassPolarities, polarity_of

_TERMS_GROUPED = 2_000


class AspectThemes:
    """The aspects of some reviews. Terms that mean the same are one theme.

    Attributes:
        probabilities: Each review's mean over its aspects, of being negative, neutral and
            positive; zeros if it has none.
    """

    def __init__(
        self,
        texts: Sequence[str],
        found: list[list[Aspect]],
        polarities: ClassPolarities,
        models: PretrainedModels,
    ) -> None:
        self._models = models
        aspects = [aspect for own in found for aspect in own]
        self._rows = np.repeat(np.arange(len(found)), list(map(len, found)))
        self._spans = np.array(list(map(_with_opinion, aspects)), int).reshape(-1, 2)
        table = np.array([[*aspect.probabilities.values()] for aspect in aspects])
        self._sides = polarities.by_polarity(table.reshape(-1, len(polarities.of_classes)))
        self.probabilities = np.zeros((len(found), 3))
        np.add.at(self.probabilities, self._rows, self._sides)
        self.probabilities /= np.maximum(self.probabilities.sum(axis=1, keepdims=True), 1)
        masked = [mask(text) if own else "" for text, own in zip(texts, found, strict=True)]
        self._terms = [masked[r][a.start : a.end] for r, a in zip(self._rows, aspects, strict=True)]

    def spans(self, is_praise: bool, own: OwnThemes, language: str) -> tuple[np.ndarray, ...]:
        """Returns the theme's name, the row, the span and the strength of each aspect on a side."""
        side = Polarity.POSITIVE if is_praise else Polarity.NEGATIVE
        matched = own.match(self._terms, is_praise, self._models)
        names = np.where(matched != "", matched, np.array(self._names(), object))
        names[polarity_of(self._sides) != side] = ""
        return names, self._rows, self._spans, self._sides[:, side]

    def _names(self) -> list[str]:
        """Returns the commonest wording of each term's meaning."""
        wordings = [term for term, _ in Counter(self._terms).most_common()]
        keys = {term: " ".join(fold(term).split()) for term in wordings}
        singular = set(keys.values())
        keys = {t: k.removesuffix("s") if k[:-1] in singular else k for t, k in keys.items()}
        names = {keys[term]: term for term in reversed(wordings)}
        common = list(dict.fromkeys(keys.values()))[:_TERMS_GROUPED]
        firsts = self._models.words.group(common)
        names |= {key: names[common[first]] for key, first in zip(common, firsts, strict=True)}
        return [names[keys[term]] for term in self._terms]


def _with_opinion(aspect: Aspect) -> tuple[int, int]:
    """Returns the shortest span that has the aspect and the words that judge it."""
    edges = aspect.start, aspect.end, aspect.opinion_start, aspect.opinion_end
    models = [edge for edge in edges if edge is not None]
    return min(models), max(models)
