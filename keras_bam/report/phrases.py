"""Finds, in a clause, a thing and what is said of it: 物流 太慢, "the soup was not hot"."""

import dataclasses
import enum
import functools
import itertools
import math
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import NamedTuple

from keras_bam.core.characters import HAN
from keras_bam.text import chinese
from keras_bam.text.content_words import STOP_WORDS
from keras_bam.text.discovery import discover_vocabulary
from keras_bam.text.longest_match import PIECE_MARK
from keras_bam.text.tokenizer import Tokenizer

GOOD, BAD, LACKING = "+", "-", "0"
"""What stands for a verdict's quality, and for a thing's absence."""

_CHARACTERS_SAMPLED = 400_000
_WORDS = 20_000
_MOST_LINKS = 4
_TIMES_GRADED = 3
_NOUN_TAGS = ("n", "nz", "vn", "an")


class _Kind(enum.Enum):
    THING = enum.auto()
    QUALITY = enum.auto()
    NEGATION = enum.auto()
    LINK = enum.auto()
    OTHER = enum.auto()


class Phrase(NamedTuple):
    """A thing, which may be blank, and its quality. Words of one meaning have one name here."""

    thing: str
    is_negated: bool
    quality: str


@dataclasses.dataclass(frozen=True)
class _Token:
    text: str
    kind: _Kind
    name: str = ""
    negates: bool = False


@functools.cache
def lexicon() -> dict[str, dict[str, str]]:
    """Returns each list of `lexicon.toml`, as a map from a word to the first of its group."""
    lists = tomllib.loads(resources.files(__package__).joinpath("lexicon.toml").read_text("utf-8"))
    groups = {name: [group.split("|") for group in text.split()] for name, text in lists.items()}
    return {name: {w: group[0] for group in own for w in group} for name, own in groups.items()}


def find_phrases(clauses: Sequence[str]) -> list[list[tuple[Phrase, str]]]:
    """Returns each clause's phrases, each with its wording.

    The words are found in the clauses themselves, which a model may never have met. Personal
    details do not become words.
    """
    sample = clauses[:: sum(map(len, clauses)) // _CHARACTERS_SAMPLED + 1]
    known = [word for words in lexicon().values() for word in words]
    # A clause that stands once here may be in many reviews, so one is enough for a word.
    vocabulary = discover_vocabulary(sample, _WORDS, known, min_sources=1)
    # Every clause is to be read, in whatever language.
    vocabulary = dataclasses.replace(vocabulary, credits=(math.inf,) * len(vocabulary))
    rows = [ids.tolist() for ids in Tokenizer(vocabulary).encode(clauses)]
    tokens = _classify(vocabulary.tokens, rows)
    return [list(_phrases([tokens[number] for number in row])) for row in rows]


def _classify(words: Sequence[str], rows: list[list[int]]) -> list[_Token]:
    lists, tags = lexicon(), chinese.parts_of_speech(set(words))
    degrees = {number for number, word in enumerate(words) if word in lists["degrees"]}
    uses = Counter(itertools.chain.from_iterable(rows))
    graded = Counter(b for row in rows for a, b in itertools.pairwise(row) if a in degrees)
    qualities = lists["measures"] | lists["merits"] | lists["faults"]
    qualities |= dict.fromkeys(lists["good"], GOOD) | dict.fromkeys(lists["bad"], BAD)
    fused = re.compile(
        f"(?:{'|'.join([*lists['degrees'], '好', '还', '真是'])})?(不|没)?(?:太|够)?(.+?)[了的]?"
    )

    def classify(number: int, word: str) -> _Token:
        if word in qualities:
            return _Token(word, _Kind.QUALITY, qualities[word])
        if word in lists["negations"] or word in lists["lacks"]:
            return _Token(word, _Kind.NEGATION, negates=True)
        if word in lists["degrees"] or word in lists["links"]:
            return _Token(word, _Kind.LINK)
        if word in lists["things"] or word in lists["vague"]:
            return _Token(word, _Kind.THING, lists["things"].get(word, ""))
        is_chinese = bool(re.match(f"[{HAN}]", word))
        # jieba takes 太慢 and 不甜 for single words.
        if is_chinese and (parts := fused.fullmatch(word)) and parts[2] in qualities:
            return _Token(word, _Kind.QUALITY, qualities[parts[2]], bool(parts[1]))
        if word in STOP_WORDS or PIECE_MARK in word or len(word) < 3 - is_chinese:
            return _Token(word, _Kind.OTHER)
        tag = tags.get(word, "")
        if tag == "a" or (tag != "v" and graded[number] >= max(_TIMES_GRADED, uses[number] / 5)):
            return _Token(word, _Kind.QUALITY, word)
        is_thing = tag in _NOUN_TAGS if is_chinese else not word.endswith(("ly", "ed"))
        return _Token(word, _Kind.THING, word) if is_thing else _Token(word, _Kind.OTHER)

    return [classify(number, word) for number, word in enumerate(words)]


def _phrases(tokens: list[_Token]) -> Iterator[tuple[Phrase, str]]:
    for place, token in enumerate(tokens):
        following = tokens[place + 1 : place + 3]
        if token.kind is _Kind.QUALITY and not _is_fragment(tokens, place):
            start = place
            while start > max(place - _MOST_LINKS, 0) and tokens[start - 1].kind in (
                _Kind.LINK,
                _Kind.NEGATION,
            ):
                start -= 1
            said = [t for t in tokens[start:place] if t.negates] + [token]
            is_negated = sum(t.negates for t in said) % 2 == 1
            thing = _described(token, following)
            if not thing and start and tokens[start - 1].kind is _Kind.THING:
                thing = tokens[start - 1]
            yield _phrase(thing, is_negated, token.name), _wording(thing, said)
        elif token.text in lexicon()["lacks"] and _is_bare_thing(following):
            yield Phrase(following[0].name, False, LACKING), _wording(None, [token, following[0]])


def _is_fragment(tokens: list[_Token], place: int) -> bool:
    """Says whether a quality of one character is part of something else: 插卡, 小问题."""
    before, after = tokens[place - 1 : place], tokens[place + 1 : place + 2]
    is_bound = any(token.kind is _Kind.OTHER and token.text.isalnum() for token in before + after)
    return len(tokens[place].text) == 1 and (is_bound or any(t.kind is _Kind.THING for t in after))


def _is_bare_thing(tokens: list[_Token]) -> bool:
    kinds = [token.kind for token in tokens]
    return kinds[:1] == [_Kind.THING] and bool(tokens[0].name) and _Kind.QUALITY not in kinds


def _described(quality: _Token, following: list[_Token]) -> _Token | None:
    """Returns the thing after a quality, as in "slow delivery" and 很差的质量."""
    if not quality.text.isascii():
        following = following[1:] if following and following[0].text == "的" else []
    things = list(itertools.takewhile(lambda token: token.kind is _Kind.THING, following))
    return things[-1] if things else None


def _phrase(thing: _Token | None, is_negated: bool, quality: str) -> Phrase:
    if is_negated and quality in (GOOD, BAD):
        is_negated, quality = False, BAD if quality == GOOD else GOOD
    return Phrase(thing.name if thing else "", is_negated, quality)


def _wording(thing: _Token | None, said: list[_Token]) -> str:
    words = [token.text for token in said]
    things = [thing.text] if thing and thing.name else []
    if not words[-1].isascii():
        return "".join(things + words)
    return " ".join(
        words + things if len(words) == 1 or not things else [*things, "not", words[-1]]
    )
