"""What `complaints` returns."""

import dataclasses
from collections.abc import Iterable

from keras_bam.core import terminal
from keras_bam.core.aspects import Span

_WIDEST_QUOTE = 60


@dataclasses.dataclass(frozen=True)
class Complaint:
    """One thing that reviews complain about, or praise.

    Attributes:
        name: What it is called.
        count: How many reviews say it.
        quotes: Typical clauses, with personal details masked.
        rows: The indices of those reviews, in order.
        spans: For each of them, the start and end of the words that say it.
    """

    name: str
    count: int
    quotes: list[str]
    rows: list[int] = dataclasses.field(repr=False)
    spans: list[Span] = dataclasses.field(repr=False)


class Complaints(list[Complaint]):
    """Complaints, the largest first. `pandas.DataFrame` takes them as they are.

    Attributes:
        reviews: How many reviews there are on their side: negative ones, or for praise positive.
        uncovered: How many of those have none of the complaints that are listed.
    """

    def __init__(
        self,
        items: Iterable[Complaint],
        *,
        is_praise: bool,
        size: int,
        reviews: int,
        uncovered: int,
    ) -> None:
        super().__init__(items)
        self._side, self._size = "positive" if is_praise else "negative", size
        self.reviews, self.uncovered = reviews, uncovered

    def by_row(self) -> list[list[str]]:
        """Returns the names of each review's complaints."""
        names: list[list[str]] = [[] for _ in range(self._size)]
        for complaint in self:
            for row in complaint.rows:
                names[row].append(complaint.name)
        return names

    def __repr__(self) -> str:
        rows = [
            [f"{one.count:7,}", one.name, terminal.shorten(" | ".join(one.quotes), _WIDEST_QUOTE)]
            for one in self
        ]
        rest = f"{self.uncovered:,} of the {self.reviews:,} {self._side} reviews say none of these."
        table = terminal.table([["reviews", "name", "quotes"], *rows])
        return f"{table}\n{rest}" if self else f"Nothing was found in {self._size:,} reviews."
