"""Parses the command line, and turns what goes wrong into one line and an exit status."""

import argparse
import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence

import keras_bam
from keras_bam.cli import distil, evaluate, explain, export, predict, report, serve, topics, train
from keras_bam.core.extras import MissingExtraError

_COMMANDS = (train, distil, evaluate, predict, explain, topics, report, export, serve)
_FLAGS = {"skip_learnt=False": "--all-rows", "int8=False": "--float", "embed=True": "--embedded"}
"""The flags that are not named as their keywords are."""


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
    options = parser.parse_args(arguments)

    warnings.formatwarning = lambda message, *_, **__: f"keras-bam: note: {message}\n"
    # A polite kill then unwinds as Ctrl-C does, and takes unfinished files with it.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (OSError, ValueError, MissingExtraError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}."
        print(f"keras-bam: error: {_with_flags(message)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _with_flags(message: str) -> str:
    """Rewrites the Python keywords in an error's message as flags.

    >>> _with_flags("Give `text_column=`, `header=False` or `label_map='stars'`.")
    'Give --text-column, --no-header or --label-map stars.'
    """

    def as_flag(keyword: re.Match[str]) -> str:
        name, value = keyword[1].replace("_", "-"), keyword[2].strip("'\"")
        flags = {"True": f"--{name}", "False": f"--no-{name}"}
        return _FLAGS.get(keyword[0].strip("`")) or flags.get(value, f"--{name} {value}".strip())

    return re.sub(r"`([a-z]\w*)=([^`]*)`", as_flag, message)
