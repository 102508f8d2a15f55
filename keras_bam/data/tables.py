"""Tables on disk: UTF-8 CSV and TSV in, and those or JSON Lines out."""

import csv
import dataclasses
import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

from keras_bam.data.atomic import replacing

OUTPUT_SUFFIXES = (".csv", ".tsv", ".jsonl")

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


@dataclasses.dataclass(frozen=True)
class Table:
    """A file's header and rows, every cell as the text that it is.

    Attributes:
        path: Where it was read from.
        header: The columns' names.
        rows: Each as wide as the header.
    """

    path: Path
    header: list[str]
    rows: list[list[str]]

    def column(self, name: str, flag: str) -> list[str]:
        """Returns the column called `name`, in any case. `flag` names another in an error."""
        wanted = name.strip().casefold()
        places = [i for i, title in enumerate(self.header) if title.strip().casefold() == wanted]
        if len(places) != 1:
            raise ValueError(
                f"{self.path} has {len(places) or 'no'} columns named {name!r}. "
                f"Its header is {self.header!r:.300}. Name the one to use with {flag}."
            )
        return [row[places[0]] for row in self.rows]


def read_table(path: str | os.PathLike[str]) -> Table:
    """Reads a UTF-8 file with a header: split at tabs if it is a .tsv, else at commas."""
    path = Path(path)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = _tsv_rows(file) if path.suffix.lower() == ".tsv" else _csv_rows(file)
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    except csv.Error as error:
        raise ValueError(f"{path}, {error}") from error
    if not any(rows):
        raise ValueError(f"{path} is empty. It needs a header, and a row for each text.")

    header, *rows = rows
    # Where there is one column, an empty line is a blank text, and keeps its place.
    rows = [row or [""] for row in rows if len(header) == 1 or len(row) > 1 or "".join(row).strip()]
    for number, row in enumerate(rows, 2):
        if len(row) != len(header):
            raise ValueError(
                f"{path}, row {number}: found {len(row)} cells under the header {header!r:.300}. "
                "The header must come first, cells must be parted by commas (tabs in a .tsv), "
                "and a text that holds one must be in double quotes."
            )
    return Table(path, header, rows)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Writes the format that `path`'s suffix names, whole or not at all."""
    suffix = path.suffix.lower()
    # Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
    encoding = "utf-8-sig" if suffix == ".csv" else "utf-8"
    with replacing(path) as draft, draft.open("w", encoding=encoding, newline="") as file:
        if suffix == ".jsonl":
            write_json_lines(file, (dict(zip(header, row, strict=True)) for row in rows))
        else:
            writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",")
            writer.writerow(map(_inert, header))
            writer.writerows(map(_inert, row) for row in rows)


def write_json_lines(file: TextIO, records: Iterable[dict[str, Any]]) -> None:
    """Writes one JSON object a line."""
    file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _csv_rows(file: TextIO, delimiter: str = ",") -> list[list[str]]:
    reader = csv.reader(file, delimiter=delimiter, strict=True)
    try:
        return list(reader)
    except csv.Error as error:
        raise csv.Error(
            f"line {reader.line_num}: {error}. Look at or above it for a quote that is not closed."
        ) from error


def _tsv_rows(file: TextIO) -> list[list[str]]:
    # Spreadsheets quote a TSV's cells, and most programs do not. Read as the first kind,
    # a stray quote in the second would swallow rows, so each line that is a whole row
    # is taken as one.
    rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    quoted = (cell for row in rows for cell in row if cell.startswith('"'))
    is_whole = len({len(row) for row in rows if row}) == 1
    if is_whole and not all(re.fullmatch(r'"(?:[^"]|"")*+"', cell) for cell in quoted):
        return rows
    file.seek(0)
    return _csv_rows(file, "\t")


def _inert(value: Any) -> Any:
    """Keeps a spreadsheet from running a text as a formula."""
    is_formula = isinstance(value, str) and value.startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula and not _NUMBER.fullmatch(value) else value
