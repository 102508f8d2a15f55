"""Excel workbooks: the values of one sheet."""

import contextlib
import dataclasses
import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from keras_bam.data import names
from keras_bam.data.formats.grid import TOP_ROWS, Layout
from keras_bam.data.options import ReadOptions
from keras_bam.data.sources import File
from keras_bam.data.table import Table

_BATCH_ROWS = 2**13
_LAST_ROW = 2**20


def open_workbook(file: File, options: ReadOptions) -> Table:
    """Opens the sheet that is named, or the only one that can be meant."""
    with _opened(file) as book:
        sheets = [s for s in book.worksheets if options.sheet or s.sheet_state == "visible"]
        sizes = {sheet.title: sheet.max_row or 0 for sheet in sheets}
        tops = {sheet.title: list(itertools.islice(_cells(sheet), TOP_ROWS)) for sheet in sheets}
    layouts = {title: _layout(top, options) for title, top in tops.items() if any(top)}
    if not layouts:
        raise ValueError(f"{file.name} is empty.")
    if options.sheet:
        meant = [title for title in layouts if names.plain(title) == names.plain(options.sheet)]
    else:
        meant = [title for title, layout in layouts.items() if layout.known] or list(layouts)
    if len(meant) != 1:
        raise ValueError(f"{file.name} has the sheets {list(layouts)}. Name one with --sheet.")
    title = meant[0]
    layout = layouts[title]

    def rows() -> Iterator[list[Any]]:
        with _opened(file) as book:
            for row in _cells(book[title]):
                yield row + [None] * (layout.width - len(row))

    table = layout.table(file.name, rows, sizes[title], _BATCH_ROWS)
    notes = [f"Read the sheet {title!r}"] * (len(layouts) > 1)
    return dataclasses.replace(table, notes=[*notes, *table.notes])


def _layout(top: list[list[Any]], options: ReadOptions) -> Layout:
    width = max(map(len, top))
    return Layout.find([row + [None] * (width - len(row)) for row in top], options)


def _cells(sheet: Any) -> Iterator[list[Any]]:
    """Yields each row up to its last value, down to the last row that has one."""
    sheet.reset_dimensions()  # Some programs record the wrong ones.
    empty_rows = 0
    for row in itertools.islice(sheet.iter_rows(values_only=True), _LAST_ROW):
        cells = [unescape(cell) if isinstance(cell, str) else cell for cell in row]
        while cells and cells[-1] is None:
            cells.pop()
        if cells:
            yield from ([] for _ in range(empty_rows))
            yield cells
        empty_rows = 0 if cells else empty_rows + 1


@contextlib.contextmanager
def _opened(file: File) -> Iterator[Any]:
    # With defusedxml installed, openpyxl refuses XML entities.
    try:
        with file.path.open("rb") as stream:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # They are about styles, which are not read.
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            yield book
    except Exception as error:  # zipfile, the XML parser and openpyxl each have their own.
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise ValueError(f"{file.name} cannot be read as a workbook ({cause:.200}).") from error
