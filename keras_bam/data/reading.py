"""The one way from a path to rows, for programs and for every command."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from typing import Any

from keras_bam.data import formats, label_checks, names
from keras_bam.data.columns import Columns
from keras_bam.data.labels import LabelMap, spellings
from keras_bam.data.options import ReadOptions
from keras_bam.data.rows import Rows
from keras_bam.data.sources import name_of, plain_files
from keras_bam.data.table import unique_names


def read(path: str | os.PathLike[str], labelled: bool = True, **options: Any) -> Rows:
    """Reads a file, a folder or an archive; or standard input, for `"-"`.

    Every row of data is kept, in order. `read(path).clean()` gives those that are fit to train on.

    Args:
        path: Where the data is.
        labelled: Whether to look for labels.
        **options: Any of `keras_bam.data.options.ReadOptions`.

    Raises:
        ValueError: The data is damaged or ambiguous. The message says where, and why.
    """
    settings = ReadOptions(**options)
    label_map = LabelMap(settings.label_map) if settings.label_map else None
    with open_columns(path, settings, labelled) as columns:
        rows = _gather(columns)
    if label_map:
        return _rename_labels(_with_one_spelling(rows), label_map)
    place = columns.places.get("label")
    name = "" if place is None else columns.table.header[place]
    label_checks.check_single_labels(rows, are_ratings=names.is_rating(name))
    rows = _with_one_spelling(rows)
    label_checks.check_edges(rows)
    return rows


@contextlib.contextmanager
def open_columns(
    path: str | os.PathLike[str], options: ReadOptions, labelled: bool = True
) -> Iterator[Columns]:
    """Yields the table at `path` with its columns found, to be read a batch at a time."""
    with plain_files(path) as files:
        table = formats.open_table(name_of(path), files, options)
        yield Columns.find(table, options.columns, labelled)


def _gather(columns: Columns) -> Rows:
    """Reads a whole table into memory."""
    table, place = columns.table, columns.places.get("label")
    inputs: dict[str, list[Any]] = {"text": []}
    cells: dict[str, list[Any]] = {name: [] for name in unique_names(table.header)}
    numbers: list[int] = []
    labels: list[str] = []
    for batch in table.batches():
        numbers += batch.numbers
        labels += columns.labels(batch)
        for role, values in columns.inputs(batch).items():
            inputs.setdefault(role, []).extend(values)
        for index, column in enumerate(cells.values()):
            column += batch.values(index)

    rows = Rows(table.name, inputs, labels, cells, numbers, columns.notes)
    if bare := list(table.bare_texts):
        rows = rows.with_unlabelled({"text": bare, "aspect": [""] * len(bare)})
    if place is not None:
        header = table.header[columns.places["text"]], table.header[place]
        if header[1] in labels:
            pairs = zip(rows.texts, labels, strict=True)
            rows = rows.keep((pair != header for pair in pairs), "repeats of the header")
        rows = label_checks.without_headings_and_totals(rows)
    for unused in table.unused_labels:
        rows = rows.unlabel([label == unused for label in rows.labels], f"labelled {unused}")
    return rows


def _with_one_spelling(rows: Rows) -> Rows:
    spelt = spellings(rows.labels)
    return dataclasses.replace(rows, labels=[spelt[label] for label in rows.labels])


def _rename_labels(rows: Rows, new: LabelMap) -> Rows:
    """Returns `rows` with each label replaced by its entry in `new`."""
    renamed: dict[str | None, Any] = {None: None}
    for number, label in zip(rows.numbers, rows.labels, strict=True):
        try:
            if label not in renamed:
                renamed[label] = new[label]
        except KeyError:
            raise ValueError(
                f"{rows.source}, row {number:,}: the label {label!r:.60} is not in the label map. "
                "Give it a class in `label_map=`, or a blank to set such rows aside."
            ) from None
    return dataclasses.replace(rows, labels=[renamed[label] for label in rows.labels])
