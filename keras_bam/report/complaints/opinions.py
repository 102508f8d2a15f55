"""All the complaints, or all the praise, in some reviews; and their ranking."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from keras_bam.core.aspects import Span
from keras_bam.core.privacy import mask
from keras_bam.report.complaints.clauses import clause_spans
from keras_bam.report.complaints.results import Complaint, Complaints
from keras_bam.report.complaints.words import WordVectors, unit

_QUOTES, _CANDIDATES = 3, 60
_REPETITION = 0.5
_IDEAL_QUOTE_LENGTH = {True: 30, False: 9}  # By whether the quote is ASCII.


@dataclasses.dataclass(frozen=True)
class Opinions:
    """The spans that say something on one side, each with its theme.

    Attributes:
        is_praise: Which side that is.
        texts: The reviews.
        has_polarity: Whether each review as a whole is on that side.
        words: What quotes are chosen with.
        names: The themes' names.
        themes: Each span's index in `names`. A review has each theme once.
        rows: Its review, in ascending order for each theme.
        spans: Its start and end.
    """

    is_praise: bool
    texts: Sequence[str]
    has_polarity: np.ndarray
    words: WordVectors
    names: list[str]
    themes: np.ndarray
    rows: np.ndarray
    spans: np.ndarray

    def top(self, count: int, among: np.ndarray | None = None) -> Complaints:
        """Returns the themes that most reviews have. `among` marks the reviews to look at."""
        among = np.ones(len(self.texts), bool) if among is None else among
        is_kept = among[self.rows]
        sizes = np.bincount(self.themes[is_kept], minlength=len(self.names))
        largest = [theme for theme in np.argsort(-sizes, kind="stable")[:count] if sizes[theme]]
        items = [self._complaint(self.names[t], is_kept & (self.themes == t)) for t in largest]
        is_left = among & self.has_polarity
        reviews = int(is_left.sum())
        is_left[self.rows[np.isin(self.themes, largest)]] = False
        figures = {"size": len(self.texts), "reviews": reviews, "uncovered": int(is_left.sum())}
        return Complaints(items, is_praise=self.is_praise, **figures)

    def _complaint(self, name: str, is_own: np.ndarray) -> Complaint:
        rows, spans = self.rows[is_own].tolist(), [(s, e) for s, e in self.spans[is_own].tolist()]
        step = math.ceil(len(rows) / _CANDIDATES)
        quotes = list(map(_quote, (self.texts[row] for row in rows[::step]), spans[::step]))
        return Complaint(name, len(rows), self._typical(quotes), rows, spans)

    def _typical(self, quotes: list[str]) -> list[str]:
        """Returns those nearest to the mean of all, and not to each other."""
        centre = unit(self.words.embed(quotes).mean(axis=0))
        vectors = self.words.embed(distinct := list(dict.fromkeys(quotes)))
        lengths = np.array(
            [len(quote) / _IDEAL_QUOTE_LENGTH[quote.isascii()] for quote in distinct]
        )
        scores, chosen = vectors @ centre - np.abs(np.log(lengths)) / 5, []
        for _ in distinct[:_QUOTES]:
            chosen.append(best := int(scores.argmax()))
            scores -= _REPETITION * np.maximum(vectors @ vectors[best], 0) ** 4
            scores[best] = -np.inf
        return [distinct[number] for number in chosen]


def number_themes(
    names: np.ndarray, rows: np.ndarray, spans: np.ndarray, strengths: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """Returns the last four fields of `Opinions`, with each review's strongest span of a theme.

    A span whose name is blank is left out.
    """
    named = np.flatnonzero(names != "")
    numbers = {name: number for number, name in enumerate(sorted(set(names[named])))}
    themes = np.array([numbers[name] for name in names[named]], np.int64)
    order = np.argsort(-strengths[named], kind="stable")
    _, firsts = np.unique((themes << 32 | rows[named])[order], return_index=True)
    kept = named[order[firsts]]
    return list(numbers), themes[order[firsts]], rows[kept], spans[kept]


def _quote(text: str, span: Span) -> str:
    """Returns the clauses that the span is in, masked."""
    own = [span, *(c for c in clause_spans(text) if c[0] < span[1] and c[1] > span[0])]
    return mask(text)[min(start for start, _ in own) : max(end for _, end in own)]
