"""Label texts, or find their aspects: one result for each row, in order."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_bam.cli import files
from keras_bam.cli.messages import tell
from keras_bam.data.options import ReadOptions

if TYPE_CHECKING:
    from keras_bam.data.columns import Columns
    from keras_bam.data.table import Batch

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
        help=f"a {', '.join(files.TABLE_SUFFIXES)} file for your columns and the results; "
        "by default a table to a terminal, or JSON Lines to a pipe",
    )
    parser.add_argument(
        "--to-label", type=int, metavar="N", help="write only the N rows most worth labelling next"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")


def run(options: argparse.Namespace) -> None:
    """Writes the results where they were asked for, a batch at a time."""
    from keras_bam.data import answers, reading

    if options.output:
        files.check_output(options.output, files.TABLE_SUFFIXES, options.data)
    chooses = options.to_label is not None
    if chooses and (options.to_label < 1 or not options.output):
        raise ValueError("--to-label takes a number of rows from 1, and a file for them in -o.")
    settings = ReadOptions(**files.read_options(options))
    with reading.open_columns(options.data, settings, labelled=chooses) as columns:
        if not options.quiet:
            tell("\n".join(columns.notes))
        model = files.load_model(options)
        finds = model.task.must_find_aspects(columns.indices)
        if finds and chooses:
            raise ValueError("--to-label needs the aspects. Name them with --aspect-column.")
        if finds and not options.quiet:
            tell("Finding the aspects. To label your own, name them with --aspect-column.")
        to_terminal = not options.output and sys.stdout.isatty()
        parts = _answer(model, columns, finds, bar=not (options.quiet or to_terminal))
        if chooses:
            from keras_bam.cli.to_label import write_rows_to_label

            count = write_rows_to_label(options.output, options.to_label, model, columns, parts)
            tell(f"Wrote {count:,} rows to label to {options.output}")
        elif options.output:
            from keras_bam.data import writing

            batches = (
                answers.beside_aspects(*part, model.task) if finds else answers.beside(*part)
                for part in parts
            )
            added = answers.fields(model.task, finds)
            writing.write_beside(options.output, columns.table, added, batches)
        elif to_terminal:
            _show(columns, model, parts, finds)
        else:
            for _, found in parts:
                lines = answers.aspect_json_lines(found) if finds else answers.json_lines(found)
                sys.stdout.buffer.write(lines)


def _answer(
    model: Any, columns: "Columns", finds: bool, bar: bool
) -> Iterator[tuple["Batch", Any]]:
    """Yields each batch with its `Answers`; or, if it `finds` them, with its aspects."""
    from tqdm import tqdm

    from keras_bam.data.columns import inputs_for

    fields, answer = (["text"], model.find_aspects) if finds else (model.task.fields, model.answer)
    # tqdm draws only on a terminal when `disable` is None.
    settings = {"unit": " rows", "unit_scale": True, "leave": False, "disable": not bar or None}
    with tqdm(total=columns.table.size, **settings) as progress:
        for batch in columns.table.batches():
            where = columns.table.name, batch.numbers
            yield batch, answer(inputs_for(fields, columns.inputs(batch), *where))
            progress.update(len(batch.numbers))


def _show(
    columns: "Columns", model: Any, parts: Iterable[tuple["Batch", Any]], finds: bool
) -> None:
    from keras_bam.core import terminal

    def line(result: Any, text: str) -> list[str]:
        if result is None:
            return ["", "", terminal.shorten(text, _TEXT_WIDTH)]
        label = "" if result.label is None else str(result.label)
        if model.task.multi_label:
            label = ", ".join(map(str, result.labels))
        about = text
        if finds:
            about = f"[{': '.join(filter(None, (result.text, result.opinion)))}] {text}"
        score = "" if result.label is None else f"{result.score:.2f}"
        return [label, score, terminal.shorten(about, _TEXT_WIDTH)]

    widest = [[str(label), "score", ""] for label in [*model.classes, "label"]]
    if model.task.multi_label:  # Most rows have at most two labels.
        widest = [[f"{label}, {label}", score, text] for label, score, text in widest]
    print(terminal.table([["label", "score", "text"]], like=widest))
    for batch, found in parts:
        results = found if finds else [[result] for result in found.each()]
        pairs = zip(results, columns.inputs(batch)["text"], strict=True)
        rows = [line(result, text) for own, text in pairs for result in own or [None]]
        print(terminal.table(rows, like=widest))
