"""Drops repeated texts, and those that nearly repeat a benchmark's."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from keras_bam.bam.recipe.corpora import Example
from keras_bam.core.characters import HAN, fold

_UNIT = re.compile(f"[{HAN}]|[a-z0-9]+")
_RUN_OF_WORDS, _RUN_OF_CHARACTERS = 5, 8
_NEAR = 0.5


def drop_duplicates(examples: Sequence[Example]) -> list[Example]:
    """Keeps the first of the texts that differ only in case, spacing or punctuation.

    It gets the label that most of them have. If no label has a majority, all are dropped.
    """
    groups = defaultdict(list)
    for example in examples:
        groups[" ".join(_units(example.text)) or example.text].append(example)
    kept = []
    for group in groups.values():
        label, count = Counter(example.label for example in group).most_common(1)[0]
        if 2 * count > len(group):
            kept.append(next(example for example in group if example.label == label))
    return kept


class NearDuplicates:
    """Says whether a text nearly repeats one of some texts: `text in NearDuplicates(texts)`.

    Texts are compared by their runs of five words, or of eight Chinese characters. Two are near
    if they share half the runs of the shorter, so a review that contains one of the
    sentences is near it. A text too short for a run is near only to its equal.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._sizes: list[int] = []
        self._texts_with: defaultdict[str, list[int]] = defaultdict(list)
        for index, runs in enumerate(map(_runs, dict.fromkeys(texts))):
            self._sizes.append(len(runs))
            for run in runs:
                self._texts_with[run].append(index)

    def __contains__(self, text: str) -> bool:
        runs = _runs(text)
        shared = Counter(index for run in runs for index in self._texts_with.get(run, ()))
        return any(
            count >= _NEAR * min(len(runs), self._sizes[index]) for index, count in shared.items()
        )


def _units(text: str) -> list[str]:
    # The corpora that come tokenised write "do n't" and "it 's".
    return _UNIT.findall(fold(re.sub(r" (?=n't|'\w)", "", text)))


def _runs(text: str) -> set[str]:
    units = _units(text)
    chinese = 2 * sum(not unit.isascii() for unit in units) > len(units)
    size = _RUN_OF_CHARACTERS if chinese else _RUN_OF_WORDS
    starts = range(max(1, len(units) - size + 1) if units else 0)
    return {" ".join(units[start : start + size]) for start in starts}
