"""Aspects as spans of their texts. A span is exact even where a word is repeated."""

import itertools
import numbers
from collections.abc import Callable, Sequence
from typing import Any

from keras_bam.core.results import Answers, Aspect
from keras_bam.core.terms import find_term

type Span = tuple[int, int]

NO_ASPECT = (0, 0)


def find_aspect(text: str, aspect: str | Sequence[int], row: str) -> Span:
    """Returns the start and end of an aspect, in characters.

    Args:
        text: The text. If it is blank, it has no label, whatever the aspect.
        aspect: A span; or a term, which is found by `find_term`.
        row: What to call the row in an error.
    """
    if not text.strip():
        return NO_ASPECT
    if isinstance(aspect, str):
        if span := find_term(text, aspect):
            return span
        raise ValueError(f"{row}: the aspect {aspect!r:.60} is not in its text, {text!r:.100}.")
    is_pair = len(aspect) == 2 and all(isinstance(end, numbers.Integral) for end in aspect)
    if is_pair and 0 <= aspect[0] < aspect[1] <= len(text):
        return int(aspect[0]), int(aspect[1])
    raise ValueError(
        f"{row}: the aspect {aspect!r:.60} is not a (start, end) within its text, "
        f"which has {len(text):,} characters."
    )


def label_aspects(
    texts: Sequence[str], spans: Sequence[Sequence[Span]], answer: Callable[[Any], Answers]
) -> list[list[Aspect]]:
    """Returns the aspects at each text's `spans`, with what a model's `answer` says of them."""
    rows = [(text, span) for text, own in zip(texts, spans, strict=True) for span in own]
    results = answer({"text": [text for text, _ in rows], "aspect": [span for _, span in rows]})
    aspects = (
        Aspect(text[start:end], start, end, result.label, result.score, result.probabilities)
        for (text, (start, end)), result in zip(rows, results.each(), strict=True)
    )
    return [list(itertools.islice(aspects, len(own))) for own in spans]
