"""BERT's WordPiece in plain Python."""

import re
import unicodedata

from keras_bam.text.subwords import HAN, Piece, SubwordTokenizer


class Tokenizer(SubwordTokenizer):
    """Splits at spaces, punctuation and Chinese characters, and then within words."""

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

    def pieces(self, text: str) -> list[Piece]:
        """Cuts each word into its longest pieces, from the left."""
        cases = self.tables["lowercase"], self.tables["strip_accents"]
        read = [(c, place) for place, old in enumerate(text) for c in self.fold(old, *cases)]
        folded = "".join(character for character, _ in read)
        marks = "".join(c for c in set(folded) if unicodedata.category(c).startswith("P"))
        alone = rf"{HAN}!-/:-@\[-`{{-~{re.escape(marks)}"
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
            pieces += found if start == word.end() else [(self.unknown, *word.span())]
        return [(number, read[start][1], read[end - 1][1] + 1) for number, start, end in pieces]
