"""Train a BAM on a larger model's answers. The texts need no labels."""

import argparse
import os
from typing import TYPE_CHECKING, Any

import keras_bam
from keras_bam.cli import files, training
from keras_bam.cli.messages import tell
from keras_bam.core.options import ENOUGH_TEXTS, BamOptions

if TYPE_CHECKING:
    from keras_bam.bam.model import BAM


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    files.add_data(parser, labelled=False)
    training.add_arguments(parser)
    group = parser.add_argument_group("teacher", "By default, the columns probability_CLASS.")
    add = group.add_mutually_exclusive_group().add_argument
    add("--teacher", metavar="NAME", help="a .keras file, or a classifier's folder or hf://…")
    add("--probability-columns", nargs="+", metavar="NAME", help="one for each class")
    add = group.add_argument
    add("--label-map", metavar="RULES", help="rename its classes, as in LABEL_0=bad,LABEL_1=good")
    add("--multi-label", action="store_true", help="the columns are of several labels a text")
    add(
        "--augment-to",
        type=int,
        default=ENOUGH_TEXTS,
        metavar="N",
        help="with fewer texts, also ask about their parts; default: %(default)s",
    )


def run(options: argparse.Namespace) -> None:
    """Trains and saves, and prints how often the student agrees with its teacher."""
    from keras_bam.data.probabilities import read_probabilities

    teacher_file = options.teacher if os.path.isfile(options.teacher or "") else None
    files.check_output(options.output, [".keras"], options.data, teacher_file)
    settings = BamOptions(**training.given_options(options))
    rows = keras_bam.read(options.data, labelled=False, **files.read_options(options, False))
    rows = rows.keep(map(str.strip, rows.texts), "with a blank text")
    tell(rows)
    teacher = options.teacher or read_probabilities(
        rows, options.probability_columns, options.multi_label
    )

    def fit(student: "BAM", **run: Any) -> None:
        keras_bam.distil(
            teacher,
            rows.texts,
            student=student,
            augment_to=options.augment_to,
            multi_label=options.multi_label or None,
            label_map=options.label_map,
            answers=training.beside(options.output, "answers"),
            **run,
        )

    if held_out := training.train(options, settings, fit).held_out:
        print(f"Against the teacher, on held-out texts: {held_out}")
