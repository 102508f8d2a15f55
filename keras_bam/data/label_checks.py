"""Keeps footers, second header rows and joined labels from becoming classes."""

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
_LIST_SEPARATORS = re.compile(r"\s*[,;|#、]+\s*")
_ANY_SEPARATORS = re.compile(r"(?:[,;|#、/+&\s]|\band\b)+")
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
        if (names.role_of(rows.labels[index]) and not is_number(rows.labels[index]))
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


def check_single_labels(rows: Rows, are_ratings: bool) -> None:
    """Refuses labels that are several joined, as in `joy#surprise` or `1,20`."""
    texts = {label: label.casefold().strip() for label in dict.fromkeys(rows.labels) if label}
    whole = {*texts.values(), *map(label_key, texts)}
    numbers = list(filter(is_number, texts.values()))
    # A comma is a decimal mark in ratings, and where every number has one.
    has_decimal_commas = are_ratings or all("," in number for number in numbers)
    for label, text in texts.items():
        if is_number(text) and (has_decimal_commas or "," not in text):
            continue
        if _is_joined(text.replace("，", ",").replace("；", ";"), whole):
            number = rows.numbers[rows.labels.index(label)]
            raise ValueError(
                f"{rows.source}, row {number:,}: {label!r:.60} is several labels, and a model "
                "learns one label for each text. Keep one in each row; or, if it is one class, "
                "list the classes with `label_map=`."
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


def _is_joined(text: str, whole: Collection[str]) -> bool:
    if text.startswith("[") and text.endswith("]"):
        return "," in text
    listed = set(filter(None, _LIST_SEPARATORS.split(text)))
    if len(listed) > 1:
        if any(part in whole for part in listed):
            return True
        if all(names.is_class(part) or part.isdecimal() for part in listed):
            return True
    parts = set(filter(None, _ANY_SEPARATORS.split(text)))
    is_rating = re.fullmatch(r"[\d.]+ ?/ ?\d+", text)
    return len(parts) > 1 and not is_rating and all(part in whole for part in parts)
