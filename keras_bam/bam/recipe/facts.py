"""Finds real clauses that state no opinion, since few corpora label any as neutral."""

import math
import random
import re
from collections import Counter
from collections.abc import Sequence

from keras_bam.bam.recipe.corpora import Example
from keras_bam.bam.recipe.editing import plain_clauses
from keras_bam.bam.recipe.grammar import grammar_of
from keras_bam.text import chinese

_TEXTS_READ = 120_000
_MIN_WORDS = 4
_MIN_COUNT = 10
_MAX_LOG_RATIO = 0.7
_SMOOTHING = 1
_DEGREE = re.compile(
    r"(?i)\b(?:very|so|too|really|quite|more|most|less|only|should|wish)\b"
    "|[很太挺真好更最啊]|非常|特别|比较|有点"
)


def find_facts(examples: Sequence[Example], count: int, seed: int = 0) -> list[Example]:
    """Returns up to `count` clauses in which no word leans to either polarity, labelled neutral.

    The labels are a rule's, and some are wrong. They teach that a text is neutral
    whatever its topic, unless something in it says otherwise.

    Args:
        examples: Real examples in one language.
        count: The most to return.
        seed: Seeds the choices.
    """
    generator = random.Random(seed)
    sample = generator.sample(examples, min(len(examples), _TEXTS_READ))
    if not sample:
        return []
    language = sample[0].language
    impartial = _impartial_words(sample) - grammar_of(language).sentiment_words()
    facts: dict[str, None] = {}
    for clause in (clause for example in sample for clause in plain_clauses(example)):
        words = [] if _DEGREE.search(clause) else _words(clause, language)
        if len(words) >= _MIN_WORDS and impartial.issuperset(words):
            facts[clause] = None
    chosen = generator.sample([*facts], min(count, len(facts)))
    return [Example(clause, "neutral", f"{language}-facts") for clause in chosen]


def _impartial_words(examples: Sequence[Example]) -> set[str]:
    counts: dict[str, Counter[str]] = {"negative": Counter(), "positive": Counter()}
    for example in examples:
        if example.label in counts:
            counts[example.label].update(set(_words(example.text, example.language)))
    negative, positive = counts.values()
    if not (negative and positive):
        return set()
    scale = negative.total() / positive.total()
    return {
        word
        for word, count in (negative + positive).items()
        if count >= _MIN_COUNT
        and abs(math.log((scale * positive[word] + _SMOOTHING) / (negative[word] + _SMOOTHING)))
        < _MAX_LOG_RATIO
    }


def _words(text: str, language: str) -> list[str]:
    if language == "zh":
        return [word for word in chinese.segment(text) if word.isalpha()]
    return re.findall("[a-z]+", text.lower().replace("'", ""))
