"""Show which words decided each text's label."""

import argparse
import json
from pathlib import Path

from keras_bam.cli import files
from keras_bam.core.formats import is_classifier_name
from keras_bam.core.terminal import has_colour


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    add = parser.add_argument
    add(
        "texts",
        nargs="+",
        metavar="TEXT",
        help="the texts, after an optional M.keras",
    )
    add("--aspect", metavar="TERM", help="for a model of aspects: the term, in each text")
    add("--parent", metavar="TEXT", help="for a model of replies: what the texts reply to")
    add("--label", metavar="NAME", help="for a model of several labels: explain this one alone")
    add("-o", "--output", type=Path, metavar="PAGE.html", help="write a page")
    add("--json", action="store_true", help="print every word, as JSON Lines")


def run(options: argparse.Namespace) -> None:
    """Prints the explanations, or writes them as a page."""
    has_model = options.texts[0].endswith(".keras") or is_classifier_name(options.texts[0])
    options.model = options.texts.pop(0) if has_model else None
    if not options.texts:
        raise ValueError("Give a text to explain, after the model.")
    if options.output:
        files.check_output(options.output, [".html"], options.model)
    model = files.load_model(options)
    inputs = {"text": options.texts}
    for field in ("aspect", "parent"):
        if (given := getattr(options, field)) is not None:
            inputs[field] = [given] * len(options.texts)
        if (field in inputs) != (field in model.task.fields):
            raise ValueError(f"This model {'takes no' if field in inputs else 'needs'} --{field}.")

    classes = {str(label): label for label in model.classes}
    explanations = model.explain(inputs, classes.get(options.label, options.label))
    if options.output:
        explanations.save(options.output)
    elif options.json:
        print(*(json.dumps(one.as_dict(), ensure_ascii=False) for one in explanations), sep="\n")
    else:
        print(*(one.as_text(has_colour()) for one in explanations), sep="\n\n")
