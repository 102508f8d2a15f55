"""Reviews by category, topic or period, and how each group divides."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from keras_bam.core.evaluation import wilson_interval
from keras_bam.core.polarity import Polarity
from keras_bam.core.privacy import mask
from keras_bam.data.table import as_strings

_CATEGORIES = 30
_LONGEST_NAME = 60


@dataclasses.dataclass(frozen=True)
class Group:
    """Some reviews, and how many are on each `Polarity`."""

    name: str
    counts: list[int]

    @property
    def sure(self) -> int:
        """How many are negative, neutral or positive."""
        return sum(self.counts[: Polarity.UNSURE])

    @property
    def negative(self) -> float:
        """The negative share of those."""
        return self.counts[Polarity.NEGATIVE] / max(self.sure, 1)

    @property
    def interval(self) -> tuple[float, float]:
        """That share's 95% interval."""
        return wilson_interval(self.negative, self.sure) if self.sure else (0, 1)


def groups(names: Sequence[str | None], polarities: np.ndarray) -> list[Group]:
    """Returns a group for each name, the largest first."""
    return [
        Group(name, np.bincount(polarities[rows], minlength=len(Polarity)).tolist())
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
    """Returns the names of the largest categories, masked; and `other` for the rest."""
    names = [name.strip() for name in as_strings(cells)]
    usual = {name.casefold(): name for name, _ in reversed(Counter(names).most_common())}
    names = [usual[name.casefold()] for name in names]
    largest = [name for name, _ in Counter(filter(None, names)).most_common(_CATEGORIES)]
    shown = [mask(name)[:_LONGEST_NAME] for name in largest]
    # Names that are masked alike are told apart by their rank.
    shown = [f"{n} ({i})" if shown.count(n) > 1 else n for i, n in enumerate(shown, 1)]
    masked = dict(zip(largest, shown, strict=True))
    return [masked.get(name, other) for name in names]
