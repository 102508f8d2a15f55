"""Sizes requests by how fast the server answers. A BERT is a thousand times slower than a BAM."""

import bisect
import collections
import itertools
import time
from collections.abc import Iterator, Sequence

# In characters. BERT-base reads the first in a few seconds, on a CPU.
_FIRST, _SMALL_CALL, _MOST = 2**12, 2**14, 2**20
_MARGIN = 4


class Pacer:
    """Yields runs of rows that, at the pace so far, are answered well within `seconds`."""

    def __init__(self, texts: Sequence[str], most_rows: int, seconds: float) -> None:
        self._offsets = [0, *itertools.accumulate(len(text) + 1 for text in texts)]
        self._most_rows = most_rows
        self._seconds = seconds
        # A small call goes whole: it is no more work than its first requests would be together.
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
        """Takes it that the oldest run has been answered just now."""
        pace = self._offsets[self._unanswered.popleft()] / (time.perf_counter() - self._began)
        self._characters = min(pace * self._seconds / _MARGIN, _MOST)
