"""Decides which texts a model can read, by giving each token a credit.

The tokenizer adds up the credits of a text's tokens. If the text has more letters than that,
the model cannot read most of it, and it gets no label.
"""

import dataclasses
import functools
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from keras_bam.core.characters import fold
from keras_bam.text.longest_match import FIRST_WIDE_CODE, PIECE_MARK, WIDE_SIZE
from keras_bam.text.vocabulary import Vocabulary

_KNOWN, _PARTLY_KNOWN = 2, 0.75
"""The credit for each letter of a known word; and of a word piece, or a word in a foreign script.

So a text is read if about half of it is known words.
"""

_LARGE_VOCABULARY = 8_000
"""A model with fewer words meets many new ones in its own language, so each earns more."""

_LEAST_SHARE, _ENOUGH_TEXTS = 0.02, 300
_TEXTS_SAMPLED, _CHARACTERS_SAMPLED = 20_000, 100
_COMMON_WORDS, _LEAST_COMMON_WORDS = 200, 10


def token_credits(tokens: Sequence[str], scripts: Collection[str]) -> tuple[float, ...]:
    """Returns each token's credit, for a model that was trained on texts in these scripts."""
    of_tokens = [_main_script(token) for token in tokens]
    words = Counter(s for s, t in zip(of_tokens, tokens, strict=True) if PIECE_MARK not in t)

    def credit(token: str, script: str) -> float:
        if script not in scripts:
            factor = 0 if PIECE_MARK in token else _PARTLY_KNOWN
        elif PIECE_MARK in token:
            factor = _PARTLY_KNOWN * max(_LARGE_VOCABULARY / 2 / max(words[script], 1), 1)
        else:
            factor = _KNOWN * max(_LARGE_VOCABULARY / words[script], 1)
        # Quarters add up exactly, so every tokenizer comes to the same sum.
        return round(4 * factor * sum(map(_size, token))) / 4

    return tuple(map(credit, tokens, of_tokens))


def with_credits(vocabulary: Vocabulary, texts: Sequence[str], earlier: Vocabulary) -> Vocabulary:
    """Returns a vocabulary that reads the scripts of `texts`, and all that `earlier` reads."""
    least = dict(zip(earlier.tokens, earlier.credits, strict=True))
    credits = token_credits(vocabulary.tokens, scripts_of_texts(texts))
    pairs = zip(vocabulary.tokens, credits, strict=True)
    return dataclasses.replace(vocabulary, credits=tuple(max(c, least.get(t, 0)) for t, c in pairs))


def scripts_of_texts(texts: Sequence[str]) -> set[str]:
    """Returns the scripts, such as `"LATIN"` and `"CJK"`, that many of the texts are written in."""
    step = len(texts) // _TEXTS_SAMPLED + 1
    counts = Counter(_main_script(fold(text[:_CHARACTERS_SAMPLED])) for text in texts[::step])
    least = min(_LEAST_SHARE * counts.total(), _ENOUGH_TEXTS / step)
    return {script for script, count in counts.items() if count >= least}


def scripts_of_tokens(tokens: Sequence[str]) -> set[str]:
    """Estimates the same for a model of format 1, from its commonest words, which come first."""
    words = [token for token in tokens if len(token) > 1 and PIECE_MARK not in token]
    counts = Counter(map(_main_script, words[:_COMMON_WORDS]))
    least = _LEAST_COMMON_WORDS * counts.total() / _COMMON_WORDS
    scripts = {script for script, count in counts.items() if count >= least}
    return scripts or set(map(_main_script, tokens))


def _main_script(text: str) -> str:
    sizes: dict[str, int] = {}
    for character in filter(str.isalpha, text):
        sizes[_script(character)] = sizes.get(_script(character), 0) + _size(character)
    return max(sizes, key=sizes.__getitem__, default="")


@functools.cache
def _script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0]


@functools.cache
def _size(character: str) -> int:
    if not character.isalpha():
        return 0
    return WIDE_SIZE if ord(character) >= FIRST_WIDE_CODE else 1
