"""Score a model on labelled texts."""

import argparse
import json
from pathlib import Path

import keras_bam
from keras_bam.cli import files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    parser.add_argument("model", type=Path, metavar="M.keras", help="a saved model")
    files.add_data(parser, labelled=True)
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(options: argparse.Namespace) -> None:
    """Prints accuracy, macro-F1, the figures of each class and the confusion matrix."""
    texts, labels = files.read_labelled(options)
    model = keras_bam.load(options.model)
    # A file's labels are text, and a model trained in Python may have numbers.
    by_name = {str(label).casefold(): label for label in model.classes}
    evaluation = model.evaluate(texts, [by_name.get(label.casefold(), label) for label in labels])
    print(json.dumps(evaluation.as_dict(), ensure_ascii=False) if options.json else evaluation)
