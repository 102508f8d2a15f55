"""Score a model on labelled texts that it has not learnt from."""

import argparse
import json

from keras_bam.cli import files
from keras_bam.cli.messages import tell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    files.add_model(parser)
    files.add_data(parser, labelled=True)
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument(
        "--all-rows", action="store_true", help="also score the rows that it was trained on"
    )


def run(options: argparse.Namespace) -> None:
    """Prints accuracy, macro-F1, the figures of each class and the confusion matrix."""
    model = files.load_model(options)
    rows = files.read_labelled(options.data, options, model.task.multi_label)
    rows = files.with_classes(rows.only(model.task.fields), model.classes, options)
    tell(rows)
    evaluation = model.evaluate(rows, rows.labels, skip_learnt=not options.all_rows)
    for note in evaluation.notes if options.json else ():
        tell(note)
    print(json.dumps(evaluation.as_dict(), ensure_ascii=False) if options.json else evaluation)
