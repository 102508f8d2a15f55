"""Workbooks (.xlsx, .xlsb, .xls and .ods): the values of one sheet."""

import datetime
from typing import Any

import python_calamine as calamine

from keras_bam.data.formats.grid import open_sheet
from keras_bam.data.options import ReadOptions
from keras_bam.data.sources import File
from keras_bam.data.table import Table

_EXACT_INTEGERS = 2**53


def open_workbook(file: File, options: ReadOptions) -> Table:
    """Opens the sheet that is named, or the only one that can be meant."""
    try:
        # Given a path, calamine would trust its suffix.
        with file.path.open("rb") as stream:
            book = calamine.CalamineWorkbook.from_filelike(stream)
        sheets = {
            sheet.name: _rows(book, sheet.name)
            for sheet in book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
            and (options.sheet or sheet.visible == calamine.SheetVisibleEnum.Visible)
        }
    except calamine.CalamineError as error:
        raise ValueError(
            f"{file.name} cannot be read as a workbook ({error!s:.200}). "
            "If it has a password, save it without one."
        ) from error
    return open_sheet(file.name, sheets, options)


def _rows(book: calamine.CalamineWorkbook, title: str) -> list[list[Any]]:
    """Returns a sheet's rows. Cells that are merged down a column each get the value."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # An .ods.
        sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    for row in rows:
        row[:] = map(_value, row)
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return rows


def _value(cell: Any) -> Any:
    """Makes whole numbers integers, and gives a date the type of the times in its column."""
    if type(cell) is float and cell.is_integer() and abs(cell) < _EXACT_INTEGERS:
        return int(cell)
    if type(cell) is datetime.date:
        return datetime.datetime.combine(cell, datetime.time())
    return cell
