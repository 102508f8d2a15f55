"""Writes a whole model to one `.keras` file."""

import os
import zipfile
from pathlib import Path

import keras

from keras_bam.core.atomic import draft_folder, replacing


def save(model: keras.Model, path: str | os.PathLike[str], compression: int) -> None:
    """Writes `model` to `path`, which keeps its old contents until the new are whole.

    Args:
        model: The model.
        path: The file.
        compression: One of `zipfile`'s methods. Keras itself never compresses.
    """
    if Path(path).suffix != ".keras":
        raise ValueError(f"A model's file name must end in .keras, but it is {path}.")
    with replacing(path) as draft, draft_folder(draft.parent) as folder:
        keras.saving.save_model(model, folder, zipped=False)
        with zipfile.ZipFile(draft, "w", compression, compresslevel=1) as archive:
            for file in sorted(filter(Path.is_file, folder.rglob("*"))):
                archive.write(file, file.relative_to(folder))
