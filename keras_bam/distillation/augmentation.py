"""More texts to ask a teacher about, made from the user's own.

A whole text does not say which of its words decided. The teacher's answers for its parts do,
and a part is quick to answer.
"""

import random
import re
from collections.abc import Sequence

from keras_bam.core.characters import HAN
from keras_bam.core.privacy import mask

_MOST_WORDS = 8
_MOST_FOR_EACH_TEXT = 30
_TRIES = 3
# Two Han characters are about one word.
_WORD = re.compile(rf"[{HAN}]{{1,2}}|[^\s{HAN}]+")


def augment(texts: Sequence[str], count: int, seed: int) -> dict[str, int]:
    """Returns up to `count` runs of a few words, each with the index of its longer text."""
    count = min(count, _MOST_FOR_EACH_TEXT * len(texts))
    if count <= 0:
        return {}
    rng, whole = random.Random(seed), set(map(str.strip, texts))
    # Masked first: half of a phone number would not be recognised as a personal detail.
    masked = list(map(mask, texts))
    words = [[word.span() for word in _WORD.finditer(text)] for text in masked]
    parts: dict[str, int] = {}
    for row in rng.choices(range(len(texts)), list(map(len, words)), k=_TRIES * count):
        length = min(rng.randint(1, _MOST_WORDS), len(words[row]))
        first = rng.randint(0, len(words[row]) - length)
        part = masked[row][words[row][first][0] : words[row][first + length - 1][1]]
        if part not in whole and len(parts) < count:
            parts.setdefault(part, row)
    return parts
