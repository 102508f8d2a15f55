"""Label texts: one result for each row, in order."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from keras_bam.cli import files
from keras_bam.data.options import ReadOptions

if TYPE_CHECKING:
    from keras_bam.data.columns import Columns
    from keras_bam.data.table import Batch
    from keras_bam.models.classifier import TextClassifier
    from keras_bam.results import Answers

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
_TEXT_WIDTH = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    files.add_model(parser)
    files.add_data(parser, labelled=False)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help=f"a {', '.join(_SUFFIXES)} file for your columns and the results; "
        "by default a table to a terminal, or JSON Lines to a pipe",
    )
    parser.add_argument("--bfloat16", action="store_true", help="have BDPT compute in bfloat16")
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")


def run(options: argparse.Namespace) -> None:
    """Writes the results where they were asked for, a batch at a time."""
    from keras_bam.data import reading, writing

    if options.output:
        files.check_output(options.output, _SUFFIXES, options.data)
    settings = ReadOptions(**files.read_options(options))
    with reading.open_columns(options.data, settings, labelled=False) as columns:
        if not options.quiet:
            files.tell("\n".join(columns.notes))
        model = files.load_model(options)
        if options.bfloat16 and hasattr(model, "use_bfloat16"):
            model.use_bfloat16()
        to_terminal = not options.output and sys.stdout.isatty()
        parts = _answer(model, columns, bar=not (options.quiet or to_terminal))
        if options.output:
            writing.write_beside(options.output, columns.table, model.classes, parts)
        elif to_terminal:
            _show(columns, model, parts)
        else:
            for _, answers in parts:
                sys.stdout.buffer.write(writing.json_lines(answers))


def _answer(
    model: "TextClassifier", columns: "Columns", bar: bool
) -> Iterator[tuple["Batch", "Answers"]]:
    from tqdm import tqdm

    from keras_bam.data.columns import inputs_for

    # tqdm draws only on a terminal when `disable` is None.
    settings = {"unit": " rows", "unit_scale": True, "leave": False, "disable": not bar or None}
    with tqdm(total=columns.table.size, **settings) as progress:
        for batch in columns.table.batches():
            where = columns.table.name, batch.numbers
            yield batch, model.answer(inputs_for(model.task.roles, columns.inputs(batch), *where))
            progress.update(len(batch.numbers))


def _show(
    columns: "Columns", model: "TextClassifier", parts: Iterable[tuple["Batch", "Answers"]]
) -> None:
    from keras_bam import terminal

    widest = [[str(label), "score", ""] for label in [*model.classes, "label"]]
    print(terminal.table([["label", "score", "text"]], like=widest))
    for batch, answers in parts:
        rows = [
            [
                "" if result.label is None else str(result.label),
                f"{result.score:.2f}",
                terminal.shorten(text, _TEXT_WIDTH),
            ]
            for result, text in zip(answers.each(), columns.inputs(batch)["text"], strict=True)
        ]
        print(terminal.table(rows, like=widest))
