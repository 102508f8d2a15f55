"""Aspects as spans of their texts. A span is exact even where a word is repeated."""

import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from keras_bam.core.results import Answers, Aspect, Label
from keras_bam.core.terms import find_term

type Span = tuple[int, int]

type Opinions = Mapping[tuple[str, Span], Mapping[Span, Label]]
"""For a text and one of its aspects, the span and the label of each opinion of that aspect."""

NO_ASPECT = (0, 0)
SPAN_NAMES = ("start", "end", "opinion_start", "opinion_end")
"""What is found of an aspect. With no opinion, the last two are 0."""


def find_aspect(text: str, aspect: str | Sequence[int], row: str, kind: str = "aspect") -> Span:
    """Returns the start and end of an aspect, or of an opinion, in characters.

    Args:
        text: The text. If it is blank, it has no label, whatever the aspect.
        aspect: A span; or a term, which is found by `find_term`.
        row: What to call the row in an error.
        kind: What to call the span in an error.
    """
    if not text.strip():
        return NO_ASPECT
    if isinstance(aspect, str):
        if span := find_term(text, aspect):
            return span
        raise ValueError(f"{row}: the {kind} {aspect!r:.60} is not in its text, {text!r:.100}.")
    is_pair = len(aspect) == 2 and all(isinstance(end, numbers.Integral) for end in aspect)
    if is_pair and 0 <= aspect[0] < aspect[1] <= len(text):
        return int(aspect[0]), int(aspect[1])
    raise ValueError(
        f"{row}: the {kind} {aspect!r:.60} is not a (start, end) within its text, "
        f"which has {len(text):,} characters."
    )


def to_aspects(
    texts: Sequence[str], spans: Sequence[Sequence[Sequence[int]]], answers: Answers
) -> list[list[Aspect]]:
    """Takes each text's rows of `SPAN_NAMES`, and the answers for all those rows, end to end."""
    results = iter(answers.each())

    def to_aspect(text: str, start: int, end: int, first: int = 0, last: int = 0) -> Aspect:
        result = next(results)
        answer = result.label, result.score, result.probabilities
        if not last:
            return Aspect(text[start:end], start, end, *answer)
        return Aspect(text[start:end], start, end, *answer, text[first:last], first, last)

    return [[to_aspect(text, *row) for row in own] for text, own in zip(texts, spans, strict=True)]


def label_aspects(
    texts: Sequence[str], spans: Sequence[Sequence[Sequence[int]]], answer: Callable[[Any], Answers]
) -> list[list[Aspect]]:
    """Does the same with what a model's `answer` says. A row may be just an aspect's span."""
    rows = [(text, tuple(row[:2])) for text, own in zip(texts, spans, strict=True) for row in own]
    inputs = {"text": [text for text, _ in rows], "aspect": [span for _, span in rows]}
    return to_aspects(texts, spans, answer(inputs))
