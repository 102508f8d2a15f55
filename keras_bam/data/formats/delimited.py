"""CSV, with any of the usual separators."""

import contextlib
import csv
import dataclasses
import itertools
import re
from collections.abc import Iterator
from typing import Any

from keras_bam.core.limits import MAX_CLASSES, MAX_ROW_LENGTH
from keras_bam.data.column_detection import looks_like_labels
from keras_bam.data.decoding import TextFile
from keras_bam.data.formats.grid import TOP_ROWS, Layout
from keras_bam.data.options import ReadOptions
from keras_bam.data.own_answers import FORMULA, has_answers
from keras_bam.data.table import Batch, Table, batch_size

_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\x1f"
_ENOUGH_ROWS = 10
_ESCAPED_FORMULA = re.compile(f"'(?={FORMULA})")
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def open_delimited(text: TextFile, suffix: str, options: ReadOptions) -> Table | None:
    """Returns the table in `text`; or `None`, if it is neither named nor shaped as one."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_LENGTH))
    is_named = suffix in (".csv", ".tsv")
    found = []
    for separator in _SEPARATORS + _NO_SEPARATOR:
        dialect: dict[str, Any] = {"delimiter": separator}
        if separator == "\t" and _has_bare_quotes(text):
            dialect["quoting"] = csv.QUOTE_NONE
        top = _top(text, dialect)
        layout = Layout.find(top, options)
        score = _score(layout, top[layout.start :], separator, is_named)
        if score and (layout.width == 1) == (separator == _NO_SEPARATOR):
            found.append((score, layout, dialect))
    if not found:
        return None

    _, layout, dialect = max(found, key=lambda candidate: candidate[0])
    if layout.header and layout.width > 1:  # As typed by hand: text, label
        dialect["skipinitialspace"] = all(name.startswith(" ") for name in layout.header[1:])
    size = batch_size(text.line_count, text.path.stat().st_size)
    table = layout.table(text.name, lambda: _rows(text, dialect), text.line_count, size)
    if has_answers(table.header):
        return _without_apostrophes(table)

    def batches() -> Iterator[Batch]:
        for batch in table.batches():
            _check_quotes(text.name, batch, dialect["delimiter"])
            yield batch

    return dataclasses.replace(table, batches=batches)


def _without_apostrophes(table: Table) -> Table:
    """Removes the apostrophes that `predict` put before what looks like a formula."""

    def restored(cells: list[str]) -> list[str]:
        return [c[1:] if c[:1] == "'" and _ESCAPED_FORMULA.match(c) else c for c in cells]

    def batches() -> Iterator[Batch]:
        for batch in table.batches():
            yield Batch(batch.numbers, list(map(restored, batch.columns)))

    return dataclasses.replace(table, header=restored(table.header), batches=batches)


def _check_quotes(name: str, batch: Batch, separator: str) -> None:
    """Refuses a cell in which a stray quote, and a later one, have joined several rows.

    That is valid CSV. It shows in that each of the cell's lines has the form of a row.
    """
    for index, column in enumerate(batch.columns):
        if len(batch.columns) == 1 or "\n" not in "".join(column):
            continue
        values = [set(cells) - {""} for cells in batch.columns]
        rows = [row for row, cell in enumerate(column) if "\n" in cell.strip()]
        # One true text of several lines shows that a program wrote the quotes.
        if rows and all(_is_several_rows(batch, row, index, separator, values) for row in rows):
            raise ValueError(
                f"{name}, row {batch.numbers[rows[0]]:,}: a quote starts a text, and the lines up "
                "to the next quote look like rows. Put such a text in double quotes, and write "
                '" inside it as "". If the lines are one text, save the file as .xlsx.'
            )


def _is_several_rows(
    batch: Batch, row: int, index: int, separator: str, values: list[set[str]]
) -> bool:
    cells = [column[row] for column in batch.columns]
    lines = [line.split(separator) for line in separator.join(cells).splitlines() if line]
    if min(map(len, lines)) < len(cells):
        return False
    for other, known in enumerate(values):
        found = [line[other if other < index else other - len(cells)] for line in lines]
        is_list = found[1:] == [str(number) for number in range(1, len(found))]
        are_labels = len(known) <= MAX_CLASSES and set(found) <= known
        are_ids = all(map(str.isdecimal, found)) and len(found) > 2
        if other != index and (are_labels or are_ids) and not (is_list and other < index):
            return True
    return False


def _score(
    layout: Layout, rows: list[list[str]], separator: str, is_named: bool
) -> tuple[Any, ...] | None:
    """Says how well one separator explains a file; `None` if it does not."""
    rows = [row for row in rows if row]
    full = [row for row in rows if len(row) == layout.width]
    evenness = len(full) / len(rows) if rows else 1
    if layout.width == 1:
        has_header = layout.header and not layout.titles
        return (bool(layout.known), False, 0) if is_named or has_header else None
    columns = ([cell for cell in cells if cell.strip()] for cells in zip(*full, strict=True))
    has_labels = any(map(looks_like_labels, columns))
    # Plain sentences may each happen to have one comma, but not a tab.
    signs = has_labels + is_named + _is_from_a_program(full, layout)
    is_table = separator == "\t" or signs >= 2 or (has_labels and len(full) >= _ENOUGH_ROWS)
    if layout.known and (is_named or evenness > 0.5):
        return True, True, layout.known, evenness
    return (False, True, has_labels, evenness) if is_table and evenness > 0.5 else None


def _is_from_a_program(rows: list[list[str]], layout: Layout) -> bool:
    """Says whether a program wrote these rows: a person puts a space after a comma."""
    return bool(layout.header) or not any(cell.startswith(" ") for row in rows for cell in row[1:])


def _top(text: TextFile, dialect: dict[str, Any]) -> list[list[str]]:
    rows: list[list[str]] = []
    with contextlib.suppress(csv.Error):  # `_rows` reports it, if this separator is the one.
        rows += itertools.islice(csv.reader(text.lines(), **dialect), TOP_ROWS)
    return rows


def _rows(text: TextFile, dialect: dict[str, Any]) -> Iterator[list[str]]:
    try:
        yield from csv.reader(text.lines(), strict=True, **dialect)
    except csv.Error as error:
        # The reader knows where it gave up, which may be far below where the row began.
        reader, line = csv.reader(text.lines(), strict=True, **dialect), 0
        try:
            for _ in reader:
                line = reader.line_num
        except csv.Error:
            raise ValueError(
                f"{text.name}, line {line + 1:,}: a quote is not closed, or a row is broken "
                f'({error}). Put such a text in double quotes, and write " inside it as "".'
            ) from error


def _has_bare_quotes(text: TextFile) -> bool:
    """Says whether each line of a TSV is a whole row, in which a quote is just a character.

    Spreadsheets quote a TSV's cells, and most programs do not. Read as the first kind,
    a stray quote in the second would swallow rows.
    """
    if "\t" not in text.start():
        return False
    widths, has_stray_quote = set(), False
    for line in itertools.dropwhile(lambda line: "\t" not in line, text.lines()):
        if line.strip():
            widths.add(line.count("\t"))
        if '"' in line and not has_stray_quote:
            quoted = (cell for cell in line.rstrip("\r\n").split("\t") if cell.startswith('"'))
            has_stray_quote = not all(map(_QUOTED.fullmatch, quoted))
    return len(widths) == 1 and has_stray_quote
