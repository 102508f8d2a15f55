"""The arguments that name files, as every command takes them."""

import argparse
import dataclasses
import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import keras_bam
from keras_bam.core.formats import HUB_PREFIX, is_classifier_name, is_tflite_export
from keras_bam.data.labels import STARS
from keras_bam.data.options import ReadOptions

if TYPE_CHECKING:
    from keras_bam.data.rows import Rows

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
"""The kinds of file that a command can write the user's rows to."""


def add_model(parser: argparse.ArgumentParser, optional: bool = True) -> None:
    """Adds the saved model."""
    hint = "a saved model, or a classifier as hf://owner/model"
    hint += "; default: the ready-made one" if optional else ""
    parser.add_argument("model", nargs="?" if optional else None, metavar="M.keras", help=hint)


def load_model(options: argparse.Namespace) -> Any:
    """Opens the model to answer with: without TensorFlow, if it is a BAM."""
    from keras_bam.runtime.saved import open_saved_bam

    if options.model is None:
        return keras_bam.pretrained()
    if is_classifier_name(options.model):
        return keras_bam.load(options.model)
    if is_tflite_export(options.model):
        return keras_bam.load_predictor(options.model)
    return open_saved_bam(options.model) or keras_bam.load(options.model)


def with_classes(rows: "Rows", classes: list[Any], options: argparse.Namespace) -> "Rows":
    """Spells the labels as the model does. A ready-made one also takes 好评 or stars."""
    from keras_bam.report.polarity import named_polarities

    if options.model is None or is_classifier_name(options.model):
        own = list(dict.fromkeys(label for label in rows.labels if label is not None))
        pairs = zip(own, named_polarities(own), strict=True)
        names = {label: _spelt(found.name, classes) for label, found in pairs if found is not None}
        rows = dataclasses.replace(rows, labels=[names.get(x, x) for x in rows.labels])
    return rows.with_classes(classes)


def add_data(parser: argparse.ArgumentParser, labelled: bool, optional: bool = False) -> None:
    """Adds the data, and the flags that say how to read it."""
    parser.add_argument(
        "data",
        type=_data,
        nargs="?" if optional else None,
        metavar="DATA",
        help="CSV, TSV, a workbook, JSON, JSON Lines, Parquet, lines of text, a folder of "
        "classes, an archive of any of those, or - for standard input",
    )
    add = parser.add_argument_group(
        "reading", "These are detected automatically, unless you give them."
    )
    add.add_argument("--text-column", metavar="NAME", help="a name, or a number from 1")
    if labelled:
        add.add_argument("--label-column", metavar="NAME", help="a name, or a number from 1")
        add.add_argument(
            "--label-columns", nargs="+", metavar="NAME", help="a column of 0 and 1 for each class"
        )
        add.add_argument(
            "--multi-label",
            action=argparse.BooleanOptionalAction,
            help="can a text have several labels, or none?",
        )
        add.add_argument(
            "--label-map",
            metavar="RULES",
            help=f"rename the labels, as in {STARS}, which 'stars' is short for",
        )
    add.add_argument("--aspect-column", metavar="NAME", help="the term that a row is about")
    add.add_argument("--parent-column", metavar="NAME", help="the text that a row replies to")
    add.add_argument("--encoding", metavar="NAME", help="such as utf-8, gb18030, big5 or cp1252")
    add.add_argument("--header", action=argparse.BooleanOptionalAction, help="is there a header?")
    add.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")


def read_options(options: argparse.Namespace, labelled: bool = True) -> dict[str, Any]:
    """Returns the flags of `add_data` as keywords of `keras_bam.read`."""
    names = (field.name for field in dataclasses.fields(ReadOptions))
    return {name: getattr(options, name, None) for name in names if labelled or "label" not in name}


def read_labelled(path: str, options: argparse.Namespace, multi_label: bool) -> "Rows":
    """Reads rows whose labels must be of the same kind as a model's, or as other rows'."""
    if options.multi_label not in (None, multi_label):
        kind = "several labels" if multi_label else "one label"
        raise ValueError(
            f"The model has {kind} a text, so leave out `multi_label={not multi_label}`."
        )
    return keras_bam.read(path, **read_options(options) | {"multi_label": multi_label}).labelled()


def check_output(output: Path, suffixes: Collection[str], *inputs: str | Path | None) -> None:
    """Refuses an output that could not be written, before any time is spent on it."""
    if output.suffix.lower() not in suffixes:
        raise ValueError(f"The output's name must end in {' or '.join(suffixes)}, but is {output}.")
    if output.exists() and any(_holds(source, output) for source in inputs if source):
        raise ValueError(f"{output} is the input. Choose another name for the output.")
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if output.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ValueError(f"{output} cannot be written. Choose another place for the output.")


def _spelt(polarity: str, classes: list[Any]) -> str:
    return next((name for name in classes if name.upper() == polarity), polarity.lower())


def _data(name: str) -> str:
    if name.endswith(".keras") or name.startswith(HUB_PREFIX):
        raise argparse.ArgumentTypeError(f"{name} is a model. Name a file of texts too.")
    return name


def _holds(source: str | Path, file: Path) -> bool:
    if source == "-":
        return os.path.samestat(os.fstat(0), file.stat())
    if not os.path.exists(source):
        return False
    is_within = file.suffix != ".keras" and Path(source).resolve() in file.resolve().parents
    return is_within or file.samefile(source)
