"""Which classes are negative and which positive, and so which side each text is on."""

import dataclasses
import enum
from collections.abc import Sequence
from typing import Self

import numpy as np

from keras_bam.core.results import Label
from keras_bam.data import names
from keras_bam.data.labels import label_key

SURE = 0.7
"""Below this probability for every side, a text is counted apart."""


class Side(enum.IntEnum):
    """Where a text stands."""

    NEGATIVE = 0
    NEUTRAL = 1
    POSITIVE = 2
    UNSURE = 3
    UNREAD = 4


@dataclasses.dataclass(frozen=True)
class Sides:
    """The side of each of a model's classes."""

    of_classes: tuple[Side, ...]

    @classmethod
    def find(
        cls, classes: Sequence[Label], negative: Sequence[Label], positive: Sequence[Label]
    ) -> Self:
        """Goes by what is given, and then by the classes' names; never by their order."""
        keys = list(map(label_key, classes))
        given: dict[str, Side] = {}
        for side, labels in ((Side.NEGATIVE, negative), (Side.POSITIVE, positive)):
            for label in labels if isinstance(labels, list | tuple) else [labels]:
                if label_key(label) not in keys:
                    raise ValueError(
                        f"{label!r} is not among the model's classes, {list(classes)}."
                    )
                given[label_key(label)] = side
        named = {
            Side.NEGATIVE: names.NEGATIVE,
            Side.NEUTRAL: names.NEUTRAL,
            Side.POSITIVE: names.POSITIVE,
        }
        usual = {name: side for side, own in named.items() for name in own}
        sides = [given.get(key, usual.get(names.plain(key).removeprefix("very"))) for key in keys]
        if Side.NEGATIVE not in sides:
            raise ValueError(
                f"Which of the classes {list(classes)} are negative? Their names do not say. "
                "Name them with --negative, or with `negative=` in Python."
            )
        rest = Side.NEUTRAL if Side.POSITIVE in sides else Side.POSITIVE
        return cls(tuple(rest if side is None else side for side in sides))

    def chances(self, probabilities: np.ndarray) -> np.ndarray:
        """Turns each row's probabilities into those of being negative, neutral and positive."""
        return probabilities @ np.eye(3, dtype=np.float32)[list(self.of_classes)]


def side_of(chances: np.ndarray) -> np.ndarray:
    """Returns the `Side` that each row of `Sides.chances` is on."""
    return np.where(chances.max(axis=-1) >= SURE, chances.argmax(axis=-1), Side.UNSURE)
