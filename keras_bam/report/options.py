"""What can be said about a report."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal

from keras_bam.core.results import Label


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """Each is a keyword of `model.report`."""

    categories: Sequence[Any] | None = None
    """Each review's category, such as its product. Complaints are ranked within each."""

    dates: Sequence[Any] | None = None
    """Each review's date, as a `datetime` or as text."""

    negative: Sequence[Label] = ()
    """The classes that are complaints, where their names do not say."""

    neutral: Sequence[Label] = ()
    """The classes that are neither complaints nor praise."""

    positive: Sequence[Label] = ()
    """The classes that are praise."""

    language: Literal["en", "zh"] | None = None
    """The language of the page. By default, that of the reviews."""

    title: str = ""
    """What the reviews are."""
