"""Where an aspect's term stands in its text. Python and the exports use the same patterns."""

import re

TERM = "TERM"
_WHOLE_WORD = r"(?s)^(|.*?(?:\b|\W))(TERM)(?:\b|\W|$).*"
_ANYWHERE = r"(?s)^(.*?)(TERM).*"
PATTERNS = [
    pattern.replace(TERM, term)
    for pattern in (_WHOLE_WORD, _ANYWHERE)
    for term in (TERM, f"(?i:{TERM})")
]
"""Tried in order, with the escaped term in the place of `TERM`. Group 1 is the text before the
term. They are valid both in Python and in RE2, which TensorFlow uses."""


def find_term(text: str, term: str) -> tuple[int, int] | None:
    """Returns the start and end of the first occurrence of `term`, or `None`.

    A whole word comes before a part of a word, and the same letter case before another.

    >>> find_term("The steak was good, but the TEA was cold.", "tea")
    (28, 31)
    """
    if not term.strip():
        return None
    # As in RE2, only ASCII letters make words, but letter case is ignored in every script.
    escaped = f"(?u:{re.escape(term.strip())})"
    for pattern in PATTERNS:
        if found := re.match(pattern.replace(TERM, escaped), text, re.ASCII):
            return found.span(2)
    return None
