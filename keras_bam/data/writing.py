"""Gives a table back with a model's answers beside it, a batch at a time."""

import codecs
import contextlib
import dataclasses
import datetime
import json
import math
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import compute

from keras_bam.core.atomic import replacing
from keras_bam.data.names import PREDICTED_PREFIX
from keras_bam.data.own_answers import FORMULA
from keras_bam.data.table import Batch, Table, as_strings, unique_names

_NUMBER = r"^[+-]?\d*[.,]?\d+([eE][+-]?\d+)?%?$|^[+-]$"
_EXCEL_ROWS, _EXCEL_CHARACTERS, _EXCEL_DIGITS = 2**20, 32_767, 15
_PLAIN_TYPES = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    datetime.datetime: pa.timestamp("us"),
}


def write_beside(
    path: Path, table: Table, added: Mapping[str, pa.DataType], batches: Iterator[Batch]
) -> None:
    """Writes the user's columns, then those `added`, in the format that `path`'s suffix names.

    The file is written whole or not at all, and no column takes the place of another.
    """
    header = unique_names(table.header)
    for name in added:
        while name.casefold() in (taken.strip().casefold() for taken in header):
            name = PREDICTED_PREFIX + name
        header.append(name)

    output = dataclasses.replace(table, header=header, batches=lambda: batches)
    paths = _paths(header, len(table.header) if table.is_nested else 0)
    with replacing(path) as draft:
        match path.suffix.lower():
            case ".csv":
                # Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
                _write_delimited(draft, output, ",", codecs.BOM_UTF8)
            case ".tsv":
                _write_delimited(draft, output, "\t", b"")
            case ".jsonl":
                _write_json_lines(draft, output, paths)
            case ".xlsx":
                _write_workbook(draft, output)
            case _:
                _write_parquet(draft, output, paths, [*_types(table), *added.values()])


def _paths(header: Sequence[str], nested: int) -> list[list[str]]:
    """Returns the keys that lead to each column, of which the first `nested` were flattened."""
    paths = [name.split(".") for name in header[:nested]]
    # A key that has plain values in some rows cannot hold an object too.
    taken = set(header)
    for path in paths:
        if any(".".join(path[:end]) in taken for end in range(1, len(path))):
            path[:] = [".".join(path)]
    return paths + [[name] for name in header[nested:]]


def _nest(
    paths: Sequence[Sequence[str]], cells: Sequence[Any], join: Callable[[dict[str, Any]], Any]
) -> dict[str, Any]:
    """Puts each cell at its path. `join` makes an inner object of its fields."""
    fields: dict[str, list[Any]] = {}
    for (key, *rest), cell in zip(paths, cells, strict=True):
        fields.setdefault(key, []).append((rest, cell))
    return {
        key: join(_nest([p for p, _ in own], [c for _, c in own], join)) if own[0][0] else own[0][1]
        for key, own in fields.items()
    }


def _strings(column: Any) -> pa.Array:
    """Returns a column as text, with nulls where it has them."""
    if not isinstance(column, list):
        column = column.to_pylist()
    with contextlib.suppress(pa.ArrowException, UnicodeError):
        return pa.array(column, pa.string())
    # JSON can hold half of an emoji, which UTF-8 cannot. It is written as JSON had it.
    texts = (text.encode(errors="backslashreplace") for text in as_strings(column))
    cells = [None if cell is None else text for cell, text in zip(column, texts, strict=True)]
    return pa.array(cells, pa.string())


def _inert(column: Any) -> pa.Array:
    """Keeps a spreadsheet from running a text as a formula."""
    if isinstance(column, pa.FloatingPointArray | pa.IntegerArray):
        return column
    texts = column if isinstance(column, pa.StringArray) else _strings(column)
    risky = compute.match_substring_regex(texts, f"^{FORMULA}")
    if not compute.any(risky).as_py():
        return texts
    risky = compute.and_not(risky, compute.match_substring_regex(texts, _NUMBER))
    return compute.if_else(risky, compute.binary_join_element_wise("'", texts, ""), texts)


def _write_delimited(path: Path, table: Table, delimiter: str, start: bytes) -> None:
    from pyarrow import csv

    options = csv.WriteOptions(include_header=False, delimiter=delimiter, batch_size=2**13)

    def write(columns: list[Any]) -> None:
        csv.write_csv(pa.table(list(map(_inert, columns)), table.header), file, options)

    with path.open("wb") as file:
        file.write(start)
        write([[name] for name in table.header])
        for batch in table.batches():
            write(batch.columns)


def _rows(table: Table) -> Iterator[tuple[int, tuple[Any, ...]]]:
    for batch in table.batches():
        columns = map(batch.values, range(len(table.header)))
        yield from zip(batch.numbers, zip(*columns, strict=True), strict=True)


def _write_json_lines(path: Path, table: Table, paths: list[list[str]]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for _, row in _rows(table):
            cells = [None if cell != cell else cell for cell in row]  # JSON has no NaN.
            if table.is_nested:
                record = _nest(paths, cells, dict)
            else:
                record = dict(zip(table.header, cells, strict=True))
            file.write(encode(record) + "\n")


def _write_workbook(path: Path, table: Table) -> None:
    import xlsxwriter

    with tempfile.TemporaryDirectory() as scratch:
        options = {
            "constant_memory": True,
            "tmpdir": scratch,
            "use_zip64": True,
            "default_date_format": "yyyy-mm-dd hh:mm:ss",
        }
        book = xlsxwriter.Workbook(path, options)
        sheet = book.add_worksheet()
        # Left to itself, XlsxWriter makes formulas and links of some strings.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, table.header)
        for index, (number, row) in enumerate(_rows(table), 1):
            if sheet.write_row(index, 0, list(map(_excel_cell, row))):
                raise ValueError(
                    f"{table.name}, row {number:,}: a workbook holds at most {_EXCEL_ROWS:,} rows, "
                    f"and {_EXCEL_CHARACTERS:,} characters in a cell. Write .csv or .parquet."
                )
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(str(error)) from error


def _excel_cell(cell: Any) -> Any:
    """Returns what Excel holds exactly as it is, and anything else as text."""
    if isinstance(cell, int):
        is_held = abs(cell) < 10**_EXCEL_DIGITS
    elif isinstance(cell, float):
        is_held = math.isfinite(cell)
    else:
        is_held = isinstance(cell, datetime.datetime) and cell.tzinfo is None and cell.year > 1900
    return (
        cell
        if is_held
        else as_strings([cell])[0].encode(errors="backslashreplace").decode() or None
    )


def _types(table: Table) -> list[pa.DataType]:
    """Returns a type for each column that holds all of it, which takes a pass over the file."""
    kinds: list[set[type]] = [set() for _ in table.header]
    for batch in table.batches():
        if not isinstance(batch.columns[0], list):
            return [column.type for column in batch.columns]
        for found, column in zip(kinds, batch.columns, strict=True):
            found.update(map(type, column))
            if int in found and any(type(cell) is int and abs(cell) >= 2**63 for cell in column):
                found.add(str)
    kinds = [found - {type(None)} - ({int} if float in found else set()) for found in kinds]
    return [_PLAIN_TYPES.get(k.pop(), pa.string()) if len(k) == 1 else pa.string() for k in kinds]


def _write_parquet(
    path: Path, table: Table, paths: list[list[str]], types: Sequence[pa.DataType]
) -> None:
    from pyarrow import parquet

    def typed(column: Any, kind: pa.DataType) -> pa.Array:
        if not isinstance(column, list):
            return column
        return _strings(column) if kind == pa.string() else pa.array(column, kind)

    def struct(fields: dict[str, pa.Array]) -> pa.Array:
        return pa.StructArray.from_arrays(list(fields.values()), list(fields))

    schema = pa.schema(_nest(paths, types, pa.struct))
    with parquet.ParquetWriter(path, schema) as writer:
        for batch in table.batches():
            columns = _nest(paths, list(map(typed, batch.columns, types)), struct)
            writer.write_table(pa.table(columns, schema=schema))
