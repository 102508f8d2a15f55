"""Label texts: one result for each row, in order."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import keras_bam
from keras_bam import terminal
from keras_bam.cli import files
from keras_bam.data import tables
from keras_bam.results import Label, Prediction

_TEXT_WIDTH = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    parser.add_argument("model", type=Path, metavar="M.keras", help="a saved model")
    files.add_data(parser, labelled=False)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help="a .csv, .tsv or .jsonl file for your columns and the results; "
        "by default a table to a terminal, or JSON Lines to a pipe",
    )


def run(options: argparse.Namespace) -> None:
    """Writes the results where they were asked for."""
    if options.output:
        files.check_output(options.output, tables.OUTPUT_SUFFIXES, options.data)
    table = tables.read_table(options.data)
    texts = table.column(options.text_column, "--text-column")
    model = keras_bam.load(options.model)
    results = model.classify(texts)

    if options.output:
        _write_beside(table, results, model.classes, options.output)
    elif sys.stdout.isatty():
        rows = [
            [
                "" if r.label is None else str(r.label),
                f"{r.score:.2f}",
                terminal.shorten(text, _TEXT_WIDTH),
            ]
            for r, text in zip(results, texts, strict=True)
        ]
        print(terminal.table([["label", "score", "text"], *rows]))
    else:
        records = (
            {"label": r.label, "score": r.score, "probabilities": r.probabilities} for r in results
        )
        tables.write_json_lines(sys.stdout, records)


def _write_beside(
    table: tables.Table, results: Sequence[Prediction], classes: Sequence[Label], path: Path
) -> None:
    """Writes the user's columns, then ours. No column takes the place of another."""
    header: list[str] = []
    for name in [*table.header, "label", "score", *(f"probability_{c}" for c in classes)]:
        is_ours = len(header) >= len(table.header)
        while name in header or (is_ours and name.casefold() in map(str.casefold, header)):
            name = f"predicted_{name}" if is_ours else f"{name}_"
        header.append(name)
    rows = (
        [*row, result.label, result.score, *result.probabilities.values()]
        for row, result in zip(table.rows, results, strict=True)
    )
    tables.write_table(path, header, rows)
