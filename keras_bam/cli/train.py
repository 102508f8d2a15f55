"""Train a model on labelled texts, and print how it does on held-out rows."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import keras_bam
from keras_bam import extras
from keras_bam.cli import files
from keras_bam.options import PRESETS, BamOptions
from keras_bam.results import held_out_summary
from keras_bam.startup import import_quietly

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
    add("--tensorboard", metavar="DIR", help="write TensorBoard logs there")
    add("-q", "--quiet", action="store_true", help="show no progress")


def run(options: argparse.Namespace) -> None:
    """Trains and saves."""
    files.check_output(options.output, [".keras"], options.data, options.test)
    rows, test = _read(options)
    words = options.words.read_text(encoding="utf-8-sig").splitlines() if options.words else []
    if options.tensorboard:
        extras.require("tensorboard", "tensorboard")

    import_quietly("keras")  # Only now, so that a fault in the data is told at once.
    import keras

    from keras_bam.training import distribution
    from keras_bam.training.progress import Progress

    strategy = distribution.strategy_for_this_machine()
    with strategy.scope():
        model = keras_bam.build_bam(
            options.preset, words=words, vectors=options.vectors, seed=options.seed
        )
    is_chief = distribution.is_chief(strategy)
    callbacks: list[keras.callbacks.Callback] = [] if options.quiet else [Progress(bar=True)]
    if options.tensorboard and is_chief:
        callbacks.append(keras.callbacks.TensorBoard(options.tensorboard, write_graph=False))
    backup = options.output.with_name(f"{options.output.name}.backup")
    settings = {"epochs": options.epochs, "callbacks": callbacks, "backup": backup, "verbose": 0}
    model.fit(rows.inputs, rows.labels, **settings)
    model.save(options.output)
    print(held_out_summary(model.held_out))
    if test:
        print(f"Test {model.evaluate(test.inputs, test.labels)}")
    if is_chief and not options.quiet:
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
