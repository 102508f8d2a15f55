"""A text a line: bare, after its label's number, or with fastText's `__label__`."""

import re
from collections.abc import Callable, Iterator, Sequence

from keras_bam.data.decoding import TextFile
from keras_bam.data.table import Batch, Table, batch_size, batched

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?:\s*,(?!\S)|,)?")
_NUMBERED = re.compile(r"(-?\d)(?: +|$)(.*)", re.DOTALL)


def is_fasttext(start: str) -> bool:
    """Says whether the first line with anything on it has a fastText label."""
    return bool(_FASTTEXT_LABEL.search(start.lstrip().partition("\n")[0]))


def open_fasttext(text: TextFile) -> Table:
    """Returns each line's text and label."""

    def split(number: int, line: str) -> tuple[str, str]:
        labels = _FASTTEXT_LABEL.findall(line)
        if len(set(labels)) > 1:
            raise ValueError(
                f"{text.name}, line {number:,}: it has {len(labels)} labels, and a text takes one."
            )
        return _FASTTEXT_LABEL.sub("", line).strip(), "".join(labels[:1])

    return _table(text, ["text", "label"], split)


def open_lines(text: TextFile) -> Table:
    """Returns each line as a text; or as a label and a text, where all start with a digit."""
    top = [_NUMBERED.match(line) for line in text.start().split(text.newline)[:-1] if line.strip()]
    labels = [match[1] for match in top if match]
    # A numbered list also starts each line with a digit, but never the same one twice.
    if not (len(labels) == len(top) and 0 < 2 * len(set(labels)) <= len(top)):
        return _table(text, ["text"], lambda _, line: (line,))

    def split(_: int, line: str) -> tuple[str, str]:
        match = _NUMBERED.match(line)
        return (match[2], match[1]) if match else (line, "")

    return _table(text, ["text", "label"], split)


def _table(text: TextFile, header: list[str], split: Callable[[int, str], Sequence[str]]) -> Table:
    def batches() -> Iterator[Batch]:
        rows = (split(number, line.rstrip("\r\n")) for number, line in enumerate(text.lines(), 1))
        return batched(rows, batch_size(text.line_count, text.path.stat().st_size))

    return Table(text.name, header, batches, text.line_count)
