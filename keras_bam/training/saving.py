"""One `.keras` file that holds a whole model."""

import contextlib
import io
import os
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import keras

from keras_bam.core.atomic import replacing
from keras_bam.core.extras import MissingExtraError
from keras_bam.core.startup import saved_class

if TYPE_CHECKING:
    from keras_bam.training.classifier import TextClassifier

FORMAT_VERSION = 1


class NewerFormatError(ValueError):
    """A model was saved by a later release."""


def check_format(config: dict[str, Any]) -> None:
    """Refuses a config that this release cannot be sure to read rightly."""
    if config["format_version"] > FORMAT_VERSION:
        raise NewerFormatError(
            f"The model has format version {config['format_version']}, and this release of "
            f"keras_bam reads up to {FORMAT_VERSION}. Upgrade keras_bam to open this newer file."
        )


def save(model: keras.Model, path: str | os.PathLike[str], compress: bool) -> None:
    """Writes `model` to `path`, which keeps its old contents until the new are whole."""
    if Path(path).suffix != ".keras":
        raise ValueError(f"A model's file name must end in .keras, but it is {path}.")
    with replacing(path) as draft:
        with _temp_folder(draft.parent):
            keras.saving.save_model(model, draft)
        if not compress:
            return
        plain = io.BytesIO(draft.read_bytes())
        # Keras does not compress, and the counts are mostly zeros.
        with (
            zipfile.ZipFile(plain) as source,
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for name in source.namelist():
                archive.writestr(name, source.read(name))


@contextlib.contextmanager
def _temp_folder(folder: Path) -> Iterator[None]:
    # Keras makes a temp folder for assets even where a model has none.
    usual, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = usual


def load(path: str | os.PathLike[str]) -> "TextClassifier":
    """Opens a saved model, in Keras's safe mode: the file cannot run code.

    Raises:
        FileNotFoundError: There is no such file.
        ValueError: The file is damaged, is from a later release, or is another kind of model.
    """
    path = Path(path).absolute()
    advice = "Copy the file again, or train the model anew."
    with path.open("rb") as file:
        try:
            if saved_class(file).startswith("keras_bam>"):
                return keras.saving.load_model(path, safe_mode=True)
        except NewerFormatError as error:
            raise NewerFormatError(f"{path}: {error}") from None
        except MissingExtraError:
            raise
        except Exception as error:  # zipfile, json, h5py and Keras each have their own.
            cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
            raise ValueError(f"{path} is damaged, or is not a model ({cause}). {advice}") from error
    raise ValueError(f"{path} is not a keras_bam model. Try `keras.saving.load_model`.")
