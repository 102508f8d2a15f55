"""Plain tables for a terminal, in which Chinese lines up and text stays text."""

import os
import sys
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size


def table(rows: Sequence[Sequence[str]], like: Sequence[Sequence[str]] = ()) -> str:
    """Lays `rows` out in left-aligned columns, wide enough for the rows of `like` too."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, *like, strict=True)]
    lines = (
        "  ".join(c + " " * (width - cell_len(c)) for c, width in zip(row, widths, strict=True))
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


def shorten(text: str, width: int) -> str:
    """Cuts `text` to `width` columns, and marks the cut."""
    return text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def has_colour() -> bool:
    """Says whether standard output is a terminal, and its user has not turned colour off."""
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def printable(text: str) -> str:
    """Blanks what a terminal would take as a command, such as an escape sequence."""
    return "".join(character if character.isprintable() else " " for character in text)
