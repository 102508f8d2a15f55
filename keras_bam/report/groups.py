"""Reviews by category, topic or period, and how each group divides."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from keras_bam.core.results import wilson_interval
from keras_bam.data.table import as_strings
from keras_bam.report.sides import Side

_CATEGORIES = 30
_LONGEST_NAME = 60


@dataclasses.dataclass(frozen=True)
class Group:
    """Some reviews, and how many are on each `Side`."""

    name: str
    counts: list[int]

    @property
    def sure(self) -> int:
        """How many are negative, neutral or positive."""
        return sum(self.counts[: Side.UNSURE])

    @property
    def negative(self) -> float:
        """The negative share of those."""
        return self.counts[Side.NEGATIVE] / max(self.sure, 1)

    @property
    def interval(self) -> tuple[float, float]:
        """That share's 95% interval."""
        return wilson_interval(self.negative, self.sure) if self.sure else (0, 1)


def groups(names: Sequence[str | None], sides: np.ndarray) -> list[Group]:
    """Returns a group for each name, the largest first."""
    return [
        Group(name, np.bincount(sides[rows], minlength=len(Side)).tolist())
        for name, rows in members(names).items()
    ]


def members(names: Sequence[str | None]) -> dict[str, list[int]]:
    """Returns the rows that have each name, the commonest first."""
    rows = defaultdict(list)
    for row, name in enumerate(names):
        if name is not None:
            rows[name].append(row)
    return dict(sorted(rows.items(), key=lambda pair: -len(pair[1])))


def category_names(cells: list[Any], other: str) -> list[str]:
    """Returns the names of the largest categories, and `other` for the rest."""
    names = [name.strip()[:_LONGEST_NAME] for name in as_strings(cells)]
    usual = {name.casefold(): name for name, _ in reversed(Counter(names).most_common())}
    names = [usual[name.casefold()] for name in names]
    largest = dict(Counter(filter(None, names)).most_common(_CATEGORIES))
    return [name if name in largest else other for name in names]
