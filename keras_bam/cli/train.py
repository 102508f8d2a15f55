"""Train a model on labelled texts, and print how it does on held-out rows."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import keras_bam
from keras_bam.cli import files
from keras_bam.options import PRESETS, BamOptions
from keras_bam.results import held_out_summary

if TYPE_CHECKING:
    from keras_bam.data.rows import Rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    files.add_data(parser, labelled=True)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="M.keras", help="where to save it")
    add("--test", metavar="DATA", help="rows to score the finished model on, read as DATA is")
    add("--model", choices=["bam"], default="bam", help="the kind of model")
    add("--preset", choices=PRESETS, default="default", help="'paper' is the model as printed")
    add("--words", type=Path, metavar="FILE", help="words of your own to keep whole, one a line")
    add(
        "--vectors",
        default=BamOptions.vectors,
        metavar="SOURCE",
        help="fasttext (the default) or word2vec to learn word vectors, or a file of them",
    )
    add("--epochs", type=int, metavar="N", help="default: until the held-out loss stops falling")
    add("--seed", type=int, default=BamOptions.seed, metavar="N", help="default: %(default)s")
    add("-q", "--quiet", action="store_true", help="show no progress")


def run(options: argparse.Namespace) -> None:
    """Trains and saves."""
    files.check_output(options.output, [".keras"], options.data, options.test)
    rows, test = _read(options)
    words = options.words.read_text(encoding="utf-8-sig").splitlines() if options.words else []
    model = keras_bam.build_bam(
        options.preset, words=words, vectors=options.vectors, seed=options.seed
    )

    from keras_bam.training.progress import Progress  # After the arguments, as it needs Keras.

    progress = [] if options.quiet else [Progress(bar=True)]
    model.fit(rows.inputs, rows.labels, epochs=options.epochs, callbacks=progress, verbose=0)
    model.save(options.output)
    print(held_out_summary(model.held_out))
    if test:
        print(f"Test {model.evaluate(test.inputs, test.labels)}")
    if progress:
        files.tell(f"Saved {options.output}")


def _read(options: argparse.Namespace) -> tuple["Rows", "Rows | None"]:
    """Returns the training rows and the test rows, and says what they are."""
    from keras_bam.data.classes import find_classes

    def clean(path: str) -> "Rows":
        return keras_bam.read(path, **files.read_options(options)).only(["text"]).clean()

    rows, test = clean(options.data), None
    files.tell(rows)
    try:
        classes = find_classes(rows.labels)
    except ValueError as error:
        raise ValueError(f"{rows.source}: {error}") from None
    if options.test:
        test = clean(options.test).without(rows).with_classes(classes)
        files.tell(test)
    return rows, test
