"""Generates examples of negation, contrast, plain facts and emoji from model-written grammars."""

import functools
import random
import re
import tomllib
import unicodedata
from importlib import resources

from keras_bam.bam.recipe.corpora import Example

LANGUAGES = ("en", "zh")
_SLOT = re.compile(r"\{(\w+)\}")
_LABEL_SHARES = {"negative": 0.42, "neutral": 0.16, "positive": 0.42}


class Grammar:
    """One language's word lists and templates. `en.toml` explains their form.

    Attributes:
        language: `"en"` or `"zh"`.
        lists: The items of each list. An item may name other lists, in braces.
        space: What stands between words.
        comma: What stands between clauses.
        stop: What stands between sentences.
    """

    def __init__(self, language: str) -> None:
        path = resources.files(__package__) / f"{language}.toml"
        file = tomllib.loads(path.read_text("utf-8"))
        self.language = language
        self.space: str = file["space"]
        self.comma: str = file["comma"]
        self.stop: str = file["stop"]
        lists: dict[str, str] = file["lists"]
        for name, items in file["mirrored"].items():
            for own, other in ("positive", "negative"), ("negative", "positive"):
                lists[f"{own}_{name}"] = items.replace("{+", f"{{{own}_").replace(
                    "{-", f"{{{other}_"
                )
        self.lists = {name: items.replace("\n", "").split("|") for name, items in lists.items()}

    def draw(self, name: str, generator: random.Random) -> str:
        """Returns a random item of a list, with each of its slots filled in the same way."""
        item = generator.choice(self.lists[name])
        return _SLOT.sub(lambda slot: self.draw(slot[1], generator), item)

    def sentiment_words(self) -> set[str]:
        """Returns the items of the lists of positive and negative words."""
        kinds = ("adjective", "feeling", "verb", "action", "act", "noun")
        names = [f"{polarity}_{kind}" for polarity in ("positive", "negative") for kind in kinds]
        return {item for name in names for item in self.lists.get(name, ())}

    def words(self) -> list[str]:
        """Returns the emoji and the English words, which the vocabulary must have."""
        text = _SLOT.sub(" ", " ".join(item for items in self.lists.values() for item in items))
        emoji = [character for character in text if unicodedata.category(character) == "So"]
        return sorted({*emoji, *re.findall("[a-z]+", text.lower().replace("'", ""))})


@functools.cache
def grammar_of(language: str) -> Grammar:
    """Returns the grammar of one of `LANGUAGES`."""
    return Grammar(language)


def generate(language: str, count: int, seed: int = 0) -> list[Example]:
    """Returns `count` random sentences, as the source `en-generated` or `zh-generated`."""
    grammar, generator = grammar_of(language), random.Random(seed)
    labels = generator.choices([*_LABEL_SHARES], [*_LABEL_SHARES.values()], k=count)
    # Every class ends in the same ways, so that an ending is no clue.
    endings = ["", "", grammar.stop.strip(), grammar.stop.strip(), "!"]
    source = f"{language}-generated"
    return [
        Example(grammar.draw(label, generator) + generator.choice(endings), label, source)
        for label in labels
    ]
