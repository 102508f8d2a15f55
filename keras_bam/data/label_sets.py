"""Cells that hold several labels: lists such as `["joy", "fear"]`, or joined, as in `joy#fear`."""

import ast
import contextlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from keras_bam.data import names
from keras_bam.data.labels import is_number, label_key
from keras_bam.data.rows import Rows

LEAST_SHARE = 0.01
"""If fewer rows than this have several labels, those rows may be slips."""

_SEPARATORS = ",，;；|、#"
_LOOSE_SEPARATORS = re.compile(r"(?:[/+&\s]|\band\b)+")
_QUOTED = r"'[^']*'"
_HALF_POINT = re.compile(r"\d+,[05]")
_RATING = re.compile(r"[\d.]+ ?/ ?\d+")


def list_items(cell: str) -> list[str] | None:
    """Returns the distinct labels in a cell that is written as a list; or else `None`.

    >>> list_items('["joy", 2]'), list_items("['joy' 'fear']"), list_items("[joy, fear]")
    (['joy', '2'], ['joy', 'fear'], ['joy', 'fear'])
    >>> list_items("[]"), list_items("joy"), list_items("[泪]")
    ([], None, None)
    """
    cell = cell.strip()
    if cell[:1] + cell[-1:] not in ("[]", "()"):
        return None
    inside = cell[1:-1]
    # NumPy prints no commas, and Python would read its strings as one.
    if re.fullmatch(rf"{_QUOTED}(\s+{_QUOTED})+|[\d\s]+", inside) and cell[0] == "[":
        return _distinct(item.strip("'") for item in re.findall(rf"{_QUOTED}|\d+", inside))
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        items = ast.literal_eval(cell)
        is_flat = isinstance(items, list | tuple) and all(
            isinstance(item, str | int | float) for item in items
        )
        return _distinct(map(str, items)) if is_flat else None
    return _distinct(inside.split(",")) if cell[0] == "[" and "," in inside else None


def unlisted(cell: str) -> str:
    """Returns the label in a list of one, or a blank for none. Other cells stay as they are."""
    items = list_items(cell)
    return cell if items is None or len(items) > 1 else "".join(items)


class LabelCells:
    """A column of labels. Its own cells tell which marks join labels, and which are in a name.

    Args:
        cells: The column.
        are_ratings: Whether its name says so. A comma in a number is then a decimal mark.
    """

    def __init__(self, cells: Sequence[str], are_ratings: bool) -> None:
        self._counts = Counter(cells)
        self._whole = {label_key(unlisted(cell)) for cell in self._counts}
        numbers = list(filter(is_number, self._counts))
        # A comma is also a decimal mark where every number has one.
        are_decimals = are_ratings or all("," in number for number in numbers)
        self._decimals = set(numbers) if are_decimals else set()
        self._plain = [c for c in self._counts.keys() - self._decimals if list_items(c) is None]
        self._marks = "".join(
            mark
            for mark in _SEPARATORS
            if any(self._looks_joined(cell.split(mark)) for cell in self._plain)
        )

    def split(self, cell: str) -> list[str] | None:
        """Returns the labels of a cell in a column of several labels; `None` for a blank one."""
        if (items := list_items(cell)) is not None:
            return items
        # Unless the cells say otherwise, # is part of a name, as in FOOD#PRICES.
        parts = _split(cell, self._marks or _SEPARATORS.replace("#", ""))
        return _distinct(label for part in parts for label in self._split_loosely(part)) or None

    def has_several(self, rows: Rows) -> bool:
        """Says whether texts have several labels. Refuses `rows` if only the user can tell."""
        lists = {cell for cell in self._counts if len(list_items(cell) or ()) > 1}
        joined = {cell for cell in self._plain if self._looks_joined(_split(cell, self._marks))}
        sure = lists | set(filter(self._is_surely_joined, joined))
        if sure and sum(map(self._counts.__getitem__, sure)) >= LEAST_SHARE * len(rows):
            return True
        doubtful = lists | joined | {c for c in self._plain if len(self._split_loosely(c)) > 1}
        for number, cell in zip(rows.numbers, rows.labels, strict=True) if doubtful else ():
            if cell in doubtful:
                raise ValueError(
                    f"{rows.source}, row {number:,}: {cell!r:.60} may be several labels. If a text "
                    "can have several, give `multi_label=True`. If this is the name of one class, "
                    "give `multi_label=False`. If it is a slip, correct it."
                )
        return False

    def _looks_joined(self, parts: Collection[str]) -> bool:
        keys = set(map(label_key, parts)) - {""}
        return len(keys) > 1 and (bool(keys & self._whole) or all(map(self._is_label, keys)))

    def _is_surely_joined(self, cell: str) -> bool:
        keys = map(label_key, _split(cell, self._marks))
        return all(map(self._is_label, keys)) and not _HALF_POINT.fullmatch(cell.strip())

    def _is_label(self, key: str) -> bool:
        return key in self._whole or names.is_class(key) or key.isdecimal()

    def _split_loosely(self, cell: str) -> list[str]:
        """Splits `joy and fear` or `joy/fear`, if each part also stands alone."""
        parts = _distinct(_LOOSE_SEPARATORS.split(cell))
        is_joined = all(label_key(part) in self._whole for part in parts) and len(parts) > 1
        return parts if is_joined and not _RATING.fullmatch(cell.strip()) else [cell]


def _split(cell: str, marks: str) -> list[str]:
    return _distinct(re.split(f"[{marks}]", cell) if marks else [cell])


def _distinct(labels: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, labels))))
