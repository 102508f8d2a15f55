"""List what the reviews in a file complain about, or praise."""

import argparse
import dataclasses
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_bam.cli import files
from keras_bam.cli.messages import tell
from keras_bam.data.options import ReadOptions

if TYPE_CHECKING:
    from keras_bam.data.table import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    files.add_model(parser)
    files.add_data(parser, labelled=False)
    add = parser.add_argument
    hint = f"a {', '.join(files.TABLE_SUFFIXES)} file for your rows, each with its complaints"
    add("-o", "--output", type=Path, metavar="OUT", help=hint)
    add("--praise", action="store_true", help="list praise in the place of complaints")
    add("--json", action="store_true", help="print one list, with each complaint's rows")
    add_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that `report` has too."""
    add = parser.add_argument
    add("--top", type=int, default=10, metavar="N", help="how many to list; default: 10")
    hint = "your own themes, a line each, as in 'No ice: ice machine is broken; out of ice'"
    add("--themes", type=Path, metavar="FILE", help=hint)
    for side in ("negative", "neutral", "positive"):
        hint = f"the classes that are {side}, where their names do not say"
        add(f"--{side}", nargs="+", action="extend", default=[], metavar="CLASS", help=hint)
    add("--language", choices=["en", "zh"], help="to write in; default: that of the reviews")


def keywords(options: argparse.Namespace) -> dict[str, Any]:
    """Returns the flags of `add_options` as keywords."""
    from keras_bam.report.options import ComplaintOptions

    return {
        field.name: getattr(options, field.name) for field in dataclasses.fields(ComplaintOptions)
    }


def run(options: argparse.Namespace) -> None:
    """Prints the list, and writes the rows if that was asked for."""
    from keras_bam.data import reading
    from keras_bam.data.columns import inputs_for

    if options.output:
        files.check_output(options.output, files.TABLE_SUFFIXES, options.data, options.themes)
    settings = ReadOptions(**files.read_options(options))
    with reading.open_columns(options.data, settings, labelled=False) as columns:
        tell("\n".join(columns.notes))
        model, table = files.load_model(options), columns.table
        finds = model.task.must_find_aspects(columns.indices)
        inputs: dict[str, list[Any]] = {
            field: [] for field in (["text"] if finds else model.task.fields)
        }
        for batch in table.batches():
            for field, values in inputs_for(
                [*inputs], columns.inputs(batch), table.name, batch.numbers
            ).items():
                inputs[field] += values
        found = model.complaints(inputs, praise=options.praise, **keywords(options))
        if options.output:
            _write(
                options.output, table, "praise" if options.praise else "complaints", found.by_row()
            )
    print(json.dumps(list(map(vars, found)), ensure_ascii=False) if options.json else found)


def _write(path: Path, table: "Table", column: str, names: list[list[str]]) -> None:
    import pyarrow as pa

    from keras_bam.data import writing
    from keras_bam.data.table import Batch

    def batches() -> Iterator[Batch]:
        cells = map("; ".join, names)
        for batch in table.batches():
            added = pa.array(itertools.islice(cells, len(batch.numbers)), pa.string())
            yield Batch(batch.numbers, [*batch.columns, added])

    writing.write_beside(path, table, {column: pa.string()}, batches())
    tell(f"Saved {path}")
