"""A text a line: bare, after a digit, before `@label`, or with fastText's `__label__`."""

import dataclasses
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

from keras_bam.data.column_detection import are_class_names
from keras_bam.data.decoding import TextFile
from keras_bam.data.table import Batch, Table, batch_size, batched

_TOP_LINES = 2_000
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?:\s*,(?!\S)|,)?")
_NUMBERED = re.compile(r"(-?\d)(?: +|$)(.*)", re.DOTALL)
_UNIT = re.compile(
    r"(?i)(stars?|points?|out of|of \d|sterne?|étoiles?|estrellas?|days?|weeks?|months?|years?)\b"
    r"|[/★*] ?\d|[★⭐]|颗?星|分"
)
_LABEL_LAST = re.compile(
    r"(.*)(?<![#|:])(?:@|#{2,}|\|{2,}|:{2,})\s*((?:[Vv]ery )?-?\w+)\s*", re.DOTALL
)


def is_fasttext(start: str) -> bool:
    """Says whether the first line with anything on it has a fastText label."""
    return bool(_FASTTEXT_LABEL.search(start.lstrip().partition("\n")[0]))


def open_fasttext(text: TextFile) -> Table:
    """Returns each line's text and label. Several labels are written as a list."""

    def split(_: int, line: str) -> tuple[str, str]:
        labels = list(dict.fromkeys(_FASTTEXT_LABEL.findall(line)))
        cell = str(labels) if len(labels) > 1 else "".join(labels)
        return _FASTTEXT_LABEL.sub("", line).strip(), cell

    return _table(text, ["text", "label"], split)


def open_label_last(text: TextFile) -> Table | None:
    """Returns lines such as `Sales rose .@positive`; or `None`, if the lines are not such."""
    top = _top(text)
    labels = [match[2] for line in top if (match := _LABEL_LAST.fullmatch(line[-100:]))]
    if 10 * len(labels) < 9 * len(top) or not are_class_names(labels):
        return None

    def split(_: int, line: str) -> tuple[str, str]:
        match = _LABEL_LAST.fullmatch(line[-100:])
        return ((line[:-100] + match[1]).rstrip(), match[2]) if match else (line, "")

    return _table(text, ["text", "label"], split)


def open_lines(text: TextFile) -> Table:
    """Returns each line as a text; or as a label and a text, where all start with a digit."""
    top = list(map(_NUMBERED.match, _top(text)))
    found = [match for match in top if match]
    # A numbered list also starts each line with a digit, but never the same one twice.
    digits_repeat = 0 < 2 * len({match[1] for match in found}) <= len(top)
    digits_count = 2 * sum(bool(_UNIT.match(match[2])) for match in found) >= len(top)
    if len(found) < len(top) or not digits_repeat or digits_count:
        return _table(text, ["text"], lambda _, line: (line,))

    def split(_: int, line: str) -> tuple[str, str]:
        match = _NUMBERED.match(line)
        return (match[2], match[1]) if match else (line, "")

    notes = ["The digit that starts each line is its label. If it is not, name the file .csv"]
    return dataclasses.replace(_table(text, ["text", "label"], split), notes=notes)


def _top(text: TextFile) -> list[str]:
    return [line for line in itertools.islice(text.lines(), _TOP_LINES) if line.strip()]


def _table(text: TextFile, header: list[str], split: Callable[[int, str], Sequence[str]]) -> Table:
    def batches() -> Iterator[Batch]:
        rows = (split(number, line.rstrip("\r\n")) for number, line in enumerate(text.lines(), 1))
        return batched(rows, batch_size(text.line_count, text.path.stat().st_size))

    return Table(text.name, header, batches, text.line_count)
