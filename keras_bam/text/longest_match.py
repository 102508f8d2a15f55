"""BAM's tokenizer: it folds a text, and takes the longest known token at each position.

This is plain Python over integers. The runtime compiles the three functions with Numba, and a
TFLite export carries this source as it is.

A text is first rewritten as symbols. A letter has four symbols, which say whether it begins its
word and whether it ends it. So "not" cannot match inside "notable", and spaces are not needed.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

SPACE, DROPPED = -1, 0
BEGINS, ENDS = 1, 2
FIRST_LETTER = 32
"""The symbols from here to `end_of_letters` are letters, and those after them other characters."""

PIECE_MARK = "'"
"""Stands for the rest of a word in a word piece: `amaz'`, `'ingly`. No whole word holds it."""

SPLIT_CONTRACTION = r"(?i) (n['’]t|['’](?:s|re|ve|ll|d|m))\b"
"""Some corpora write "is n't". That space is replaced by a character that is dropped."""

FIRST_WIDE_CODE, WIDE_SIZE = 0x2E80, 5
"""A Chinese, Japanese or Korean character says about as much as five letters of an alphabet."""

ALLOWANCE = 2
"""A text is read unless its letters exceed the credits of its tokens by more than this."""

_CODES = 0x40000  # All higher code points are read as the last of these.
_SYMBOL_BITS = 20


def to_symbols(codes: Any, symbols: Any, end_of_letters: int) -> tuple[list[int], list[int]]:
    """Returns the symbols of a text's code points, and the position of each in the text."""
    found: list[int] = []
    positions: list[int] = []
    in_word = False
    for position, code in enumerate(codes):
        symbol = symbols[code if code < _CODES else _CODES - 1]
        if symbol == DROPPED:
            continue
        is_letter = FIRST_LETTER <= symbol < end_of_letters
        if in_word and not is_letter:
            found[-1] += ENDS
        if symbol != SPACE:
            found.append(symbol + BEGINS if is_letter and not in_word else symbol)
            positions.append(position)
        in_word = is_letter
    if in_word:
        found[-1] += ENDS
    return found, positions


def longest_match(text: list[int], start: int, edges: Any, token_at: Any) -> tuple[int, int]:
    """Returns the id of the longest token at `start`, and its end. With none, the id is 0."""
    node, token, end = 0, 0, start + 1
    for index in range(start, len(text)):
        child = edges.get(node << _SYMBOL_BITS | text[index])
        if child is None:
            break
        node = int(child)
        if token_at[node]:
            token, end = token_at[node], index + 1
    return token, end


def tokenize(
    codes: Any, sizes: Any, tables: Any, edges: Any, with_words: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Tokenises texts that stand end to end in `codes`, with one separator after each.

    Returns:
        All ids, end to end; the number of ids in each text; and, `with_words`, the start and
        end of each id's word in its text. The pieces of a run of letters are one word.
    """
    symbols, letter_sizes, token_at, credits, end_of_letters = tables
    ids = np.empty(len(codes), np.int32)
    lengths = np.empty(len(sizes), np.int64)
    spans = np.empty((len(codes) if with_words else 0, 2), np.int32)
    count = offset = 0
    for row, size in enumerate(sizes):
        own = codes[offset : offset + size]
        text, positions = to_symbols(own, symbols, end_of_letters)
        first, balance = count, float(ALLOWANCE)
        start, word_start, word_first = 0, 0, count
        while start < len(text):
            token, end = longest_match(text, start, edges, token_at)
            if with_words and (text[start] >= end_of_letters or text[start] & BEGINS):
                word_start, word_first = positions[start], count
            if token:
                ids[count] = token
                count += 1
                balance += credits[token]
            if with_words:
                for index in range(word_first, count):
                    spans[index, 0], spans[index, 1] = word_start, positions[end - 1] + 1
            start = end
        for code in own:
            balance -= letter_sizes[code if code < _CODES else _CODES - 1]
        if balance < 0:  # The model cannot read most of this text.
            count = first
        lengths[row] = count - first
        offset += size + 1
    return ids[:count], lengths, spans[:count]


class Tokenizer:
    """Holds the tables that `tokenize` needs.

    Args:
        config: A vocabulary, as in an export's `tokenizer.json`.
    """

    padding: Any = 0

    def __init__(self, config: dict[str, Any]) -> None:
        self.joins_contractions = config["joins_contractions"]
        self.credits = np.array(config["credits"], np.float32)
        self.letter_sizes = np.strings.isalpha(np.arange(_CODES, dtype="<u4").view("<U1")) * 1
        self.letter_sizes[FIRST_WIDE_CODE:] *= WIDE_SIZE

        letters = [*config["letters"], PIECE_MARK]
        self.end_of_letters = FIRST_LETTER + 4 * len(letters)
        others = [t for t in config["tokens"] if len(t) == 1 and t not in config["letters"]]
        self._alphabet = {ord(c): FIRST_LETTER + 4 * i for i, c in enumerate(letters)}
        self._alphabet |= {ord(c): self.end_of_letters + i for i, c in enumerate(others)}
        self._alphabet[ord(" ")] = SPACE

        self.symbols = np.full(_CODES, SPACE, np.int32)
        self.symbols[list(self._alphabet)] = list(self._alphabet.values())
        pairs = [(ord(v), ord(c)) for c, variants in config["variants"].items() for v in variants]
        variants, originals = np.array(pairs, int).reshape(-1, 2).T
        dropped = [*map(ord, config["dropped"]), *range(0xD800, 0xE000)]  # Halves of emoji too.
        for table in (self.symbols, self.letter_sizes):
            table[variants], table[dropped] = table[originals], DROPPED

        # A trie. A node and a symbol together lead to the next node, where a token may end.
        self.edges: dict[int, int] = {}
        ends = {}
        for number, token in enumerate(config["tokens"]):
            node = 0
            for symbol in self.spell(token):
                node = self.edges.setdefault(node << _SYMBOL_BITS | symbol, len(self.edges) + 1)
            ends[node] = number
        self.token_at = np.zeros(len(self.edges) + 1, np.int32)
        self.token_at[list(ends)] = list(ends.values())

    @property
    def tables(self) -> tuple[Any, ...]:
        """The argument of `tokenize` that has this name."""
        return self.symbols, self.letter_sizes, self.token_at, self.credits, self.end_of_letters

    def spell(self, token: str) -> list[int]:
        """Returns the symbols that `token` has where it stands in a text."""
        symbols, _ = to_symbols(map(ord, token), self._alphabet, self.end_of_letters)
        return symbols[token[:1] == PIECE_MARK : len(symbols) - (token[-1:] == PIECE_MARK)]

    def to_codes(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Returns the first two arguments of `tokenize`."""
        joined = "\n".join(texts)
        if self.joins_contractions and ("'" in joined or "’" in joined):
            joined = re.sub(SPLIT_CONTRACTION, "\u200b\\1", joined, flags=re.ASCII)
        codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.int32)
        return codes, np.fromiter(map(len, texts), np.int64, len(texts))

    def interpret(self, texts: Sequence[str], with_words: bool) -> tuple[np.ndarray, ...]:
        """Runs `tokenize` in Python, where a memoryview is faster to index than an array."""
        codes, sizes = self.to_codes(texts)
        *arrays, end_of_letters = self.tables
        tables = *(array.data for array in arrays), end_of_letters
        return tokenize(codes.data, sizes.data, tables, self.edges, with_words)

    def read(self, line: str) -> dict[str, Any]:
        """Returns the inputs on a line: here, just the text."""
        return {"text": line}

    def __call__(self, text: str) -> list[Any]:
        """Returns the ids of one text; or none, if the model cannot read it."""
        return self.interpret([text], with_words=False)[0].tolist()
