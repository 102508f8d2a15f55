"""Train a model on labelled texts, and print how it does on held-out rows."""

import argparse
import sys
from pathlib import Path

import keras_bam
from keras_bam.cli import files
from keras_bam.options import PRESETS, BamOptions
from keras_bam.results import held_out_summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    files.add_data(parser, labelled=True)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="M.keras", help="where to save it")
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
    files.check_output(options.output, [".keras"], options.data)
    texts, labels = files.read_labelled(options)
    words = options.words.read_text(encoding="utf-8-sig").splitlines() if options.words else []
    model = keras_bam.build_bam(
        options.preset, words=words, vectors=options.vectors, seed=options.seed
    )

    from keras_bam.training.progress import Progress  # After the arguments, as it needs Keras.

    progress = [] if options.quiet else [Progress(bar=True)]
    if progress:
        print(f"Learning from {len(texts):,} rows of {options.data}", file=sys.stderr)
    model.fit(texts, labels, epochs=options.epochs, callbacks=progress, verbose=0)
    model.save(options.output)
    print(held_out_summary(model.held_out))
    if progress:
        print(f"Saved {options.output}", file=sys.stderr)
