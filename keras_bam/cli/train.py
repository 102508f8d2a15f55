"""Train a model on labelled texts, and print how it does on held-out rows."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import keras_bam
from keras_bam import extras
from keras_bam.cli import files
from keras_bam.options import BamOptions, BdptOptions
from keras_bam.results import held_out_summary
from keras_bam.startup import import_quietly

if TYPE_CHECKING:
    from keras_bam.data.rows import Rows

_OPTIONS: dict[str, type[BamOptions | BdptOptions]] = {"bam": BamOptions, "bdpt": BdptOptions}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    files.add_data(parser, labelled=True)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="M.keras", help="where to save it")
    add("--test", metavar="DATA", help="rows to score the finished model on, read as DATA is")
    add("--model", choices=_OPTIONS, help="default: bam, or bdpt if a backbone is named")
    presets = sorted({name for kind in _OPTIONS.values() for name in kind.PRESETS})
    add("--preset", choices=presets, default="default", help="'paper' is the model as printed")
    add("--epochs", type=int, metavar="N", help="default: as suits the model and the data")
    add("--seed", type=int, default=BamOptions.seed, metavar="N", help="default: %(default)s")
    add("--tensorboard", metavar="DIR", help="write TensorBoard logs there")
    add("-q", "--quiet", action="store_true", help="show no progress")

    add = parser.add_argument_group("BAM").add_argument
    add("--words", type=Path, metavar="FILE", help="words of your own to keep whole, one a line")
    add(
        "--vectors", metavar="SOURCE", help="fasttext (the default), word2vec, or a file of vectors"
    )
    add = parser.add_argument_group("BDPT").add_argument
    add("--backbone", metavar="NAME", help="hf://owner/model, a KerasHub preset or a folder")
    add("--parser", metavar="NAME", help="a spaCy pipeline's name or folder")
    add("--syntax", action=argparse.BooleanOptionalAction, help="without it, no parser is needed")


def run(options: argparse.Namespace) -> None:
    """Trains and saves."""
    files.check_output(options.output, [".keras"], options.data, options.test)
    kind, settings = _choose_model(options)
    rows, test = _read(options, kind)
    if options.tensorboard:
        extras.require("tensorboard", "tensorboard")

    import_quietly("keras")  # Only now, so that a fault in the data is told at once.
    import keras

    from keras_bam.training import distribution
    from keras_bam.training.progress import Progress

    strategy = distribution.strategy_for_this_machine()
    with strategy.scope():
        model = getattr(keras_bam, kind.upper())(settings)
    is_chief = distribution.is_chief(strategy)
    callbacks: list[keras.callbacks.Callback] = [] if options.quiet else [Progress(bar=True)]
    if options.tensorboard and is_chief:
        callbacks.append(keras.callbacks.TensorBoard(options.tensorboard, write_graph=False))
    backup = options.output.with_name(f"{options.output.name}.backup")
    model.fit(
        rows.inputs,
        rows.labels,
        epochs=options.epochs,
        verbose=0,
        callbacks=callbacks,
        backup=backup,
    )
    model.save(options.output)
    print(held_out_summary(model.held_out))
    if test:
        print(f"Test {model.evaluate(test.inputs, test.labels)}")
    if is_chief and not options.quiet:
        files.tell(f"Saved {options.output}")


def _choose_model(options: argparse.Namespace) -> tuple[str, BamOptions | BdptOptions]:
    kind = options.model or ("bdpt" if options.backbone else "bam")
    flags = ("words", "vectors", "backbone", "parser", "syntax", "seed")
    given = {name: value for name in flags if (value := getattr(options, name)) is not None}
    if foreign := [name for name in given if not hasattr(_OPTIONS[kind], name)]:
        raise ValueError(f"--{foreign[0]} is not an option of --model {kind}.")
    if options.words:
        from keras_bam.data.decoding import check_text

        given["words"] = check_text(str(options.words), options.words).whole().splitlines()
    return kind, _OPTIONS[kind].from_preset(options.preset, **given)


def _read(options: argparse.Namespace, kind: str) -> tuple["Rows", "Rows | None"]:
    """Returns the training rows and the test rows, and says what they are."""
    from keras_bam.data.classes import find_classes

    def clean(path: str) -> "Rows":
        rows = keras_bam.read(path, **files.read_options(options))
        return rows.only(list(rows.inputs)[: 1 if kind == "bam" else 2]).clean()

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
