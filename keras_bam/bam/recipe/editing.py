"""Makes examples by editing and joining real ones, in ways that leave the label certain."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from keras_bam.bam.recipe.corpora import Example
from keras_bam.bam.recipe.grammar import grammar_of
from keras_bam.core.characters import HAN
from keras_bam.text import chinese

_OPPOSITE = {"negative": "positive", "positive": "negative"}
_SHORT = {"en": 70, "zh": 22}
_CLAUSE_END = re.compile(r"[.,;:!?，。；：！？、~～…\n]+")
# With one of these, a clause cannot safely be negated or be put before "but".
_TURN = re.compile(
    r"(?i)n['’]t\b|\b(?:(?:ca|do|does|did|is|was|wo|would|could)nt|cannot|not?|never|nothing)\b"
    r"|\b(?:without|but|though|although|if|however|yet|than)\b"
    "|[不没无别但却虽]|可是|就是|如果"
)
_GRADED = {
    "en": re.compile(
        r"(?i)(?P<head>.*\b(?:is|was|are|were) )(?:(?:very|so|really|quite|pretty|extremely|too) )?"
        r"(?P<word>[a-z]+)(?P<tail>(?: (?:to|for|in|on|at|with|when) .*)?)"
    ),
    "zh": re.compile(
        rf"(?P<head>.*?)(?:真的|也|都|还)?(?:很|非常|特别|挺|太|比较|十分|有点)"
        rf"(?P<word>[{HAN}]{{1,3}}?)(?P<tail>)[的了啊]?"
    ),
}
_NEGATIONS = {
    "en": "not |not |not |not very |not at all |never |not that |hardly |not really |not too ",
    "zh": "不|不|不|不太|一点也不|一点都不|并不|不是很|不怎么|也不|不算|从不|不会",
}
_MIN_CLAUSES, _MIN_AGREEMENT = 4, 0.85


def negate(examples: Sequence[Example], count: int, seed: int = 0) -> list[Example]:
    """Returns real clauses like "the soup was very salty", half of them with the word denied.

    A word is used only if the texts that grade it agree on its polarity. Each word is drawn
    about as often as another, and plain as often as denied, so that only the negation tells
    the label.

    Args:
        examples: Real examples in one language.
        count: How many to make, if any clause is fit for it.
        seed: Seeds the choices.
    """
    generator = random.Random(seed)
    words = _graded_words(examples)
    made = []
    for label, by_word in words.items():
        weights = [len(clauses) ** 0.3 for clauses in by_word]
        language = examples[0].language
        negations = _NEGATIONS[language].split("|")
        for clauses in generator.choices(by_word, weights, k=count // 2):
            clause, source = generator.choice(clauses), f"{language}-negated"
            if generator.random() < 0.4:
                made.append(Example(clause[0], label, source))
            else:
                text = clause["head"] + generator.choice(negations) + clause["word"]
                made.append(Example(text + clause["tail"], _OPPOSITE[label], source))
    return made


def _graded_words(examples: Sequence[Example]) -> dict[str, list[list[re.Match[str]]]]:
    """Returns, for each polarity, the clauses of each word that has it."""
    clauses: defaultdict[str, defaultdict[str, list[re.Match[str]]]]
    clauses = defaultdict(lambda: defaultdict(list))
    for example in examples:
        if example.label in _OPPOSITE:
            for clause in plain_clauses(example):
                if match := _GRADED[example.language].fullmatch(clause):
                    clauses[match["word"].lower()][example.label].append(match)

    totals: Counter[str] = Counter()
    for found in clauses.values():
        totals.update({label: len(matches) for label, matches in found.items()})
    words = defaultdict(list)
    for word, found in clauses.items():
        shares = {label: len(matches) / totals[label] for label, matches in found.items()}
        label = max(shares, key=shares.__getitem__)
        agreed = shares[label] >= _MIN_AGREEMENT * sum(shares.values())
        if agreed and len(found[label]) >= _MIN_CLAUSES and _is_one_word(word):
            words[label].append(found[label])
    return words


def _is_one_word(word: str) -> bool:
    return word.isascii() or len([*chinese.segment(word)]) == 1


def plain_clauses(example: Example) -> Iterable[str]:
    """Yields the short clauses of a text that have no negation, contrast or condition."""
    for clause in map(str.strip, _CLAUSE_END.split(example.text)):
        if 0 < len(clause) <= _SHORT[example.language] and not _TURN.search(clause):
            yield clause


def join(examples: Sequence[Example], count: int, seed: int = 0) -> list[Example]:
    """Returns short texts joined by "but", with a fact, or with an emoji.

    The text after "but" decides the label. A fact changes nothing, and two facts stay neutral.

    Args:
        examples: Examples in one language. Only the short ones are used.
        count: How many to make, if every class has a short text.
        seed: Seeds the choices.
    """
    short = defaultdict(list)
    for example in examples:
        lukewarm = example.label == "neutral" and example.rated
        if len(example.text) <= _SHORT[example.language] and not lukewarm:
            short[example.label].append(example.text.rstrip(".!。！ "))
    if len(short) < 3:
        return []
    generator, grammar = random.Random(seed), grammar_of(examples[0].language)
    made = []
    for label in generator.choices(["negative", "neutral", "positive"], [2, 1, 2], k=count):
        text, fact = generator.choice(short[label]), generator.choice(short["neutral"])
        link = generator.choice([grammar.comma, grammar.stop])
        forms = [fact + link + text, text + link + fact]
        if label in _OPPOSITE:
            contrast = generator.choice(short[_OPPOSITE[label]]) + grammar.draw("but", generator)
            emoji = grammar.space + grammar.draw(f"{label}_emoji", generator)
            forms += [contrast + text] * 3 + [generator.choice([text, fact]) + emoji]
        made.append(Example(generator.choice(forms), label, f"{grammar.language}-joined"))
    return made


def without_punctuation(text: str) -> str:
    """Returns a Chinese text as the sources without punctuation have theirs.

    >>> without_punctuation("很好，下次再来！")
    '很好下次再来'
    """
    return _CLAUSE_END.sub("", text)


def shorten(text: str, limit: int) -> str:
    """Cuts the middle out of a long text, as a review gives its verdict first or last.

    >>> shorten("one two three four five six seven eight", 24)
    'one two three eight'
    """
    if len(text) <= limit:
        return text
    tail = limit // 4
    # Half a word would be read as some other word.
    start = re.sub(r"[A-Za-z']*$", "", text[: limit - tail])
    end = re.sub(r"^[A-Za-z']*", "", text[len(text) - tail - 1 :])
    return f"{start.rstrip()} {end.lstrip()}"
