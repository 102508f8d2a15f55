"""One table over code points, which folds case, width, accents and traditional forms.

Each character folds to one character or to nothing, so a place in the folded
text can always be traced to a place in the user's text.
"""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

import opencc

_HAN_BLOCKS = ((0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0x20000, 0x323AF))
HAN = "".join(f"{chr(first)}-{chr(last)}" for first, last in _HAN_BLOCKS)
"""The Han characters, as the inside of a regular expression's character class."""

# Dropped, so that "don't", "don’t" and "dont" are one word.
_APOSTROPHES = "'`´\u2018\u2019\u02bc"
# Accents, variation selectors, zero-width characters, and halves of broken pairs.
_INVISIBLE = ("Mn", "Me", "Cf", "Cs")
_SKIN_TONES = range(0x1F3FB, 0x1F400)


def fold(text: str) -> str:
    """Returns `text` in the form that the vocabulary is written in.

    >>> fold("Ｃafé 不錯, isn’t it")
    'cafe 不错, isnt it'
    """
    return text.translate(folding_table())


def without_surrogates(text: str) -> str:
    """Puts an unseen character in the place of each half of an emoji that has been cut."""
    return re.sub("[\ud800-\udfff]", "\N{ZERO WIDTH SPACE}", text)


def language_of(texts: Sequence[str]) -> Literal["zh", "en"]:
    """Returns `"zh"` if the texts have more Han characters than words in Latin letters."""
    sample = " ".join(text[:1_000] for text in texts[:: len(texts) // 1_000 + 1])
    han, words = re.findall(f"[{HAN}]", sample), re.findall("[A-Za-z]+", sample)
    return "zh" if len(han) > len(words) else "en"


def is_letter(character: str) -> bool:
    """Says whether `character` is of a script that puts spaces between words."""
    return character.isalpha() and unicodedata.east_asian_width(character) != "W"


@functools.cache
def folding_table() -> dict[int, str]:
    """Maps each code point that folding changes to one character, or to none."""
    simplified = _simplified_forms()
    table = {}
    # Above these four planes lie only tags, selectors and private use.
    for code in range(0x40000):
        character = chr(code)
        folded = _fold_character(character)
        while folded in simplified:
            folded = simplified[folded]
        if folded != character:
            table[code] = folded
    return table


def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cn":
        return character
    if character.isspace() or category == "Cc":
        return " "
    if category in _INVISIBLE or character in _APOSTROPHES or ord(character) in _SKIN_TONES:
        return ""
    parts = unicodedata.normalize("NFKD", character).lower()
    bare = [part for part in parts if unicodedata.category(part) != "Mn"]
    if len(bare) != 1:  # "…" and "ﬁ" stay whole, as they have one place in the text.
        lower = character.lower()
        return lower if len(lower) == 1 else character
    return character if bare[0] == character else _fold_character(bare[0])


def _simplified_forms() -> dict[str, str]:
    han = [chr(code) for first, last in _HAN_BLOCKS for code in range(first, last + 1)]
    # One a line, so that OpenCC's phrase rules do not apply.
    converted = opencc.OpenCC("t2s").convert("\n".join(han)).split("\n")
    forms = {old: new for old, new in zip(han, converted, strict=True) if old != new}
    # Taiwan writes 著 for the particle 着; OpenCC's general table leaves it alone.
    return forms | {"著": "着"}
