"""Write a model for TF Serving, or for a phone."""

import argparse
from pathlib import Path

import keras_bam
from keras_bam.cli import files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    files.add_model(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write to")
    add(
        "--format",
        choices=["savedmodel", "tflite"],
        default="savedmodel",
        help="savedmodel (the default) is for a server, and tflite for a phone",
    )
    add("--float", action="store_true", help="keep TFLite's weights as floats, not int8")


def run(options: argparse.Namespace) -> None:
    """Exports, and prints where to."""
    from keras_bam.runtime.saved import READY_MADE

    model = keras_bam.load(options.model or READY_MADE)
    print(model.export(options.output, options.format, int8=not options.float))
