"""XLM-R's SentencePiece, a unigram language model, in plain Python."""

import re
import unicodedata
from typing import Any

from keras_bam.text.subwords import Piece, SubwordTokenizer

WORD_START = "\u2581"
_UNKNOWN_PENALTY = 10
_DROPPED = re.compile("[\x01-\x08\x0b\x0e-\x1f\x7f\x8f\x9f\ud800-\udfff\U00030000-\U0010ffff]")
_SPACES = re.compile("[\t\n\x0c\r\u1680\u200b-\u200f\u2028\u2029\u2581\ufeff\ufffd]")


class Tokenizer(SubwordTokenizer):
    """Cuts each word into the pieces whose scores have the highest sum."""

    def __init__(self, tables: dict[str, Any]) -> None:
        super().__init__(tables)
        self.scores = tables["scores"]
        self.unknown_score = min(self.scores) - _UNKNOWN_PENALTY
        self.longest = max(map(len, tables["tokens"]))
        # Only special tokens have the score 0, and no text can spell them.
        self.matchable = {token: n for token, n in self.ids.items() if tables["scores"][n]}

    @staticmethod
    def fold(character: str) -> str:
        """Returns what SentencePiece's `nmt_nfkc` reads for a character."""
        if character == "\uff5e":
            return character
        return _SPACES.sub(" ", _DROPPED.sub("", unicodedata.normalize("NFKC", character)))

    def pieces(self, text: str) -> list[Piece]:
        """Cuts a text at its spaces, and each word into pieces."""
        read = [(c, place) for place, old in enumerate(text) for c in self.fold(old)]
        pieces = []
        for word in re.finditer("[^ ]+", "".join(character for character, _ in read)):
            places = [place for _, place in read[word.start() : word.end()]]
            pieces += [
                (number, places[max(start - 1, 0)], places[end - 2] + 1 if end > 1 else places[0])
                for number, start, end in self.best_path(WORD_START + word[0])
            ]
        return pieces

    def best_path(self, word: str) -> list[Piece]:
        """Returns a word's pieces, by the Viterbi algorithm."""
        best = {0: (0.0, 0, 0)}
        for start in range(len(word)):
            for end in range(start + 1, min(start + self.longest, len(word)) + 1):
                number = self.matchable.get(word[start:end], self.unknown)
                if number != self.unknown or end == start + 1:
                    own = self.unknown_score if number == self.unknown else self.scores[number]
                    if end not in best or best[start][0] + own > best[end][0]:
                        best[end] = best[start][0] + own, number, start
        path: list[Piece] = []
        end = len(word)
        while end:
            _, number, start = best[end]
            if path and number == path[-1][0] == self.unknown:
                end = path.pop()[2]
            path.append((number, start, end))
            end = start
        return path[::-1]
