"""RoBERTa's byte-level byte-pair encoding (BPE) in plain Python."""

import itertools
import math
import re
import unicodedata
from typing import Any

from keras_bam.text.subwords import Piece, SubwordTokenizer

_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]
BYTE_TOKENS = [chr(b if b in _PRINTABLE else 256 + _OTHERS.index(b)) for b in range(256)]
"""The token of each byte."""

# GPT-2's pattern for words needs a look-ahead, which TensorFlow's RE2 lacks. These patterns
# give the same words, from a string that has the `character_class` of each character.
LAST_SPACES = ((" ([^ W])", r"_\1"), ("W([^ W_])", r"N\1"))
"""Replacements that mark the last space before a word."""

WORD = "'(?:[stmd]|re|ve|ll)|_?(?:[a-z]{1,100}|0{1,100}|[.']{1,100})|[ W]{1,100}|N"
"""A run of over 100 characters is cut, as the time for its merges grows with their square."""


def character_class(character: str) -> str:
    """Returns `a` for a letter, `0` for a digit, `W` for a space and `.` for anything else.

    The characters of English contractions, and the plain space, stand for themselves.
    """
    if character in " 'stmdrevl":
        return character
    if character.isspace() and character not in "\x1c\x1d\x1e\x1f":
        return "W"
    return {"L": "a", "N": "0"}.get(unicodedata.category(character)[0], ".")


class Tokenizer(SubwordTokenizer):
    """Starts from each word's bytes, and merges neighbours in the order that was learnt."""

    def __init__(self, tables: dict[str, Any]) -> None:
        super().__init__(tables)
        self.ranks = {pair: rank for rank, pair in enumerate(tables["merges"])}

    def pieces(self, text: str) -> list[Piece]:
        """Cuts a text into words, and each word into pieces."""
        classes = "".join(map(character_class, text))
        for pattern, replacement in LAST_SPACES:
            classes = re.sub(pattern, replacement, classes)
        pieces = []
        for word in re.finditer(WORD, classes):
            parts = [
                (BYTE_TOKENS[byte], place + (classes[place] in " _WN"), place + 1)
                for place in range(*word.span())
                for byte in text[place].encode(errors="replace")
            ]
            pieces += [
                (self.ids[token], start if classes[end - 1] not in " _WN" else end, end)
                for token, start, end in self.merge(parts)
            ]
        return pieces

    def merge(self, parts: list[tuple[str, int, int]]) -> list[tuple[str, int, int]]:
        """Joins the pair with the lowest rank, until no pair has one."""
        while len(parts) > 1:
            pairs = itertools.pairwise(token for token, _, _ in parts)
            rank, i = min((self.ranks.get(" ".join(p), math.inf), i) for i, p in enumerate(pairs))
            if rank == math.inf:
                break
            (left, start, _), (right, _, end) = parts[i : i + 2]
            parts[i : i + 2] = [(left + right, start, end)]
        return parts
