"""Train a model on labelled texts, and print how it does on held-out rows."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import keras_bam
from keras_bam.cli import files, training
from keras_bam.cli.messages import tell
from keras_bam.core.extras import require_tensorflow
from keras_bam.core.formats import BAM_CLASS, opening_model, read_config, saved_task
from keras_bam.core.options import BamOptions, BdptOptions
from keras_bam.core.task import Task

if TYPE_CHECKING:
    from keras_bam.data.rows import Rows

_OPTIONS: dict[str, type[BamOptions | BdptOptions]] = {"bam": BamOptions, "bdpt": BdptOptions}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments."""
    files.add_data(parser, labelled=True)
    training.add_arguments(parser)
    add = parser.add_argument
    add(
        "--from",
        dest="start_from",
        type=Path,
        metavar="OLD.keras",
        help="update this model with the new rows",
    )
    add("--test", metavar="DATA", help="rows to score the finished model on, read as DATA is")
    add("--unlabelled", metavar="DATA", help="more texts, for BAM's words and topics")
    add("--model", choices=_OPTIONS, help="default: bam, or bdpt if a backbone is named")
    presets = sorted({name for kind in _OPTIONS.values() for name in kind.PRESETS})
    add("--preset", choices=presets, help="'paper' is the model as in its paper")

    add = parser.add_argument_group("BDPT").add_argument
    add("--backbone", metavar="NAME", help="hf://owner/model, a KerasHub preset or a folder")
    add("--parser", metavar="NAME", help="a spaCy pipeline's name or folder")
    add("--syntax", action=argparse.BooleanOptionalAction, help="without it, no parser is needed")


def run(options: argparse.Namespace) -> None:
    """Trains and saves."""
    from keras_bam.core.evaluation import held_out_summary

    require_tensorflow()
    files.check_output(options.output, [".keras"], options.data, options.test, options.unlabelled)
    start = options.start_from or _new_options(options)
    if options.start_from:
        if options.model or options.preset or training.given_options(options):
            raise ValueError("A model keeps its own options, so --from takes no others.")
        with opening_model(options.start_from) as archive:
            kind, config = read_config(archive)
        rows, test = _read(options, kind == BAM_CLASS, saved_task(config))
    else:
        rows, test = _read(options, isinstance(start, BamOptions))
    more = {"unlabelled": _read_unlabelled(options, rows)} if options.unlabelled else {}

    model = training.train(
        options, start, lambda model, **run: model.fit(rows, rows.labels, **more, **run)
    )
    print(held_out_summary(model.held_out))
    if test is not None:
        print(f"Test {model.evaluate(test, test.labels)}")


def _new_options(options: argparse.Namespace) -> BamOptions | BdptOptions:
    kind = options.model or ("bdpt" if options.backbone else "bam")
    given = training.given_options(options)
    if foreign := [name for name in given if not hasattr(_OPTIONS[kind], name)]:
        raise ValueError(f"--{foreign[0]} is not an option of --model {kind}.")
    return _OPTIONS[kind].from_preset(options.preset or "default", **given)


def _read(
    options: argparse.Namespace, is_bam: bool, task: Task | None = None
) -> tuple["Rows", "Rows | None"]:
    """Returns the training rows and the test rows, and says what they are."""
    from keras_bam.data.classes import find_classes

    def clean(rows: "Rows") -> "Rows":
        return rows.only(list(rows.inputs)[: 1 if is_bam else 2]).clean()

    if task:
        rows = files.read_labelled(options.data, options, task.multi_label)
    else:
        rows = keras_bam.read(options.data, **files.read_options(options)).labelled()
    rows, test = clean(rows), None
    tell(rows)
    try:
        classes = task.classes if task else find_classes(rows.labels)
    except ValueError as error:
        raise ValueError(f"{rows.source}: {error}") from None
    rows = rows.with_classes(classes)
    if options.test:
        test = files.read_labelled(options.test, options, isinstance(rows.labels[0], tuple))
        test = clean(test).without(rows).with_classes(classes)
        tell(test)
        if not test:
            raise ValueError(f"{test.source}: every row is also in training, so none can test.")
    return rows, test


def _read_unlabelled(options: argparse.Namespace, rows: "Rows") -> dict[str, list[object]]:
    """Returns the unlabelled rows of both files."""
    from keras_bam.data.columns import require_fields

    more = keras_bam.read(options.unlabelled, labelled=False, **files.read_options(options, False))
    tell(more)
    require_fields(list(rows.inputs), more.inputs, more.source)
    return rows.with_unlabelled({field: more.inputs[field] for field in rows.inputs}).unlabelled
