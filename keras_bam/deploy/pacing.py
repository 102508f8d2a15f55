"""Sizes requests by how fast the server answers. A BERT is a thousand times slower than a BAM."""

import bisect
import collections
import itertools
import time
from collections.abc import Iterator, Sequence

# Sizes in characters. On a CPU, BERT-base needs a few seconds for a request of the first size.
_FIRST, _SMALL_CALL, _MOST = 2**12, 2**14, 2**20
_MARGIN = 4


class Pacer:
    """Yields slices of rows that the server, at its speed so far, answers well in `seconds`."""

    def __init__(self, texts: Sequence[str], most_rows: int, seconds: float) -> None:
        self._offsets = [0, *itertools.accumulate(len(text) + 1 for text in texts)]
        self._most_rows = most_rows
        self._seconds = seconds
        # A small call is one request. Split up, all of its parts would be sent at once anyway.
        self._characters: float = _SMALL_CALL if self._offsets[-1] <= _SMALL_CALL else _FIRST
        self._unanswered: collections.deque[int] = collections.deque()
        self._began = time.perf_counter()

    def __iter__(self) -> Iterator[slice]:
        start = 0
        while start < len(self._offsets) - 1:
            fitting = bisect.bisect(self._offsets, self._offsets[start] + self._characters) - 1
            stop = min(max(fitting, start + 1), start + self._most_rows)
            self._unanswered.append(stop)
            yield slice(start, stop)
            start = stop

    def note_answer(self) -> None:
        """Updates the speed. Call it when the oldest unanswered slice has been answered."""
        pace = self._offsets[self._unanswered.popleft()] / (time.perf_counter() - self._began)
        self._characters = min(pace * self._seconds / _MARGIN, _MOST)
