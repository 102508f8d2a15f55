"""The one way from a path to rows, for programs and for every command."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from typing import Any

from keras_bam.data import formats, label_checks, names
from keras_bam.data.column_detection import detect_columns
from keras_bam.data.columns import Columns
from keras_bam.data.formats import opinions
from keras_bam.data.label_sets import LabelCells, list_items, unlisted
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
    label_index = columns.indices.get("label")
    name = "" if label_index is None else columns.table.header[label_index]
    cells, multi_label = LabelCells(rows.labels, names.is_rating(name)), settings.multi_label
    if multi_label is None:
        is_mapped = label_map and all(c in label_map for c in map(unlisted, {*rows.labels}) if c)
        multi_label = not is_mapped and cells.has_several(rows)
    if multi_label:
        return _with_label_sets(rows, cells, label_map)
    return _with_one_label(rows, label_map)


@contextlib.contextmanager
def open_columns(
    path: str | os.PathLike[str], options: ReadOptions, labelled: bool = True
) -> Iterator[Columns]:
    """Yields the table at `path` with its columns found, to be read a batch at a time."""
    with plain_files(path) as files:
        table = formats.open_table(name_of(path), files, options)
        if labelled and not options.columns:
            table = opinions.by_aspect(table) or table
        yield detect_columns(table, options, labelled)


def _gather(columns: Columns) -> Rows:
    """Reads a whole table into memory."""
    table, label_index = columns.table, columns.indices.get("label")
    inputs: dict[str, list[Any]] = {"text": []}
    cells: dict[str, list[Any]] = {name: [] for name in unique_names(table.header)}
    numbers: list[int] = []
    labels: list[str] = []
    for batch in table.batches():
        numbers += batch.numbers
        labels += columns.labels(batch)
        for field, values in columns.inputs(batch).items():
            inputs.setdefault(field, []).extend(values)
        for index, column in enumerate(cells.values()):
            column += batch.values(index)

    rows = Rows(table.name, inputs, labels, cells, numbers, columns.notes, opinions=table.opinions)
    if bare := list(table.bare_texts):
        rows = rows.with_unlabelled({"text": bare, "aspect": [""] * len(bare)})
    if label_index is not None:
        header = table.header[columns.indices["text"]], table.header[label_index]
        if header[1] in labels:
            pairs = zip(rows.texts, labels, strict=True)
            rows = rows.keep((pair != header for pair in pairs), "repeats of the header")
        rows = label_checks.without_headings_and_totals(rows)
    for unused in table.unused_labels:
        rows = rows.unlabel([label == unused for label in rows.labels], f"labelled {unused}")
    return rows


def _with_one_label(rows: Rows, label_map: LabelMap | None) -> Rows:
    """Returns `rows` with a label for each, or `None`."""
    own = {cell: unlisted(cell) for cell in dict.fromkeys(rows.labels)}
    for cell in own:
        if len(list_items(cell) or ()) > 1 and not (label_map and cell in label_map):
            raise ValueError(
                f"{rows.source}, row {rows.numbers[rows.labels.index(cell)]:,}: {cell!r:.60} is "
                "several labels, where one is expected. Keep one; or train a new model with "
                "`multi_label=True`."
            )
    spelt = spellings(map(own.__getitem__, rows.labels))
    rows = dataclasses.replace(rows, labels=[spelt[own[cell]] for cell in rows.labels])
    if label_map:
        return _renamed(rows, label_map)
    label_checks.check_edges(rows)
    return rows


def _with_label_sets(rows: Rows, cells: LabelCells, label_map: LabelMap | None) -> Rows:
    """Returns `rows` with a tuple of labels for each, or `None` for a blank cell."""
    own = {cell: cells.split(cell) for cell in set(rows.labels)}
    sets = [None if own[cell] is None else tuple(own[cell] or ()) for cell in rows.labels]
    notes = ["A text can have several labels"]
    if () in sets:
        notes.append(f"{sets.count(()):,} rows say that their text has none of the labels")
    if None in sets:
        notes.append("A blank means that a row is not labelled yet. For no label at all, write []")
    rows = dataclasses.replace(rows, labels=sets, notes=rows.notes + notes)
    rows = rows.with_names(spellings(label for labels in sets for label in labels or ()))
    return _renamed(rows, label_map) if label_map else rows


def _renamed(rows: Rows, label_map: LabelMap) -> Rows:
    """Returns `rows` with each label replaced by its entry in `label_map`."""
    return rows.with_names(
        {label: label_map[label] for label in rows.label_counts if label in label_map},
        "in the label map. Give it a class in `label_map=`, or a blank to set such rows aside.",
    )
