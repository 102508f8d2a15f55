"""What can be chosen about complaints, and about a report."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal

from keras_bam.core.results import Label
from keras_bam.report.complaints.own_themes import ThemeSource


@dataclasses.dataclass(frozen=True, kw_only=True)
class ComplaintOptions:
    """Each is a keyword of `model.complaints` and of `model.report`."""

    top: int = 10
    """How many complaints to list."""

    themes: ThemeSource = None
    """Themes of your own: each name's example phrases, or a file of them."""

    negative: Sequence[Label] = ()
    """The classes that are complaints, where their names do not say."""

    neutral: Sequence[Label] = ()
    """The classes that are neither complaints nor praise."""

    positive: Sequence[Label] = ()
    """The classes that are praise."""

    language: Literal["en", "zh"] | None = None
    """The language of the names, and of the page. By default, that of the reviews."""

    def __post_init__(self) -> None:
        if self.language not in ("en", "zh", None):
            raise ValueError(f"`language=` must be 'en' or 'zh', but is {self.language!r}.")
        if self.top < 1:
            raise ValueError(f"`top=` must be 1 or more, but is {self.top!r}.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReportOptions(ComplaintOptions):
    """Each is a keyword of `model.report`."""

    categories: Sequence[Any] | None = None
    """Each review's category, such as its product. Complaints are ranked within each."""

    dates: Sequence[Any] | None = None
    """Each review's date, as a `datetime` or as text."""

    title: str = ""
    """What the reviews are."""
