"""Knows the columns that `predict` added to a file, which are not the truth about its rows."""

import re
from collections.abc import Sequence

from keras_bam.data.names import (
    ASPECT_COLUMNS,
    OPINION_COLUMNS,
    PREDICTED_PREFIX,
    PROBABILITY_PREFIX,
)

FORMULA = r"'*[=+\-@\t\r＝＋－＠]"
"""The start of a cell that gets an apostrophe in a CSV, so that no spreadsheet runs it.

A cell that has such an apostrophe gets another, so that a reader can always remove one.
"""

_FRACTION = re.compile(r"0[.,]\d+|1([.,]0*)?")


def has_answers(header: Sequence[str]) -> bool:
    """Says whether `header` has the columns of probabilities that `predict` writes."""
    return sum(_base(name).startswith(PROBABILITY_PREFIX) for name in header) > 1


def answer_columns(header: Sequence[str], samples: Sequence[Sequence[str]]) -> set[int]:
    """Returns the indices of a model's answers, even if some were deleted or moved since.

    Args:
        header: The columns' names.
        samples: Some of each column's cells, none blank.
    """
    bases = list(map(_base, header))
    found = {index for index, base in enumerate(bases) if base.startswith(PROBABILITY_PREFIX)}
    if has_answers(header):
        for name in ("labels",) if _has_label_lists(bases) else ("label", "score"):
            # Where the user had the name, ours is the one with the most prefixes.
            same = [index for index, base in enumerate(bases) if base == name]
            found.update(sorted(same, key=lambda index: len(header[index]))[-1:])
    for index in range(len(bases) - 1):
        if bases[index : index + 2] == ["label", "score"] and _are_scores(samples[index + 1]):
            found |= {index, index + 1}
    for index in sorted(found):
        for spans in ASPECT_COLUMNS, (*ASPECT_COLUMNS, *OPINION_COLUMNS):
            if bases[max(index - len(spans), 0) : index + 1] == [*spans, "label"]:
                found.update(range(index - len(spans), index))
    return found


def _has_label_lists(bases: Sequence[str]) -> bool:
    """Says whether the answers are from a model of several labels, which writes no score."""
    first = next(i for i, base in enumerate(bases) if base.startswith(PROBABILITY_PREFIX))
    return bases[first - 1] == "labels"


def _base(name: str) -> str:
    return re.sub(f"^({PREDICTED_PREFIX})+", "", name.strip().casefold())


def _are_scores(cells: Sequence[str]) -> bool:
    return all(map(_FRACTION.fullmatch, cells)) and any(len(cell) > 1 for cell in cells)
