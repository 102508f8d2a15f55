"""Keeps footers and second header rows from becoming classes."""

import re
from collections import Counter
from collections.abc import Collection

from keras_bam.data import names
from keras_bam.data.labels import is_number, label_key
from keras_bam.data.rows import Rows
from keras_bam.data.table import as_strings

_EDGE_ROWS = 3
_ENOUGH_ROWS = 4
_HIGHEST_RATING = 10
_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|итого|합계)( rows| count| reviews)?[\W\d]*"
    r"|(合计|总计|小计|总数|合計|總計|小計|總數|共计?\W*\d)[\W\d]*[条行條筆]?"
)
_AVERAGE = re.compile(r"((average|avg|mean|count)( score| rating)?|平均[分值数]?)[\W\d]*")
_SUBHEADING = re.compile(r"(open-ended )?response|\{.importid.*")


def without_headings_and_totals(rows: Rows) -> Rows:
    """Sets aside the first rows that go on with the header, and the last that sum up."""
    first, last = _lone_labels(rows)

    def has(index: int, pattern: re.Pattern[str]) -> bool:
        cells = as_strings([column[index] for column in rows.columns.values()])
        return any(pattern.fullmatch(label_key(cell)) for cell in cells)

    headings = [
        index
        for index in first
        if (names.field_of(rows.labels[index]) and not is_number(rows.labels[index]))
        or has(index, _SUBHEADING)
    ]
    # "Average" may be a review too, so it counts only beside a number that is no class.
    totals = {index for index in last if is_number(rows.labels[index]) and has(index, _AVERAGE)}
    unlabelled = [index for index in range(len(rows))[-_EDGE_ROWS:] if not rows.labels[index]]
    totals |= {index for index in [*last, *unlabelled] if has(index, _TOTAL)}
    if totals:
        rows = rows.keep((index not in totals for index in range(len(rows))), "rows of totals")
    if headings:
        rows = rows.keep((index > headings[-1] for index in range(len(rows))), "more header rows")
    return rows


def check_edges(rows: Rows) -> None:
    """Refuses a first or a last row whose label is of another kind than all the others."""
    first, last = _lone_labels(rows)
    lone = {index: label_key(rows.labels[index]) for index in [*first, *last]}
    if not lone or len(rows) - len(lone) < _ENOUGH_ROWS:
        return
    keys = {label_key(label) for label in set(rows.labels) if label} - set(lone.values())
    for index, key in lone.items():
        if keys and _is_foreign(key, keys):
            raise ValueError(
                f"{rows.source}, row {rows.numbers[index]:,}: the label "
                f"{rows.labels[index]!r:.60} is unlike all the others. If the row is a heading or "
                "a total, remove it. If it is data, list the classes with `label_map=`."
            )


def _lone_labels(rows: Rows) -> tuple[list[int], list[int]]:
    """Returns the first rows, and the last, whose label no other row has."""
    indices = range(len(rows))
    edges = indices[:_EDGE_ROWS], indices[-_EDGE_ROWS:]
    counts = Counter(rows.labels[index] for index in {*edges[0], *edges[1]})
    others = {"", None, *rows.labels[_EDGE_ROWS:-_EDGE_ROWS]}
    lone = {label for label, count in counts.items() if count == 1} - others
    first, last = ([index for index in edge if rows.labels[index] in lone] for edge in edges)
    return first, last


def _is_foreign(key: str, others: Collection[str]) -> bool:
    if all(map(is_number, others)):
        return not is_number(key) or float(key) > max(_HIGHEST_RATING, 2 * max(map(float, others)))
    if is_number(key):
        return not any(map(is_number, others))
    # A rare class has a short name. A survey's question does not.
    return len(key.split()) > 2 and all(map(names.is_class, others))
