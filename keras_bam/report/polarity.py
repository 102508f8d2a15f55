"""Which classes are negative and which positive, and so each text's polarity."""

import contextlib
import dataclasses
import re
from collections.abc import Sequence
from typing import Self

import numpy as np

from keras_bam.core.polarity import USUAL_POLARITIES, Polarity
from keras_bam.core.results import Label
from keras_bam.data import names
from keras_bam.data.labels import LabelMap, label_key

SURE = 0.7
"""Below this probability for every polarity, a text is counted apart."""


_OPPOSITES: dict[Polarity | None, Polarity] = {
    Polarity.NEGATIVE: Polarity.POSITIVE,
    Polarity.POSITIVE: Polarity.NEGATIVE,
}


@dataclasses.dataclass(frozen=True)
class ClassPolarities:
    """The polarity of each of a model's classes."""

    of_classes: tuple[Polarity, ...]

    @classmethod
    def find(cls, classes: Sequence[Label], *given: Sequence[Label]) -> Self:
        """Goes by what is given, and then by the classes' names; never by their order.

        Args:
            classes: The model's labels.
            *given: The negative, the neutral and the positive classes, as far as they are named.
        """
        keys = list(map(label_key, classes))
        found = dict(zip(keys, named_polarities(classes), strict=True))
        for polarity, labels in zip(Polarity, given, strict=False):
            for label in labels if isinstance(labels, list | tuple) else [labels]:
                if label_key(label) not in keys:
                    raise ValueError(
                        f"{label!r} is not among the model's classes, {list(classes)}."
                    )
                found[label_key(label)] = polarity
        polarities = [found[key] for key in keys]
        if len(keys) == 2 and any(labels not in ((), []) for labels in given):
            # To name one of two classes as negative is to call the other positive.
            opposite = _OPPOSITES.get(polarities[0] if polarities[1] is None else polarities[1])
            polarities = [opposite if polarity is None else polarity for polarity in polarities]
        if unknown := [c for c, p in zip(classes, polarities, strict=True) if p is None]:
            raise ValueError(
                f"Are the classes {unknown} negative, neutral or positive? Their names do not "
                "say. Name each with `negative=`, `neutral=` or `positive=`."
            )
        return cls(tuple(polarity for polarity in polarities if polarity is not None))

    def by_polarity(self, probabilities: np.ndarray) -> np.ndarray:
        """Turns each row's probabilities into those of being negative, neutral and positive."""
        return probabilities @ np.eye(3, dtype=np.float32)[list(self.of_classes)]


def named_polarities(classes: Sequence[Label]) -> list[Polarity | None]:
    """Returns the polarity that each class's name gives it. The classes 1 to 5 are stars."""
    keys = list(map(label_key, classes))
    # With no 5, the numbers may be on another scale: in many corpora, 2 is positive.
    if any(re.fullmatch("5(?![\\d.]).*|★{5}", key) for key in keys):
        with contextlib.suppress(KeyError):
            keys = [LabelMap("stars")[key] for key in keys]
    return [USUAL_POLARITIES.get(names.plain(key).removeprefix("very")) for key in keys]


def polarity_of(probabilities: np.ndarray) -> np.ndarray:
    """Returns the `Polarity` of each row of `ClassPolarities.by_polarity`."""
    return np.where(
        probabilities.max(axis=-1) >= SURE, probabilities.argmax(axis=-1), Polarity.UNSURE
    )
