"""Tells a format by its contents, as names are often wrong and standard input has none."""

import dataclasses
import re
from collections.abc import Sequence

from keras_bam.data.decoding import TextFile, check_text
from keras_bam.data.formats import aspects, delimited, folders, lines, records, rumoureval
from keras_bam.data.options import ReadOptions
from keras_bam.data.sources import File, is_workbook
from keras_bam.data.table import Table

_JSON = re.compile(r'\s*(\{\s*"[^\n]*"\s*:|\[\s*(\[\s*[\["\d]|\{\s*"|"[^\n]*"\s*[,\]]))')
_HTML = re.compile(
    r"(?is)\s*(<\?xml.*?>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|meta|style|table)\b"
)
_XML = re.compile(r"\s*<(\?xml|!DOCTYPE|sentences|Reviews|Workbook)")
_UNREADABLE = {
    b"MIME-Version:": "is a web archive. Save it as .xlsx or CSV",
    b"PK\x03\x04": "is an archive within a folder or an archive. Unpack it first",
    b"\x1f\x8b": "is an archive within a folder or an archive. Unpack it first",
}


def open_table(name: str, files: Sequence[File], options: ReadOptions) -> Table:
    """Opens one file, or the files of the folder or archive called `name`."""
    if rumoureval.has_threads(files):
        return rumoureval.open_threads(name, files)
    if len(files) == 1:
        return _open_file(files[0], options)
    return folders.open_classes(name, files, options, _open_file)


def _open_file(file: File, options: ReadOptions) -> Table:
    # A reader is imported only for its own files, to keep the start of a command short.
    if file.starts_with(b"PAR1"):
        from keras_bam.data.formats.parquet import open_parquet

        return open_parquet(file)
    if is_workbook(file):
        from keras_bam.data.formats.workbook import open_workbook

        return open_workbook(file, options)
    for magic, advice in _UNREADABLE.items():
        if file.starts_with(magic):
            raise ValueError(f"{file.name} {advice}.")

    text = check_text(file.name, file.path, options.encoding)
    table = _open_text(text, file.index.suffix.lower(), options)
    return dataclasses.replace(table, notes=[*text.notes, *table.notes])


def _open_text(text: TextFile, suffix: str, options: ReadOptions) -> Table:
    start = text.start()
    if not start:
        raise ValueError(f"{text.name} is empty.")
    if start.count("\0") > len(start) / 1000 + 1:
        raise ValueError(f"{text.name} is not text, a workbook, Parquet or an archive.")
    if suffix in (".json", ".jsonl", ".ndjson") or (suffix != ".csv" and _JSON.match(start)):
        return records.open_json(text, options)
    is_html = suffix in (".html", ".htm") or _HTML.match(start)
    if is_html or suffix == ".xml" or _XML.match(start):
        from keras_bam.data.formats import markup

        return markup.open_html(text, options) if is_html else markup.open_xml(text, options)
    if lines.is_fasttext(start):
        return lines.open_fasttext(text)
    return (
        aspects.open_aspects(text)
        or lines.open_label_last(text)
        or delimited.open_delimited(text, suffix, options)
        or lines.open_lines(text)
    )
