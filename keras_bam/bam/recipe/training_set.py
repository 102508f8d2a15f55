"""Puts the recipe's steps together, from labelled corpora to what `fit` takes."""

import dataclasses
import random
import re
import tomllib
from collections.abc import Collection, Iterable, Sequence
from importlib import resources

import numpy as np

from keras_bam.bam.recipe import balancing, editing
from keras_bam.bam.recipe.corpora import Example
from keras_bam.bam.recipe.duplicates import NearDuplicates, drop_duplicates
from keras_bam.bam.recipe.facts import find_facts
from keras_bam.bam.recipe.grammar import LANGUAGES, generate, grammar_of
from keras_bam.bam.recipe.vocabulary import common_vocabulary
from keras_bam.text.vocabulary import Vocabulary

SETTINGS = tomllib.loads((resources.files(__package__) / "settings.toml").read_text("utf-8"))
NOISY_SOURCES: tuple[str, ...] = tuple(SETTINGS["noisy"])
_SOURCE_WEIGHTS = dict.fromkeys(NOISY_SOURCES, 0.5) | dict.fromkeys(SETTINGS["careful"], 2.0)
RESERVED_WORDS: tuple[str, ...] = tuple(SETTINGS["reserved_words"].split())

_MAX_CHARACTERS = {"en": 400, "zh": 140}
_UNPUNCTUATED_SHARE = 0.2
_CONTRAST = re.compile(r"\b(but|however|though|although)\b|但|不过|可是", re.IGNORECASE)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Recipe:
    """How much of each kind of example the training set has."""

    cap: int = 10_000
    """The most real examples of one class from one source."""

    generated: int = 70_000
    """Sentences from each language's grammar."""

    negated: int = 30_000
    """Real clauses in each language, plain or with a negation put in."""

    joined: int = 20_000
    """Short texts in each language, joined to another, to a fact or to an emoji."""

    facts: int = 25_000
    """Real clauses in each language that state no opinion."""

    neutral_weight: float = 1.5
    """A factor on the weight of the real examples that are neutral as facts, not as lukewarm."""

    made_weight: float = 0.7
    """The weight of a made example or a found fact. A real one weighs about 1."""

    noisy_sources: Collection[str] = NOISY_SOURCES
    """Sources whose texts are not negated or joined."""

    seed: int = 0


@dataclasses.dataclass(frozen=True)
class TrainingSet:
    """Examples, real and made, and the weight of each in the loss."""

    examples: list[Example]
    weights: np.ndarray

    @property
    def texts(self) -> list[str]:
        """The examples' texts."""
        return [example.text for example in self.examples]

    @property
    def labels(self) -> list[str]:
        """The examples' labels."""
        return [example.label for example in self.examples]


def select(examples: Sequence[Example], benchmarks: Iterable[str], recipe: Recipe) -> list[Example]:
    """Returns the real examples to learn from: distinct, capped and shortened.

    Args:
        examples: Every corpus that may be used.
        benchmarks: Texts that the model must not learn from, nor from any text near one.
        recipe: Gives the cap.
    """
    capped = balancing.cap(drop_duplicates(examples), recipe.cap, recipe.seed)
    forbidden = NearDuplicates(benchmarks)
    return [
        example._replace(text=editing.shorten(example.text, _MAX_CHARACTERS[example.language]))
        for example in capped
        if example.text not in forbidden and not _is_lukewarm_contrast(example)
    ]


def _is_lukewarm_contrast(example: Example) -> bool:
    """Three stars for "good, but bad" would teach that a contrast has no winner."""
    is_short = len(example.text) <= _MAX_CHARACTERS[example.language] // 2
    is_lukewarm = example.rated and example.label == "neutral"
    return is_lukewarm and is_short and bool(_CONTRAST.search(example.text))


def build_vocabulary(real: Sequence[Example]) -> Vocabulary:
    """Returns the common words of what `select` gave, and the grammars' words and emoji."""
    own_words = [word for language in LANGUAGES for word in grammar_of(language).words()]
    return common_vocabulary(real, own_words)


def build_training_set(
    real: Sequence[Example], benchmarks: Iterable[str], recipe: Recipe
) -> TrainingSet:
    """Adds the made examples to what `select` gave, and weighs them all.

    Args:
        real: The real examples.
        benchmarks: As for `select`. A made example can equal a short one by chance.
        recipe: Gives the amounts and the weights.
    """
    forbidden = NearDuplicates(benchmarks)
    reserved = re.compile(
        "|".join(rf"\b{word}\b" if word.isascii() else word for word in RESERVED_WORDS), re.I
    )
    made, facts = [], []
    for language in LANGUAGES:
        own = [example for example in real if example.language == language]
        clean = [example for example in own if example.source not in recipe.noisy_sources]
        found = find_facts(own, recipe.facts, recipe.seed)
        negated = editing.negate(clean, recipe.negated, recipe.seed)
        made += generate(language, recipe.generated, recipe.seed) + negated
        made += editing.join(clean + negated + found, recipe.joined, recipe.seed)
        facts += found
    made, facts = (
        [one for one in some if not reserved.search(one.text) and one.text not in forbidden]
        for some in (made, facts)
    )

    weights = [
        balancing.class_weights(real, recipe.neutral_weight)
        * np.array([_SOURCE_WEIGHTS.get(example.source, 1) for example in real], np.float32),
        np.full(len(made) + len(facts), recipe.made_weight, np.float32),
    ]
    generator = random.Random(recipe.seed)
    examples = [_vary_punctuation(example, generator) for example in (*real, *made, *facts)]
    return TrainingSet(examples, np.concatenate(weights))


def _vary_punctuation(example: Example, generator: random.Random) -> Example:
    """Keeps punctuation from telling the source, and with it the likely label."""
    if example.source.endswith(("-facts", "-negated")) and generator.random() < 0.5:
        example = example._replace(text=example.text + grammar_of(example.language).stop.strip())
    if example.language == "zh" and generator.random() < _UNPUNCTUATED_SHARE:
        return example._replace(text=editing.without_punctuation(example.text) or example.text)
    return example
