"""How BDPT lays a row out, in plain Python. A property test holds it equal to the graph's."""

import abc
import json
import re
from typing import Any

from keras_bam.core.terms import find_term

HAN = (
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\U00020000-\U0002a6df\U0002a700-\U0002ceaf\U0002f800-\U0002fa1f"
)
WORD_CHARACTER = re.compile(rf"[^\W_{HAN}]")
"""The characters that run together into words: digits, and all letters but Chinese ones."""

ID, SEGMENT, IS_ASPECT, BLOCK, DISTANCE = range(5)
CHANNELS = 5
"""How many integers the network reads of a token."""

START, END, OPENS_WORD = range(CHANNELS, CHANNELS + 3)
"""The channels that `with_spans` adds. A token that is not from the text has zeros in them."""

Piece = tuple[int, int, int]
"""An id, and its start and end in the text. A piece of only spaces starts where it ends."""


class SubwordTokenizer(abc.ABC):
    """Gives each token as `[id, segment + 1, is aspect, block, tree distance]`."""

    padding: Any = (0, 0, 0, 0, 0)

    def __init__(self, tables: dict[str, Any]) -> None:
        self.tables = tables
        self.ids = {token: number for number, token in enumerate(tables["tokens"])}
        self.first, self.separator, self.unknown = (
            self.ids[tables["special"][name]] for name in ("first", "separator", "unknown")
        )

    @abc.abstractmethod
    def pieces(self, text: str) -> list[Piece]:
        """Cuts a text into the encoder's pieces."""

    def read(self, line: str) -> dict[str, Any]:
        """Returns the inputs on a line: the bare text, or a JSON object if there are several."""
        names = self.tables["inputs"]
        if names == ["text"]:
            return {"text": line}
        row = json.loads(line) if line.startswith("{") else {}
        if span := find_term(row.get("text", ""), row.get("aspect") or ""):
            row["start"], row["end"] = span
        if not row.keys() >= set(names):
            hint = " Its syntax comes from a parser." if "syntax" in names else ""
            raise ValueError(f"This model reads a JSON object with {names}.{hint}")
        return {name: row[name] for name in names}

    def words(self, text: str, pieces: list[Piece]) -> tuple[list[bool], bool]:
        """Says of each piece whether it opens a word, and of the text whether it can be read.

        It can if any piece is known, and at least half of its words. A letter that has to be
        spelt in bytes is not known.
        """
        opens_word = [False] * len(pieces)
        visible = [index for index, (_, start, end) in enumerate(pieces) if start < end]
        starts = [pieces[index][1] for index in visible] + [len(text)]
        known = words = unknown_words = 0
        before = -1
        for index, following in zip(visible, starts[1:], strict=True):
            number, start, end = pieces[index]
            is_letter, is_shared = text[start].isalpha(), start < before or following < end
            is_spelt = is_letter and is_shared and self.tables["kind"] == "byte_pairs"
            is_unknown = number == self.unknown or is_spelt
            is_inside_word = all(map(WORD_CHARACTER.match, text[start - 1 : start + 1]))
            opens_word[index] = start > before or (start == before and not is_inside_word)
            known += not is_unknown
            words += is_letter and opens_word[index]
            unknown_words += is_letter and opens_word[index] and is_unknown
            before = end
        return opens_word, known > 0 and 2 * unknown_words <= words

    @staticmethod
    def shorten(tokens: list[Any], room: int, centre: int = 0) -> list[Any]:
        """Keeps the last quarter of `room`, and the rest around `centre`."""
        if len(tokens) <= room:
            return tokens
        tail = room // 4
        first = min(max(centre - (room - tail) // 2, 0), len(tokens) - room)
        return tokens[first : first + room - tail] + tokens[len(tokens) - tail :]

    def __call__(self, *inputs: Any, **named: Any) -> list[Any]:
        """Returns what the network reads of each token. It takes what `with_spans` takes."""
        return [token[:CHANNELS] for token in self.with_spans(*inputs, **named)]

    def with_spans(
        self, text: str, start: int = 0, end: int = 0, parent: str = "", syntax: str = ""
    ) -> list[Any]:
        """Returns the first token, the text and a separator; then the second segment, if any."""
        pieces = self.pieces(text)
        opens_word, can_read = self.words(text, pieces)
        if not can_read:
            return []
        tokens = [
            [number, 1, 0, 0, 0, first, last, int(opens)]
            for (number, first, last), opens in zip(pieces, opens_word, strict=True)
        ]
        limit = self.tables["max_length"]
        other = text[start:end] if self.tables["repeats_aspect"] else parent
        second = self.shorten([piece[0] for piece in self.pieces(other)], limit // 2 - 2)
        if second:
            second = [self.separator] * (self.tables["separators"] - 1) + second + [self.separator]
        centre = sum(last <= start for _, _, last in pieces)
        tokens = self.shorten(tokens, limit - 2 - len(second), centre)
        rest = [0] * (OPENS_WORD - SEGMENT)
        after = [[self.separator, 1, *rest], *([number, 2, *rest] for number in second)]
        return self.mark([[self.first, 1, *rest], *tokens, *after], start, end, syntax)

    @staticmethod
    def mark(tokens: list[Any], start: int, end: int, syntax: str) -> list[Any]:
        """Returns tokens that have their spans, with an aspect and its syntax marked in them."""
        marked = []
        for token in tokens:
            first, last = token[START], token[END]
            distance, block = divmod(ord(syntax[first:last][:1] or "0") - ord("0"), 5)
            is_aspect = int(first < end and last > start)
            marked.append([*token[:IS_ASPECT], is_aspect, block, distance, *token[CHANNELS:]])
        return marked
