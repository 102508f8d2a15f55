"""Dates as people write them, grouped into a few periods."""

import contextlib
import dataclasses
import datetime
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from dateutil import parser

_USUAL_PERIODS, _MOST_PERIODS = 26, 120
_PERIODS: dict[str, Callable[[datetime.date], str]] = {
    "day": lambda day: day.isoformat(),
    "week": lambda day: f"{day - datetime.timedelta(day.weekday())} …",
    "month": lambda day: f"{day:%Y-%m}",
    "quarter": lambda day: f"{day.year} Q{(day.month + 2) // 3}",
    "year": lambda day: str(day.year),
}
_TIME_OF_DAY = re.compile(
    r"[T ]*\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?( ?(Z|UTC|[+-]\d\d:?\d\d))?", re.I
)
_YEAR_LAST = re.compile(r"(?<![\d/.-])(\d{1,2})[-/.](\d{1,2})[-/.]\d{2,4}(?!\d)")
_NO_YEAR = datetime.datetime(1, 1, 1)
_YEARS = range(1970, 2100)


@dataclasses.dataclass(frozen=True)
class Periods:
    """One way to group reviews by their dates.

    Attributes:
        length: `"day"`, `"week"`, `"month"`, `"quarter"` or `"year"`.
        names: The periods that have reviews, in order.
        days: The first and the last day with a review in each, as ordinals.
        numbers: Each review's index in `names`, or -1 if it has no date.
    """

    length: str
    names: list[str]
    days: list[tuple[int, int]]
    numbers: np.ndarray


def read_days(dates: Sequence[Any]) -> np.ndarray:
    """Returns the ordinal of each date, or 0 for one that cannot be read."""
    written = [
        _TIME_OF_DAY.sub("", unicodedata.normalize("NFKC", str(date))).strip() for date in dates
    ]
    distinct = set(written)
    day_first = _is_day_first(distinct)
    days = {text: day.toordinal() for text in distinct if (day := _parse(text, day_first))}
    return np.array([days.get(text, 0) for text in written], int)


def group_days(days: np.ndarray) -> list[Periods]:
    """Returns the groupings that can be drawn. The first is the finest that is easy to read."""
    distinct, groupings = np.unique(days[days > 0]).tolist(), []
    for length, name_of in _PERIODS.items():
        members = defaultdict(list)
        for day in distinct:
            members[name_of(datetime.date.fromordinal(day))].append(day)
        bounds = [(own[0], own[-1]) for own in members.values()]
        numbers = np.searchsorted([first for first, _ in bounds], days, "right") - 1
        groupings.append(Periods(length, list(members), bounds, numbers))
    usual = next((one for one in groupings if len(one.names) <= _USUAL_PERIODS), groupings[-1])
    others = [one for one in groupings if one is not usual and 1 < len(one.names) <= _MOST_PERIODS]
    return [usual, *others] if distinct else []


def _is_day_first(dates: set[str]) -> bool:
    pairs = {(int(m[1]), int(m[2])): m[0] for m in map(_YEAR_LAST.search, dates) if m}
    day_first, month_first = (any(pair[place] > 12 for pair in pairs) for place in (0, 1))
    unclear = [date for (first, second), date in pairs.items() if first != second]
    if day_first == month_first and unclear:
        raise ValueError(
            f"In dates such as {min(unclear)}, the day or the month could be first. "
            "Write them as in 2024-12-31, or leave them out with `dates=None`."
        )
    return day_first


def _parse(text: str, day_first: bool) -> datetime.date | None:
    with contextlib.suppress(ValueError, OverflowError):
        if stamp := re.fullmatch(r"(\d{10})(\d{3})?(\.0)?", text):  # Seconds since 1970, or ms.
            return datetime.datetime.fromtimestamp(int(stamp[1]), datetime.UTC).date()
        day_first, year_first = day_first and bool(_YEAR_LAST.search(text)), "年" in text
        text = re.sub("[年月日]", "-", text[:40]).rstrip("-")
        day = parser.parse(
            text, default=_NO_YEAR, dayfirst=day_first, yearfirst=year_first, ignoretz=True
        ).date()
        return day if day.year in _YEARS else None
    return None
