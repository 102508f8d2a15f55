"""BDPT's tokenizer in plain Python. A property test holds it equal to the graph's."""

import json
import re
import unicodedata
from typing import Any

from keras_bam.core.terms import find_term


class Tokenizer:
    """BERT's WordPiece. Each token is `[id, segment + 1, is aspect, block, tree distance]`."""

    padding: Any = (0, 0, 0, 0, 0)
    han = (
        "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
        "\U00020000-\U0002a6df\U0002a700-\U0002ceaf\U0002f800-\U0002fa1f"
    )

    def __init__(self, tables: dict[str, Any]) -> None:
        self.tables = tables
        self.ids = {token: number for number, token in enumerate(tables["tokens"])}

    @staticmethod
    def fold(character: str, lowercase: bool, strip_accents: bool) -> str:
        """Returns what BERT reads for a character: perhaps nothing, perhaps several."""
        if character in "\t\n\r":
            return " "
        kind = unicodedata.category(character)
        if kind in ("Cc", "Cf", "Co", "Cs") or character == "\ufffd" or character > "\U0002ffff":
            return ""
        if character.isspace():
            return " "
        if strip_accents:
            parts = unicodedata.normalize("NFD", character)
            character = "".join(part for part in parts if unicodedata.category(part) != "Mn")
        return character.lower() if lowercase else character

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

    def pieces(self, text: str) -> list[tuple[int, int, int]]:
        """Returns each piece's id, with its start and end in `text`."""
        cases = self.tables["lowercase"], self.tables["strip_accents"]
        read = [(c, place) for place, old in enumerate(text) for c in self.fold(old, *cases)]
        folded = "".join(character for character, _ in read)
        marks = "".join(c for c in set(folded) if unicodedata.category(c).startswith("P"))
        alone = rf"{self.han}!-/:-@\[-`{{-~{re.escape(marks)}"
        pieces = []
        for word in re.finditer(f"[{alone}]|[^ {alone}]+", folded):
            start, found = word.start(), []
            while start < word.end() and len(word[0].encode()) <= 100:
                mark = "##" if start > word.start() else ""
                ends = range(word.end(), start, -1)
                if not (end := next((e for e in ends if mark + folded[start:e] in self.ids), 0)):
                    break
                found.append((self.ids[mark + folded[start:end]], start, end))
                start = end
            pieces += found if start == word.end() else [(self.ids["[UNK]"], *word.span())]
        return [(number, read[start][1], read[end - 1][1] + 1) for number, start, end in pieces]

    def can_read(self, text: str, pieces: list[tuple[int, int, int]]) -> bool:
        """Says whether any piece is known, and at least half of the words."""
        unknown, tokens = self.ids["[UNK]"], self.tables["tokens"]
        words = [n for n, start, _ in pieces if text[start].isalpha() and tokens[n][:2] != "##"]
        return any(n != unknown for n, _, _ in pieces) and 2 * words.count(unknown) <= len(words)

    @staticmethod
    def shorten(tokens: list[Any], room: int, centre: int = 0) -> list[Any]:
        """Keeps the last quarter of `room`, and the rest around `centre`."""
        if len(tokens) <= room:
            return tokens
        tail = room // 4
        first = min(max(centre - (room - tail) // 2, 0), len(tokens) - room)
        return tokens[first : first + room - tail] + tokens[len(tokens) - tail :]

    def __call__(
        self, text: str, start: int = 0, end: int = 0, parent: str = "", syntax: str = ""
    ) -> list[Any]:
        """Returns `[CLS]` text `[SEP]`; then the second segment, if any, and `[SEP]`."""
        tokens, pieces = [], self.pieces(text)
        for number, first, last in pieces:
            distance, block = divmod(ord(syntax[first : first + 1] or "0") - ord("0"), 5)
            tokens.append([number, 1, int(first < end and last > start), block, distance])
        if not self.can_read(text, pieces):
            return []
        limit, sep = self.tables["max_length"], self.ids["[SEP]"]
        other = text[start:end] if self.tables["repeats_aspect"] else parent
        second = self.shorten([piece[0] for piece in self.pieces(other)], limit // 2 - 2)
        if second:
            second.append(sep)
        centre = sum(last <= start for _, _, last in pieces)
        tokens = self.shorten(tokens, limit - 2 - len(second), centre)
        after = [[sep, 1, 0, 0, 0]] + [[number, 2, 0, 0, 0] for number in second]
        return [[self.ids["[CLS]"], 1, 0, 0, 0], *tokens, *after]
