"""Writes files as other programs do."""

import csv

import openpyxl

import keras_bam


def write(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def reader(folder):
    """Returns a function that saves a file's content in `folder`, and reads it."""

    def read(content, name="data.csv", **options):
        return keras_bam.read(write_tree(folder, {name: content}) / name, **options)

    return read


def write_workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def write_tree(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
