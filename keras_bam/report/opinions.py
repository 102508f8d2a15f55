"""What people complain about and praise.

Whole reviews are too mixed to say: a happy one often holds a complaint. So each clause is scored
by itself, and the phrases of the negative and the positive ones are counted by review.
"""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from keras_bam.core.characters import HAN
from keras_bam.core.privacy import mask
from keras_bam.report.phrases import BAD, GOOD, LACKING, Phrase, find_phrases, lexicon
from keras_bam.report.polarity import Polarity, polarity_of

_BREAK = re.compile(
    # ASCII marks end a clause only where they cannot be inside an address or a number.
    rf"[，。！？；…～\n\r、]+|[,.!?;~]+(?![!-~])|(?<=[{HAN}])(?:[,.!?;~]+| +(?=[{HAN}]{{3}}))"
    r"|但是|不过|可是|只是|而且|(?i: (?:but|although|though|however) )"
)
_LONGEST_CLAUSE = 200
SHOWN = 10
QUOTES = 2
_QUOTED_LENGTH = {True: 45, False: 16}  # By whether it is ASCII.
_LEAST_REVIEWS = 2
_AGREEMENT = 0.6
_PRODUCT_SHARE = 0.08
_WORTH_OF_A_THING = 12


@dataclasses.dataclass(frozen=True)
class Opinion:
    """One complaint, or one point of praise.

    Attributes:
        wording: How it is most often put.
        reviews: How many reviews make it.
        quotes: Clauses that make it, with personal details masked.
        mentions: For an aspect, how many reviews speak of it at all.
    """

    wording: str
    reviews: int
    quotes: list[str]
    mentions: int | None = None


@dataclasses.dataclass
class _Mentions:
    reviews: set[int] = dataclasses.field(default_factory=set)
    clauses: set[int] = dataclasses.field(default_factory=set)
    wordings: Counter[tuple[str, bool]] = dataclasses.field(default_factory=Counter)


class ClauseOpinions:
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
        self._probabilities = np.zeros((len(numbers), 3))
        self._probabilities[wanted] = score([self._clauses[number] for number in wanted])
        self._polarities = polarity_of(self._probabilities).tolist()

    def among(self, rows: Sequence[int], category: str = "") -> tuple[list[Opinion], list[Opinion]]:
        """Returns the commonest complaints and praise in the reviews at `rows`."""
        found = [
            (row, clause, *pair)
            for row in rows
            for clause in self._clauses_of[row]
            for pair in self._phrases[clause]
        ]
        counts = Counter(phrase for _, _, phrase, _ in found)
        merged = _merge(counts, _products(counts, len(rows)) | {category.lower()})
        mentions: defaultdict[tuple[Phrase, int], _Mentions] = defaultdict(_Mentions)
        for row, clause, phrase, wording in found:
            own = mentions[merged[phrase], self._polarities[clause]]
            own.reviews.add(row)
            own.clauses.add(clause)
            own.wordings[wording, bool(phrase.thing)] += 1
        return self._ranked(mentions, Polarity.NEGATIVE), self._ranked(mentions, Polarity.POSITIVE)

    def _ranked(
        self, mentions: dict[tuple[Phrase, int], _Mentions], polarity: Polarity
    ) -> list[Opinion]:
        def reviews(phrase: Phrase, polarity: int) -> int:
            return len(mentions[phrase, polarity].reviews) if (phrase, polarity) in mentions else 0

        phrases = [
            phrase for phrase, own in mentions if own == polarity and _can_be(phrase, polarity)
        ]
        chosen: list[Phrase] = []
        for phrase in sorted(phrases, key=lambda phrase: -reviews(phrase, polarity)):
            count = reviews(phrase, polarity)
            if count < _LEAST_REVIEWS or len(chosen) == SHOWN:
                break
            is_agreed = count >= _AGREEMENT * sum(reviews(phrase, other) for other in Polarity)
            if is_agreed and not any(_repeats(phrase, earlier) for earlier in chosen):
                chosen.append(phrase)
        return [self._opinion(mentions[phrase, polarity], polarity) for phrase in chosen]

    def _opinion(self, mentions: _Mentions, polarity: Polarity) -> Opinion:
        # A wording that names the thing is worth several that do not.
        wordings = mentions.wordings
        wording, _ = max(wordings, key=lambda key: wordings[key] * (1 + _WORTH_OF_A_THING * key[1]))

        def fitness(clause: int) -> float:
            text = self._clauses[clause]
            gap = abs(np.log(len(text) / _QUOTED_LENGTH[text.isascii()]))
            return 2 * self._probabilities[clause, polarity] - gap + (wording in text.lower())

        best = sorted(sorted(mentions.clauses), key=fitness, reverse=True)[:QUOTES]
        return Opinion(wording, len(mentions.reviews), [mask(self._clauses[c]) for c in best])


def _products(counts: Counter[Phrase], reviews: int) -> set[str]:
    """Returns the names of what is reviewed. 苹果很差 says no more than 很差."""
    things: Counter[str] = Counter()
    for phrase, count in counts.items():
        things[phrase.thing] += count
    common = (
        thing for thing, count in things.items() if count >= max(_PRODUCT_SHARE * reviews, 20)
    )
    return set(common) - lexicon()["things"].keys()


def _merge(counts: Counter[Phrase], products: set[str]) -> dict[Phrase, Phrase]:
    """Says what each phrase counts as. A bare 太慢 goes with what is mostly called slow."""
    things: defaultdict[Phrase, Counter[str]] = defaultdict(Counter)
    for phrase, count in counts.items():
        if phrase.thing and phrase.quality not in (GOOD, BAD):
            things[phrase._replace(thing="")]["" if phrase.thing in products else phrase.thing] += (
                count
            )
    merged = {}
    for phrase in counts:
        merged[phrase] = bare = phrase._replace(thing="")
        if phrase.thing and phrase.thing not in products:
            merged[phrase] = phrase
        elif not phrase.thing and phrase.quality not in lexicon()["measures"]:
            for thing, count in things[bare].most_common(1):
                if count >= max(things[bare].total() / 2, counts[bare] / _WORTH_OF_A_THING):
                    merged[phrase] = bare._replace(thing=thing)
    return merged


def _can_be(phrase: Phrase, polarity: Polarity) -> bool:
    """Rules out bare verdicts, and what is on the other polarity whatever the model says."""
    is_bad = phrase.quality in (BAD, LACKING) or phrase.quality in lexicon()["faults"]
    is_good = phrase.quality == GOOD or phrase.quality in lexicon()["merits"]
    if (is_bad or is_good) and (polarity == Polarity.NEGATIVE) != (is_bad != phrase.is_negated):
        return False
    is_telling = (is_bad or is_good) and phrase.quality not in (GOOD, BAD, "问题", "problem")
    return is_telling or bool(phrase.thing)


def _repeats(phrase: Phrase, earlier: Phrase) -> bool:
    """Says whether `phrase` adds nothing to one that is ranked above it."""
    if phrase.thing == earlier.thing:
        return bool(phrase.thing) and phrase.quality in (GOOD, BAD)
    return phrase[1:] == earlier[1:] and not (phrase.thing and earlier.thing)
