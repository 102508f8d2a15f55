"""What people complain about and praise.

Whole reviews are too mixed to say: a happy one often holds a complaint. So each clause is scored
by itself, and the phrases of the negative and the positive ones are counted by review.
"""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from keras_bam.report.phrases import BAD, GOOD, LACKING, Phrase, find_phrases, lexicon
from keras_bam.report.sides import SURE, Side
from keras_bam.text.characters import HAN
from keras_bam.text.privacy import mask

_BREAK = re.compile(
    rf"[，。！？；!?;…~～\n\r、]+|[,.]+(?![\w@])|(?<=[{HAN}])(?:[,.]+| +(?=[{HAN}]{{3}}))"
    r"|但是|不过|可是|只是|而且|(?i: (?:but|although|though|however) )"
)
_LONGEST_CLAUSE = 200
_SHOWN = 10
_QUOTES = 2
_QUOTED_LENGTH = {True: 45, False: 14}  # By whether it is ASCII.
_LEAST_REVIEWS = 2
_AGREEMENT = 0.6
_PRODUCT_SHARE = 0.08


@dataclasses.dataclass(frozen=True)
class Remark:
    """One complaint, or one point of praise.

    Attributes:
        wording: How it is most often put.
        reviews: How many reviews make it.
        quotes: Clauses that make it, with personal details masked.
    """

    wording: str
    reviews: int
    quotes: list[str]


@dataclasses.dataclass
class _Mentions:
    reviews: set[int] = dataclasses.field(default_factory=set)
    clauses: set[int] = dataclasses.field(default_factory=set)
    wordings: Counter[str] = dataclasses.field(default_factory=Counter)


class Remarks:
    """The scored clauses of some reviews.

    Args:
        texts: The reviews.
        score: Returns each clause's probabilities of being negative, neutral and positive.
    """

    def __init__(self, texts: Sequence[str], score: Callable[[list[str]], np.ndarray]) -> None:
        numbers: dict[str, int] = {}
        self._clauses_of = [
            [
                numbers.setdefault(c, len(numbers))
                for c in map(str.strip, _BREAK.split(text))
                if 0 < len(c) <= _LONGEST_CLAUSE
            ]
            for text in texts
        ]
        self._clauses = list(numbers)
        self._phrases = find_phrases(self._clauses)
        wanted = [number for number, phrases in enumerate(self._phrases) if phrases]
        self._chances = np.zeros((len(numbers), 3))
        self._chances[wanted] = score([self._clauses[number] for number in wanted])
        is_sure = self._chances.max(axis=1) >= SURE
        self._sides = np.where(is_sure, self._chances.argmax(axis=1), Side.UNSURE).tolist()

    def among(self, rows: Sequence[int], category: str = "") -> tuple[list[Remark], list[Remark]]:
        """Returns the commonest complaints and praise in the reviews at `rows`."""
        found = [
            (row, c, *pair)
            for row in rows
            for c in self._clauses_of[row]
            for pair in self._phrases[c]
        ]
        products = self._products(found, len(rows)) | {category.lower()}
        mentions: defaultdict[tuple[Phrase, int], _Mentions] = defaultdict(_Mentions)
        for row, clause, phrase, wording in found:
            phrase = phrase._replace(thing="") if phrase.thing in products else phrase
            own = mentions[phrase, self._sides[clause]]
            own.reviews.add(row)
            own.clauses.add(clause)
            own.wordings[wording] += 1
        return self._ranked(dict(mentions), Side.NEGATIVE), self._ranked(
            dict(mentions), Side.POSITIVE
        )

    def _products(self, found: list[tuple[int, int, Phrase, str]], reviews: int) -> set[str]:
        """Returns the names of what is reviewed. 苹果很差 says no more than 很差."""
        counts = Counter(phrase.thing for _, _, phrase, _ in found if phrase.thing)
        least = max(_PRODUCT_SHARE * reviews, 20)
        return {
            t
            for t, count in counts.most_common(3)
            if count >= least and t not in lexicon()["things"]
        }

    def _ranked(self, mentions: dict[tuple[Phrase, int], _Mentions], side: Side) -> list[Remark]:
        def reviews(phrase: Phrase, side: int) -> int:
            return len(mentions[phrase, side].reviews) if (phrase, side) in mentions else 0

        phrases = [phrase for phrase, own in mentions if own == side and _can_be(phrase, side)]
        chosen: list[Phrase] = []
        for phrase in sorted(phrases, key=lambda phrase: -reviews(phrase, side)):
            count = reviews(phrase, side)
            if count < _LEAST_REVIEWS or len(chosen) == _SHOWN:
                break
            is_agreed = count >= _AGREEMENT * sum(reviews(phrase, other) for other in Side)
            if is_agreed and not any(_repeats(phrase, earlier) for earlier in chosen):
                chosen.append(phrase)
        return [self._remark(mentions[phrase, side], side) for phrase in chosen]

    def _remark(self, mentions: _Mentions, side: Side) -> Remark:
        wording = mentions.wordings.most_common(1)[0][0]

        def fitness(clause: int) -> float:
            text = self._clauses[clause]
            gap = abs(np.log(len(text) / _QUOTED_LENGTH[text.isascii()]))
            return 2 * self._chances[clause, side] - gap + (wording in text.lower())

        best = sorted(sorted(mentions.clauses), key=fitness, reverse=True)[:_QUOTES]
        return Remark(wording, len(mentions.reviews), [mask(self._clauses[c]) for c in best])


def _can_be(phrase: Phrase, side: Side) -> bool:
    """Rules out bare verdicts, and what is on the other side whatever the model says."""
    is_complaint, is_fault = side == Side.NEGATIVE, phrase.quality in lexicon()["faults"]
    if phrase.quality in (GOOD, BAD, LACKING):
        return bool(phrase.thing) and is_complaint != (phrase.quality == GOOD)
    if is_fault and is_complaint == phrase.is_negated:
        return False
    if phrase.quality in lexicon()["vague"] or phrase.quality == "problem":
        return bool(phrase.thing)
    is_listed = is_fault or phrase.quality in lexicon()["qualities"]
    is_telling = is_fault or phrase.is_negated or len(phrase.quality) > 1
    return bool(phrase.thing) or (
        is_listed and is_telling and (is_fault or is_complaint == phrase.is_negated)
    )


def _repeats(phrase: Phrase, earlier: Phrase) -> bool:
    """Says whether `phrase` adds nothing to one that is ranked above it."""
    if phrase.thing == earlier.thing:
        return bool(phrase.thing) and phrase.quality in (GOOD, BAD)
    return phrase[1:] == earlier[1:] and not (phrase.thing and earlier.thing)
