"""A file for each class (`pos.txt`, `neg.txt`), or a folder for each, with a text a file."""

import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath

from keras_bam.data import names
from keras_bam.data.column_detection import detect_columns
from keras_bam.data.decoding import DamagedTextError, check_text
from keras_bam.data.options import ReadOptions
from keras_bam.data.sources import File
from keras_bam.data.table import Batch, Table

_HEADER = ["file", "text", "label"]
_FILES_NAMED = 20
_SPLITS = {"train", "training", "test", "dev", "val", "valid", "validation"}
_TABLES = (
    *(".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".json", ".jsonl", ".parquet", ".xml", ".zip", ".gz"),
)

_Opener = Callable[[File, ReadOptions], Table]


def open_classes(name: str, files: Sequence[File], options: ReadOptions, opener: _Opener) -> Table:
    """Opens several files as one table, labelled by their names or their folders' names."""
    root = os.path.commonpath([file.index.relative_to(file.index.anchor) for file in files])
    indices = {file: file.index.relative_to(file.index.anchor + root) for file in files}
    inner = {file: index for file, index in indices.items() if len(index.parts) > 1}
    labels = {file: _class_in(index) for file, index in indices.items()}

    if inner and all(map(_is_one_text, inner.values())):
        table = _from_folders(name, inner, options)
        used = list(inner)
    elif not inner and len(set(filter(None, labels.values()))) > 1:
        used = [file for file in files if labels[file]]
        table = _from_files(name, {file: labels[file] for file in used}, options, opener)
    else:
        tops = list(dict.fromkeys(index.parts[0] for index in indices.values()))
        raise ValueError(
            f"{name} holds {_listed(tops)}. Name one file; or a folder that has pos.txt and "
            "neg.txt, or a folder of texts for each class."
        )
    if unused := sorted(str(indices[file]) for file in indices.keys() - used):
        notes = [*table.notes, f"Files passed over: {_listed(unused)}"]
        return dataclasses.replace(table, notes=notes)
    return table


def _class_in(index: PurePosixPath) -> str:
    """Returns the class that a file such as `pos.txt` or `rt-polarity.neg` is named for."""
    parts = [part for part in (index.stem, index.suffix[1:]) if names.plain(part) in names.CLASSES]
    return "".join(parts[:1])


def _is_one_text(index: PurePosixPath) -> bool:
    is_in_class = len(index.parts) == 2 and index.parts[0].lower() not in _SPLITS
    return is_in_class and index.suffix.lower() not in _TABLES


def _from_folders(name: str, indices: dict[File, PurePosixPath], options: ReadOptions) -> Table:
    rows, damaged = [], []
    for file, index in indices.items():
        try:
            text = check_text(file.name, file.path, options.encoding).whole().strip()
        except DamagedTextError:
            text = ""
            damaged.append(str(index))
        rows.append([str(index), text, index.parts[0]])
    if 2 * len(damaged) > len(rows):
        raise ValueError(
            f"{name}: most files cannot be read as text, such as {_listed(damaged[:3])}. "
            "Name their encoding with `encoding=`."
        )
    notes = []
    if damaged:
        notes.append(f"Damaged files, whose text is left blank: {_listed(damaged)}")
    return Table.from_rows(name, _HEADER, rows, notes=notes)


def _from_files(name: str, labels: dict[File, str], options: ReadOptions, opener: _Opener) -> Table:
    opened = {
        file: detect_columns(opener(file, options), ReadOptions(), labelled=False)
        for file in labels
    }

    def batches() -> Iterator[Batch]:
        for file, columns in opened.items():
            for batch in columns.table.batches():
                texts, rows = columns.inputs(batch)["text"], len(batch.numbers)
                yield Batch(batch.numbers, [[file.index.name] * rows, texts, [labels[file]] * rows])

    tables = [columns.table for columns in opened.values()]
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    return Table(name, _HEADER, batches, sum(table.size for table in tables), notes)


def _listed(files: Sequence[str]) -> str:
    more = len(files) - _FILES_NAMED
    return ", ".join(files[:_FILES_NAMED]) + (f", and {more:,} more" if more > 0 else "")
