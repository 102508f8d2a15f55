"""Cuts reviews into clauses, each of which usually makes one point."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from keras_bam.core.aspects import Span
from keras_bam.core.characters import HAN

_LONGEST = 160
_SUBJECT = "the|it|its|they|their|there|i|we|my|our|he|she|you|this|now|then|when|was|were|is|very"
_BREAK = re.compile(
    r"(?:[。，！？；…～~\n\r!?;()（）|]|(?<!\d)[.,]|[.,](?!\d)|\s[-–—]+\s|&\w{2,6};|<br ?/?>)+"
    rf"|(?<=[{HAN}])\s+(?=[{HAN}])|(?=但是|不过|可是|而且|另外|只是|并且)"
    rf"|\s(?:but|however|although|though|except|plus|and(?=\s(?:{_SUBJECT})\b))\s",
    re.IGNORECASE,
)
_WORDS = re.compile(rf"[^\W_](?:.{{0,{_LONGEST}}}[^\W_](?![a-z])|)", re.DOTALL)


def clause_spans(text: str) -> Iterator[Span]:
    """Yields the start and end of each clause. One that runs on and on is cut into parts.

    >>> text = "Great price, but the lid broke. 物流快 包装差！"
    >>> [text[start:end] for start, end in clause_spans(text)]
    ['Great price', 'the lid broke', '物流快', '包装差']
    """
    start = 0
    for stop in (*(match.span() for match in _BREAK.finditer(text)), (len(text), 0)):
        for match in _WORDS.finditer(text, start, stop[0]):
            yield match.span()
        start = stop[1]


@dataclasses.dataclass(frozen=True)
class Clauses:
    """All the clauses of some reviews, in order.

    Attributes:
        distinct: Their texts, each once.
        numbers: Each clause's index in `distinct`.
        rows: The index of its review.
        spans: Its start and end in that review.
    """

    distinct: list[str]
    numbers: np.ndarray
    rows: np.ndarray
    spans: np.ndarray

    @classmethod
    def from_texts(cls, texts: Sequence[str]) -> Self:
        """Cuts each text."""
        numbers: dict[str, int] = {}
        cells = (
            (numbers.setdefault(text[start:end], len(numbers)), row, start, end)
            for row, text in enumerate(texts)
            for start, end in clause_spans(text)
        )
        table = np.fromiter(cells, (np.int32, 4))
        return cls(list(numbers), table[:, 0], table[:, 1], table[:, 2:])
