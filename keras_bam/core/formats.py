"""The version of the saved file, and what to say of a file that cannot be opened."""

import contextlib
import json
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from keras_bam.core.task import Task

FORMAT_VERSION = 2
BAM_CLASS = "keras_bam>BAM"
HUB_PREFIX = "hf://"


class ModelFileError(ValueError):
    """A whole file that this release cannot use. The message says why."""


def is_classifier_name(name: str | os.PathLike[str]) -> bool:
    """Says whether `name` is `hf://owner/model`, or a folder in Hugging Face's layout."""
    return os.fspath(name).startswith(HUB_PREFIX) or os.path.isfile(Path(name, "config.json"))


def is_tflite_export(name: str | os.PathLike[str]) -> bool:
    """Says whether `name` is a folder that `export(format="tflite")` wrote."""
    return os.path.isfile(Path(name, "model.tflite"))


def check_format(config: dict[str, Any]) -> None:
    """Refuses a model's config if it is from a later release."""
    if config["format_version"] > FORMAT_VERSION:
        raise ModelFileError(
            f"The model has format version {config['format_version']}, and this release of "
            f"keras_bam reads up to {FORMAT_VERSION}. Upgrade keras_bam to open this newer file."
        )


def read_config(archive: zipfile.ZipFile) -> tuple[str, dict[str, Any]]:
    """Returns the registered name of a saved model's class, and its config."""
    saved = json.loads(archive.read("config.json"))
    if not str(saved["registered_name"]).startswith("keras_bam>"):
        raise ModelFileError("This is not a keras_bam model. Try `keras.saving.load_model`.")
    check_format(saved["config"])
    return saved["registered_name"], saved["config"]


def saved_task(config: dict[str, Any]) -> Task:
    """Returns the task of a saved model. A BAM of one label need not have stated it."""
    return Task.from_json(config["task"]) if "task" in config else Task(tuple(config["classes"]))


@contextlib.contextmanager
def opening_model(path: Path) -> Iterator[zipfile.ZipFile]:
    """Yields a `.keras` file, and turns what goes wrong in the block into a clear error."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield archive
        except ModelFileError as error:
            raise ModelFileError(f"{path}: {error}") from None
        except ImportError:  # The fault is in what is installed, not in the file.
            raise
        except Exception as error:  # zipfile, json, h5py, Keras and LiteRT each have their own.
            cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
            raise ValueError(
                f"{path} is damaged, or is not a model ({cause}). "
                "Copy the file again, or train the model anew."
            ) from error
