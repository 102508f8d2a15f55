"""Runs BAM's tokenizer on many texts, compiled with Numba."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from keras_bam.text import longest_match
from keras_bam.text.features import map_chunks
from keras_bam.text.vocabulary import Vocabulary

_CHARACTERS_INTERPRETED = 20_000
"""Numba takes a third of a second to start, so a tokenizer reads its first texts without it."""


@dataclasses.dataclass(frozen=True)
class Tokens:
    """The tokens of some texts.

    Attributes:
        ids: All texts' ids, end to end.
        lengths: The number of ids in each text.
        spans: The start and end of each id's word in its text, if those were asked for.
    """

    ids: np.ndarray
    lengths: np.ndarray
    spans: np.ndarray | None = None

    @classmethod
    def from_rows(cls, rows: Sequence[np.ndarray]) -> Self:
        """Takes an array of ids for each text."""
        lengths = np.array(list(map(len, rows)), np.int64)
        return cls(np.concatenate([np.zeros(0, np.int32), *rows]), lengths)

    def rows(self) -> list[np.ndarray]:
        """Returns an array of ids for each text."""
        return np.split(self.ids, np.cumsum(self.lengths))[:-1]


class Tokenizer:
    """Turns raw texts into ids. Threads can share it, and run side by side.

    Args:
        vocabulary: The tokens to match.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.plain = longest_match.Tokenizer(vars(vocabulary))
        self._characters_read = 0
        self._compiled_edges: Any = None

    def __call__(self, texts: Sequence[str], with_words: bool = False) -> Tokens:
        """Returns the tokens of one chunk of texts."""
        if self._compiled_edges is None:
            self._characters_read += sum(map(len, texts))
            if self._characters_read < _CHARACTERS_INTERPRETED:
                return Tokens(*self.plain.interpret(texts, with_words))
            self.compile()
        arguments = *self.plain.to_codes(texts), self.plain.tables, self._compiled_edges
        return Tokens(*_compiled(longest_match.tokenize)(*arguments, with_words))

    def compile(self) -> None:
        """Moves to the compiled code now, without waiting for enough text."""
        pairs = np.array(list(self.plain.edges.items()), np.int64)
        self._compiled_edges = _compiled(_to_dict)(pairs)
        self([""])

    def encode(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Returns the ids of each of any number of texts."""
        chunks = map_chunks(lambda rows: self(texts[rows]).rows(), texts)
        return [ids for chunk in chunks for ids in chunk]

    def tables(self) -> dict[str, Any]:
        """Returns all that a device needs to do the same, as JSON's types."""
        return {"kind": "longest_match", **self.vocabulary.get_config()}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.vocabulary,)


def _to_dict(pairs: np.ndarray) -> dict[int, int]:
    return {pairs[row, 0]: pairs[row, 1] for row in range(len(pairs))}


@functools.cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    numba = _numba()
    try:
        return numba.njit(function, nogil=True, cache=True)
    except RuntimeError:  # Numba has no folder that it may write its cache to.
        return numba.njit(function, nogil=True)


@functools.cache
def _numba() -> Any:
    import numba
    from numba.extending import register_jitable

    register_jitable(longest_match.to_symbols)
    register_jitable(inline="always")(longest_match.longest_match)
    return numba
