"""The reviews as a model of aspects reads them: the things that they blame, and praise."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from keras_bam.core.characters import fold
from keras_bam.core.privacy import mask
from keras_bam.core.results import Aspect
from keras_bam.report.opinions import QUOTES, SHOWN, Opinion
from keras_bam.report.polarity import ClassPolarities, Polarity, polarity_of

_REACH = {True: 70, False: 20}  # Characters quoted on each polarity, by whether the text is ASCII.
_STOP = re.compile(r"[。！？\n]|[.!?] ")
_LEVELS = {Polarity.NEGATIVE: -2, Polarity.POSITIVE: 2}


@dataclasses.dataclass(frozen=True)
class Mention:
    """An aspect of the review at `row`, with its term masked, and the polarity that it is on."""

    row: int
    term: str
    aspect: Aspect
    polarity: Polarity


@dataclasses.dataclass(frozen=True)
class Mentions:
    """One review's aspects, as the table shows them."""

    aspects: list[Mention]

    def runs(self) -> Iterator[tuple[slice, int, None]]:
        """Cuts the text into runs, as `Explanation.runs` does."""
        place = 0
        for mention in self.aspects:
            yield slice(place, mention.aspect.start), 0, None
            start, place = max(place, mention.aspect.start), max(place, mention.aspect.end)
            yield slice(start, place), _LEVELS.get(mention.polarity, 0), None
        yield slice(place, None), 0, None


class AspectReading:
    """Ranks the aspects of `texts`.

    Attributes:
        polarities: Each review's `Polarity`, from the mean of its aspects' probabilities.
    """

    table_rows = 2_000

    def __init__(
        self, texts: Sequence[str], found: list[list[Aspect]], polarities: ClassPolarities
    ) -> None:
        self._texts = [mask(text) if own else "" for text, own in zip(texts, found, strict=True)]
        self._mentions: list[list[Mention]] = [[] for _ in texts]
        self.polarities = np.full(len(texts), Polarity.UNREAD)
        for row, own in enumerate(found):
            if own:
                probabilities = polarities.by_polarity(
                    np.array([[*a.probabilities.values()] for a in own])
                )
                self.polarities[row] = polarity_of(probabilities.mean(axis=0))
                self._mentions[row] = [
                    Mention(row, self._texts[row][a.start : a.end], a, Polarity(polarity))
                    for a, polarity in zip(own, polarity_of(probabilities), strict=True)
                ]

    def opinions(self, rows: Sequence[int], category: str) -> tuple[list[Opinion], list[Opinion]]:
        """Returns the aspects that most of the reviews at `rows` blame, and praise."""
        by_term = defaultdict(list)
        for row in rows:
            for mention in self._mentions[row]:
                by_term[" ".join(fold(mention.term).split())].append(mention)
        for plural in [term for term in by_term if term.endswith("s") and term[:-1] in by_term]:
            by_term[plural[:-1]] += by_term.pop(plural)

        def ranked(polarity: Polarity) -> list[Opinion]:
            counted = [(_reviews(own, polarity), own) for own in by_term.values()]
            counted.sort(key=lambda pair: -pair[0])
            return [self._opinion(own, polarity) for count, own in counted[:SHOWN] if count]

        return ranked(Polarity.NEGATIVE), ranked(Polarity.POSITIVE)

    def lines(self, rows: Sequence[int]) -> list[Mentions]:
        """Returns what the table shows of these reviews."""
        return [Mentions(self._mentions[row]) for row in rows]

    def _opinion(self, mentions: list[Mention], polarity: Polarity) -> Opinion:
        ((wording, _),) = Counter(mention.term for mention in mentions).most_common(1)
        surest = sorted(
            (m for m in mentions if m.polarity == polarity), key=lambda m: -m.aspect.score
        )
        quotes = list(dict.fromkeys(map(self._quote, surest[: 5 * QUOTES])))[:QUOTES]
        return Opinion(wording, _reviews(mentions, polarity), quotes, _reviews(mentions, *Polarity))

    def _quote(self, mention: Mention) -> str:
        """Returns the aspect's sentence, or as much of it as is near."""
        text, start, end = self._texts[mention.row], mention.aspect.start, mention.aspect.end
        reach = _REACH[mention.term.isascii()]
        before, after = _STOP.split(text[:start])[-1], _STOP.split(text[end:])[0]
        before = f"…{before[-reach:]}" if len(before) > reach else before
        after = f"{after[:reach]}…" if len(after) > reach else after
        return (before + mention.term + after).strip()


def _reviews(mentions: list[Mention], *polarities: Polarity) -> int:
    return len({mention.row for mention in mentions if mention.polarity in polarities})
