"""Parses the command line, and turns what goes wrong into one line and an exit status."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence

import keras_bam
from keras_bam.cli import (
    complaints,
    distil,
    evaluate,
    explain,
    export,
    predict,
    report,
    serve,
    topics,
    train,
)
from keras_bam.cli.interrupts import unwinding_on_signals
from keras_bam.cli.messages import tell
from keras_bam.core.extras import MissingExtraError

_COMMANDS = (train, distil, evaluate, predict, explain, topics, complaints, report, export, serve)


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command. Results go to standard output, and messages to standard error."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe gets UTF-8 under any locale. A terminal gets what it can show.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")

    parser = argparse.ArgumentParser(
        prog="keras-bam", description="Sentiment analysis of short Chinese and English texts."
    )
    parser.add_argument("--version", action="version", version=keras_bam.__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run)
        module.add_arguments(command)
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or [""]
    if name in commands.choices:  # This lets a flag stand between an optional model and the data.
        options = commands.choices[name].parse_intermixed_args(rest)
    else:
        options = parser.parse_args(arguments)

    warnings.formatwarning = lambda message, *_, **__: f"keras-bam: note: {message}\n"
    try:
        with unwinding_on_signals():
            options.run(options)
            sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (OSError, ValueError, MissingExtraError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}."
        tell(f"keras-bam: error: {message}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
