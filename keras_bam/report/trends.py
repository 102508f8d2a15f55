"""How often a complaint is made over time, and whether that is rising."""

import dataclasses
import math

import numpy as np

from keras_bam.report.periods import Periods

_LATEST_SHARES = (1 / 3, 1 / 10)
"""The latest third of the reviews shows a slow rise, and the latest tenth a sudden one."""

_SIGNIFICANCE_LEVEL = 0.05
_LEAST_RATIO = 1.25


@dataclasses.dataclass(frozen=True)
class Point:
    """One period on a line chart. `x` and `y` run from 0 to 1."""

    name: str
    count: int
    reviews: int
    x: float
    y: float

    @property
    def rate(self) -> float:
        """The share of the period's reviews that make the complaint."""
        return self.count / self.reviews


def line(rows: list[int], periods: Periods) -> list[Point]:
    """Returns a point for each period. `rows` are the reviews that make the complaint."""
    counts, sizes = (
        np.bincount(numbers + 1, minlength=len(periods.names) + 1)[1:]
        for numbers in (periods.numbers[rows], periods.numbers)
    )
    starts, rates = np.array([first for first, _ in periods.days]), counts / sizes
    xs, ys = (starts - starts[0]) / max(np.ptp(starts), 1), rates / (rates.max() or 1)
    return list(map(Point, periods.names, counts.tolist(), sizes.tolist(), xs, ys))


def is_rising(rows: list[int], days: np.ndarray, complaints: int) -> bool:
    """Says whether the latest reviews make a complaint more often than chance explains.

    This is Fisher's exact test, with Bonferroni's correction for so many `complaints`.
    """
    dated, own = days[days > 0], days[rows][days[rows] > 0]
    for start in np.quantile(dated, 1 - np.array(_LATEST_SHARES), method="lower"):
        latest, hits = int((dated >= start).sum()), int((own >= start).sum())
        if hits * (len(dated) - latest) > _LEAST_RATIO * (len(own) - hits) * latest:
            p_value = _hypergeometric_tail(hits, len(own), latest, len(dated))
            if p_value < _SIGNIFICANCE_LEVEL / (complaints * len(_LATEST_SHARES)):
                return True
    return False


def _hypergeometric_tail(hits: int, marked: int, drawn: int, total: int) -> float:
    """Returns the probability of at least so many hits."""

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    every = log_choose(total, drawn)
    return sum(
        math.exp(log_choose(marked, k) + log_choose(total - marked, drawn - k) - every)
        for k in range(hits, min(marked, drawn) + 1)
    )
