"""The arguments that name files, as every command takes them."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from keras_bam.data.tables import read_table


def add_data(parser: argparse.ArgumentParser, labelled: bool) -> None:
    """Adds the data file, and the flags that name its columns."""
    parser.add_argument("data", type=Path, metavar="DATA", help="a .csv or .tsv file with a header")
    parser.add_argument("--text-column", default="text", metavar="NAME", help="default: text")
    if labelled:
        parser.add_argument(
            "--label-column", default="label", metavar="NAME", help="default: label"
        )


def read_labelled(options: argparse.Namespace) -> tuple[list[str], list[str]]:
    """Returns the texts and labels of the rows that have a label.

    Labels that differ only in letter case are one, in its commonest spelling.
    """
    table = read_table(options.data)
    texts = table.column(options.text_column, "--text-column")
    labels = [label.strip() for label in table.column(options.label_column, "--label-column")]
    if not any(labels):
        raise ValueError(f"{options.data} has no row with a label.")
    if blank := labels.count(""):
        print(f"Rows set aside for having no label: {blank:,}", file=sys.stderr)
    labelled = [text for text, label in zip(texts, labels, strict=True) if label]
    spellings = {label.casefold(): label for label, _ in reversed(Counter(labels).most_common())}
    return labelled, [spellings[label.casefold()] for label in labels if label]


def check_output(output: Path, suffixes: Collection[str], data: Path) -> None:
    """Refuses an output that could not be written, before any time is spent on it."""
    if output.suffix not in suffixes:
        raise ValueError(f"The output's name must end in {' or '.join(suffixes)}, but is {output}.")
    if output.exists() and output.samefile(data):
        raise ValueError(f"{output} is the input. Choose another name for the output.")
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if output.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ValueError(f"{output} cannot be written. Choose another place for the output.")
