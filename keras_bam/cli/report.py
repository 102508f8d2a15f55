"""Write one page about a file of reviews: its complaints, its praise and its sentiment."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

import keras_bam
from keras_bam.cli import complaints, files
from keras_bam.cli.messages import tell

if TYPE_CHECKING:
    from keras_bam.data.rows import Rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    files.add_model(parser)
    files.add_data(parser, labelled=True)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="R.html", help="where to write it")
    add("--category-column", metavar="NAME", help="rank complaints within each of its values")
    add("--date-column", metavar="NAME", help="default: one with a usual name; 'none' for none")
    complaints.add_options(parser)


def run(options: argparse.Namespace) -> None:
    """Writes the page."""
    files.check_output(options.output, [".html"], options.data)
    is_named = bool(options.label_column or options.label_map)
    rows = _read(options, is_named)
    tell(rows)
    dates = _dates(rows, options.date_column)
    categories = options.category_column and rows.column(options.category_column, "category")

    model = files.load_model(options)
    finds = model.task.must_find_aspects(rows.inputs)
    if finds and any(label is not None for label in rows.labels):
        tell("The labels are not used. This model labels aspects, and these rows have none.")
    report = model.report(
        rows.only(["text"] if finds else model.task.fields).inputs,
        _labels(rows, model.classes, options, is_named),
        categories=categories,
        dates=dates,
        title=Path(rows.source).name,
        **complaints.keywords(options),
    )
    report.save(options.output)
    tell(f"Saved {options.output}")


def _read(options: argparse.Namespace, is_named: bool) -> "Rows":
    """Reads the rows; without their labels, if those cannot be read and were not asked for."""
    try:
        return keras_bam.read(options.data, **files.read_options(options))
    except ValueError as error:
        if is_named or options.data == "-":  # Standard input can be read only once.
            raise
        rows = keras_bam.read(options.data, labelled=False, **files.read_options(options))
        tell(f"The labels are not used. {error}")
        return rows


def _dates(rows: "Rows", named: str | None) -> list[Any] | None:
    """Returns the dates; or none, if a column that was not asked for is ambiguous."""
    from keras_bam.data import names
    from keras_bam.report.periods import read_days

    usual = next((name for name in rows.columns if names.plain(name) in names.DATES), "none")
    if (named or usual) == "none":
        return None
    dates = rows.column(named or usual, "date")
    try:
        read_days(dates)
    except ValueError as error:
        if named:
            raise
        tell(f"The dates are not used. {error}")
        return None
    return dates


def _labels(
    rows: "Rows", classes: list[Any], options: argparse.Namespace, is_named: bool
) -> list[Any] | None:
    """Returns the labels; or none, if a column that was not asked for has other classes."""
    try:
        return files.with_classes(rows, classes, options).labels
    except ValueError as error:
        if is_named:
            raise
        tell(f"The labels are not used. {error}")
        return None
