"""JSON and JSON Lines, in the shapes that crawlers, pandas and NLPCC's ECG task write."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from keras_bam.core.limits import MAX_COLUMNS
from keras_bam.data import names
from keras_bam.data.decoding import TextFile
from keras_bam.data.formats import nested
from keras_bam.data.formats.grid import TOP_ROWS, Layout
from keras_bam.data.options import ReadOptions
from keras_bam.data.table import BATCH_ROWS, Batch, Table, batch_size

ECG_EMOTIONS = ("other", "like", "sad", "disgust", "angry", "happy")
"""What the numbers of NLPCC's emotions stand for."""

_DECODER = json.JSONDecoder(strict=False)
_Numbered = Iterable[tuple[int, Any]]


def open_json(text: TextFile, options: ReadOptions) -> Table:
    """Opens one JSON document, or one on each line."""
    try:
        return _open_json(text, options)
    except RecursionError:
        raise ValueError(f"{text.name}: its objects are nested too deep.") from None


def _open_json(text: TextFile, options: ReadOptions) -> Table:
    if _is_json_lines(text):
        size = batch_size(text.line_count, text.path.stat().st_size)
        return from_records(text.name, lambda: _parse_lines(text), size)

    rows = _unwrap(_parse(text.name, 1, text.whole()))
    if not isinstance(rows, list):
        raise ValueError(f"{text.name} must hold a list of rows, or an object with one such list.")
    if rows and all(map(_is_ecg_pair, rows)):
        turns = [(words, ECG_EMOTIONS[emotion]) for pair in rows for words, emotion, *_ in pair]
        return Table.from_rows(text.name, ["text", "label"], turns)
    if rows and all(isinstance(row, list) for row in rows):
        return Layout.find(rows[:TOP_ROWS], options).table(text.name, rows.__iter__, len(rows))
    return from_records(text.name, lambda: enumerate(rows, 1), BATCH_ROWS)


def _is_json_lines(text: TextFile) -> bool:
    """Says whether the first line is a whole value, and more lines follow."""
    first, _, rest = text.start().strip().partition(text.newline)
    if not rest:  # One line, or a very long first one.
        return first.startswith("{") and text.line_count > 1 and _parses(next(text.lines()))
    return _parses(first)


def _parses(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _parse(name: str, first_line: int, document: str) -> Any:
    try:
        return _DECODER.decode(document)
    except json.JSONDecodeError as error:
        index = f"line {first_line + error.lineno - 1:,}, character {error.colno:,}"
        raise ValueError(f"{name}, {index}: this is not JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise ValueError(f"{name}, line {first_line:,}: a value is too deep or too long.") from None


def _parse_lines(text: TextFile) -> _Numbered:
    for number, line in enumerate(text.lines(), 1):
        if line.strip():
            yield number, _parse(text.name, number, line.rstrip())


def _unwrap(document: Any) -> Any:
    """Returns the rows of an object of columns, of rows by id, or around a list of rows."""
    if not (isinstance(document, dict) and document):
        return document
    values = list(document.values())
    if {"columns", "data"} <= document.keys() and isinstance(document["data"], list):
        return [document["columns"], *document["data"]]
    lists = [value for value in values if isinstance(value, list)]
    if tables := [rows for rows in lists if rows and isinstance(rows[0], dict)]:
        with_texts = [rows for rows in tables if nested.has_text(rows[0])]
        if nested.has_text(document) and not with_texts:
            return [document]
        tables = with_texts or tables
        return tables[0] if len(tables) == 1 else None
    if len(lists) == len(values):
        if len(set(map(len, lists))) > 1:
            return None
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if len(values) == 1 and nested.path_to_texts([document]):
        return _unwrap(values[0])
    if all(isinstance(value, dict) for value in values):
        if not all(key.isdecimal() for key in values[0]):
            is_one_row = any(names.field_of(key) == "text" for key in document)
            return [document] if is_one_row and nested.has_text(document) else values
        return [{name: cells.get(key) for name, cells in document.items()} for key in values[0]]
    inner = [value for value in values if isinstance(value, dict)]
    is_wrapper = len(inner) == 1 and any(isinstance(value, list) for value in inner[0].values())
    return _unwrap(inner[0]) if is_wrapper and not lists else [document]


def _is_ecg_pair(row: Any) -> bool:
    match row:
        case [[str(), int(post), *_], [str(), int(response), *_]]:
            return {post, response} <= set(range(len(ECG_EMOTIONS)))
    return False


def from_records(name: str, read: Callable[[], _Numbered], batch_rows: int) -> Table:
    """Returns the table of the objects or texts that `read` yields, each with its number."""
    top = [value for _, value in itertools.islice(read(), TOP_ROWS)]
    is_label_studio = bool(top) and all(map(nested.is_label_studio, top))
    path = [] if is_label_studio else nested.path_to_texts(top)

    def records() -> Iterator[tuple[int, nested.Record]]:
        for number, value in read():
            if isinstance(value, list):
                raise ValueError(
                    f"{name}, row {number:,}: expected an object or a text, not a list."
                )
            if not isinstance(value, dict):
                yield number, {"text": value}
            elif is_label_studio:
                yield number, nested.from_label_studio(value)
            elif path:
                yield from ((number, inner) for inner in nested.inner_records(value, path))
            else:
                yield number, value

    # Any row may bring a new key, and an output's header must have them all.
    keys: dict[str, Any] = {}
    size, is_nested = 0, False
    for _, record in records():
        if dict in map(type, record.values()):
            record, is_nested = nested.flatten(record), True
        keys |= record
        size += 1
        if len(keys) > MAX_COLUMNS:
            break

    # A key that has an object in some rows is a column only if it has a plain value in others.
    outer = {key.rsplit(".", n)[0] for key in keys for n in range(1, key.count(".") + 1)}
    outer = outer & keys.keys() if is_nested else set()
    if outer:
        for _, record in records():
            outer -= {key for key, value in nested.flatten(record).items() if value is not None}
    header = [key for key in keys if key not in outer] or ["text"]

    def batches() -> Iterator[Batch]:
        remaining = records()
        while some := list(itertools.islice(remaining, batch_rows)):
            rows = [row | nested.flatten(row) if is_nested else row for _, row in some]
            columns = [[row.get(key) for row in rows] for key in header]
            yield Batch([number for number, _ in some], columns)

    notes = [f"A row for each item of {'.'.join(path)!r}"] if path else []
    return Table(name, header, batches, size, notes, is_nested=is_nested)
