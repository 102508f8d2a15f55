"""List a BAM's topics, with their words and their share of the texts."""

import argparse
import dataclasses
import json

import keras_bam
from keras_bam.cli import files
from keras_bam.cli.messages import tell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    files.add_model(parser, optional=False)
    files.add_data(parser, labelled=False, optional=True)
    parser.add_argument("--json", action="store_true", help="print the topics as JSON")


def run(options: argparse.Namespace) -> None:
    """Prints the topics of the training texts; or those of DATA, with typical texts."""
    settings = files.read_options(options)
    texts = keras_bam.read(options.data, labelled=False, **settings).texts if options.data else None
    model = files.load_model(options)
    topics = model.topics(texts)
    if not topics:
        raise ValueError(f"{options.model} has no topics. Only a BAM with a topic model has.")
    if options.json:
        print(json.dumps(list(map(dataclasses.asdict, topics)), ensure_ascii=False))
    else:
        print(*(topic.as_text() for topic in topics), sep="\n")
    if texts is None:
        tell("A model keeps none of its texts. For typical ones, name a file after it.")
