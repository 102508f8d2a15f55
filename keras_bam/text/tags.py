"""From BIO tags to spans, in plain Python. A property test holds it equal to the graph's."""

from typing import Any

from keras_bam.text.subwords import END, OPENS_WORD, START

OUTSIDE, BEGINS, CONTINUES = range(3)

WIDEST_GAP = 4
"""Pieces that are more characters apart, as where a long text is cut, are not one span."""


def tagged_spans(tokens: list[Any], tags: Any) -> list[tuple[int, int]]:
    """Takes one row's tokens with their spans, and each one's probability of each tag.

    All pieces of a word go with its first.
    """
    spans: list[tuple[int, int]] = []
    before, is_inside = -WIDEST_GAP - 1, False
    for token, own in zip(tokens, tags, strict=True):
        start, end = token[START], token[END]
        if start >= end:
            continue
        is_near = start - before <= WIDEST_GAP
        is_joined, before = is_inside and is_near, end
        if token[OPENS_WORD] or not is_near:
            is_inside = own[OUTSIDE] < 0.5
            is_joined = is_joined and own[CONTINUES] >= own[BEGINS]
        if is_inside:
            spans.append((spans.pop()[0] if is_joined else start, end))
    return spans
