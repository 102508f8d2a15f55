"""Dates as people write them, grouped into a few periods."""

import contextlib
import datetime
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from dateutil import parser

_MOST_PERIODS = 26
_PERIODS: list[Callable[[datetime.date], str]] = [
    lambda day: day.isoformat(),
    lambda day: f"{day - datetime.timedelta(day.weekday())} …",
    lambda day: f"{day:%Y-%m}",
    lambda day: f"{day.year} Q{(day.month + 2) // 3}",
    lambda day: str(day.year),
]
_TIME_OF_DAY = re.compile(
    r"[T ]*\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?( ?(Z|UTC|[+-]\d\d:?\d\d))?", re.I
)
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.]\d{2,4}")
_NO_YEAR = datetime.datetime(1, 1, 1)
_YEARS = range(1970, 2100)


def periods(dates: Sequence[Any]) -> list[str | None]:
    """Returns each date's day, week, month, quarter or year: the finest that makes few enough."""
    written = [
        _TIME_OF_DAY.sub("", unicodedata.normalize("NFKC", str(date))).strip() for date in dates
    ]
    distinct = set(written)
    day_first = _is_day_first(distinct)
    days = {text: day for text in distinct if (day := _parse(text, day_first))}
    names: dict[str, str] = {}
    for period in _PERIODS:
        names = {text: period(day) for text, day in days.items()}
        if len(set(names.values())) <= _MOST_PERIODS:
            break
    return list(map(names.get, written))


def _is_day_first(dates: set[str]) -> bool:
    pairs = {(int(m[1]), int(m[2])): m[0] for m in map(_YEAR_LAST.fullmatch, dates) if m}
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
        text = re.sub("[年月日]", "-", text[:40]).rstrip("-")
        day_first &= bool(_YEAR_LAST.fullmatch(text))
        day = parser.parse(text, default=_NO_YEAR, dayfirst=day_first, ignoretz=True).date()
        return day if day.year in _YEARS else None
    return None
