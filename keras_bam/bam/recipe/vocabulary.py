"""The ready-made model's vocabulary, which has no word that is rare across the sources."""

import dataclasses
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from keras_bam.bam.recipe.corpora import Example
from keras_bam.core.characters import HAN
from keras_bam.core.privacy import redact
from keras_bam.text import chinese
from keras_bam.text.credits import token_credits
from keras_bam.text.discovery import discover_vocabulary
from keras_bam.text.longest_match import SPLIT_CONTRACTION
from keras_bam.text.vocabulary import Vocabulary

_TEXTS_PER_SOURCE = 12_000
_LATIN_WORD = re.compile("(?<![a-z])[a-z]{2,24}(?![a-z])")
_HAN_RUN = re.compile(f"[{HAN}]{{2,}}")


def common_vocabulary(
    examples: Sequence[Example],
    own_words: Iterable[str] = (),
    *,
    max_tokens: int = 27_000,
    pieces: int = 3_000,
    min_sources: int = 3,
    min_texts: int = 10,
) -> Vocabulary:
    """Returns the words and characters that many texts of several sources have.

    A name or a private detail that one corpus repeats is therefore left out.

    Args:
        examples: Real examples. Up to 12,000 of each source are read, evenly spaced.
        own_words: Words and emoji to keep in any case.
        max_tokens: How many words and characters to keep, the most widely used first.
        pieces: How many beginnings and endings of the kept words to add.
        min_sources: The fewest sources that must have a word or a character.
        min_texts: The fewest texts that must have it.
    """
    by_source = defaultdict(list)
    for example in examples:
        by_source[example.source].append(example.text)
    counts = defaultdict(list)
    for texts in by_source.values():
        sample = texts[:: math.ceil(len(texts) / _TEXTS_PER_SOURCE)]
        for token, count in Counter(token for text in sample for token in _tokens(text)).items():
            counts[token].append(count)

    # Square roots rank a word of many sources above one that is frequent in a few.
    spread = {
        token: sum(map(math.sqrt, found))
        for token, found in counts.items()
        if len(found) >= min_sources and sum(found) >= min_texts
    }
    kept = sorted(spread, key=lambda token: (-spread[token], token))[:max_tokens]
    latin = " ".join(filter(_LATIN_WORD.fullmatch, kept))
    # Discovery makes one piece for every four words that it is allowed.
    vocabulary = discover_vocabulary([latin], 4 * pieces, [*kept, *own_words], min_sources=1)
    credits = token_credits(vocabulary.tokens, scripts=("LATIN", "CJK"))
    return dataclasses.replace(vocabulary, credits=credits)


def _tokens(text: str) -> set[str]:
    folded = redact(re.sub(SPLIT_CONTRACTION, r"\1", text))
    han_words = (word for run in _HAN_RUN.findall(folded) for word in chinese.segment(run))
    return {*folded, *_LATIN_WORD.findall(folded), *han_words} - {" "}
