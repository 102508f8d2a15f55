"""What the two commands that train have in common."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import keras_bam
from keras_bam.cli.messages import tell
from keras_bam.core import extras
from keras_bam.core.options import BamOptions, BdptOptions
from keras_bam.core.startup import import_quietly

if TYPE_CHECKING:
    from keras_bam.training.classifier import TextClassifier


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags of a run, and those of a BAM."""
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="M.keras", help="where to save it")
    add(
        "--epochs",
        type=int,
        metavar="N",
        help="default: early stopping for BAM, and 3 to 10 for BDPT",
    )
    add("--seed", type=int, metavar="N", help=f"default: {BamOptions.seed}")
    add("--tensorboard", metavar="DIR", help="write TensorBoard logs there")
    add("-q", "--quiet", action="store_true", help="show no progress")

    add = parser.add_argument_group("BAM").add_argument
    add(
        "--pretrained",
        action=argparse.BooleanOptionalAction,
        help="start from the ready-made model; default: yes",
    )
    add("--words", type=Path, metavar="FILE", help="a user dictionary, with one word on each line")
    add(
        "--vectors",
        metavar="SOURCE",
        help="svd (the default), fasttext, word2vec, a file of vectors, or a BERT",
    )


def given_options(options: argparse.Namespace) -> dict[str, Any]:
    """Returns the model's options that the flags give."""
    flags = ("pretrained", "words", "vectors", "backbone", "parser", "syntax", "seed")
    given = {name: value for name in flags if (value := getattr(options, name, None)) is not None}
    if options.words:
        from keras_bam.data.decoding import check_text

        given["words"] = check_text(str(options.words), options.words).whole().splitlines()
    return given


def train(
    options: argparse.Namespace, start: BamOptions | BdptOptions | Path, fit: Callable[..., object]
) -> "TextClassifier":
    """Makes a model or opens one, on this machine's devices; calls `fit`; and saves it.

    Args:
        options: The command's arguments.
        start: A new model's options, or a saved model to go on from.
        fit: It is called as `fit(model, **keywords)`.
    """
    if options.tensorboard:
        extras.require("tensorboard", "tensorboard")
    import_quietly("keras")  # Only now, so that a fault in the data is told at once.
    import keras

    from keras_bam.training import distribution
    from keras_bam.training.progress import PROGRESS_ONLY

    strategy = distribution.strategy_for_this_machine()
    with strategy.scope():
        if isinstance(start, Path):
            model = keras_bam.load(start)
        else:
            model = keras_bam.BAM(start) if isinstance(start, BamOptions) else keras_bam.BDPT(start)
    is_chief, callbacks = distribution.is_chief(strategy), []
    if options.tensorboard and is_chief:
        callbacks.append(keras.callbacks.TensorBoard(options.tensorboard, write_graph=False))
    fit(
        model,
        epochs=options.epochs,
        verbose=0 if options.quiet else PROGRESS_ONLY,
        callbacks=callbacks,
        backup=beside(options.output, "backup"),
    )
    model.save(options.output)
    if is_chief and not options.quiet:
        tell(f"Saved {options.output}")
    return model


def beside(output: Path, suffix: str) -> Path:
    """Returns the path of a file that goes with the model."""
    return output.with_name(f"{output.name}.{suffix}")
