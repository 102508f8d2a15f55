"""Opens saved models, with Keras or without."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from keras_bam.core.formats import (
    BAM_CLASS,
    is_classifier_name,
    is_tflite_export,
    opening_model,
    read_config,
)
from keras_bam.core.startup import import_quietly
from keras_bam.runtime.ready_made import open_ready_made
from keras_bam.runtime.saved import SavedBam, open_saved_bam

if TYPE_CHECKING:
    from keras_bam.bam.model import BAM
    from keras_bam.bdpt.model import BDPT
    from keras_bam.runtime.bdpt import ExportedBdpt


def load(path: str | os.PathLike[str]) -> "BAM | BDPT":
    """Opens a saved model, in Keras's safe mode: the file cannot run code.

    It also opens a classifier from Hugging Face, as `hf://owner/model` or a folder.

    Raises:
        FileNotFoundError: There is no such file.
        ValueError: The file is damaged, is from a later release, or is another kind of model.
    """
    import_quietly("keras")
    import keras

    from keras_bam.graph.forks import claim_tensorflow

    claim_tensorflow()
    if is_classifier_name(path):
        from keras_bam.bdpt.model import BDPT

        return BDPT.from_classifier(path)
    path = Path(path).absolute()
    with opening_model(path) as archive:
        read_config(archive)
        return keras.saving.load_model(path, safe_mode=True)


def load_predictor(path: str | os.PathLike[str]) -> "SavedBam | ExportedBdpt":
    """Opens a saved BAM, or a BDPT's TFLite folder, to answer with, without TensorFlow or Keras.

    A BAM can do all that the model does, except train, save and export. A file that
    keras_bam 0.1.0 saved is converted as it opens, which does need TensorFlow.

    Raises:
        FileNotFoundError: There is no such file.
        ValueError: The file is damaged, is from a later release, or is not a BAM.
    """
    if is_tflite_export(path):
        from keras_bam.runtime.bdpt import ExportedBdpt

        return ExportedBdpt(Path(path))
    if predictor := open_saved_bam(path):
        return predictor
    with opening_model(Path(path)) as archive:
        kind, _ = read_config(archive)
    if kind != BAM_CLASS:
        raise ValueError(
            f"{path} is a BDPT, which needs TensorFlow. Open it with keras_bam.load. "
            "Its TFLite export opens here."
        )
    return load(path).to_predictor()


def pretrained() -> SavedBam:
    """Returns the ready-made model, which needs no training and no TensorFlow.

    It reads Chinese and English, and answers `"negative"`, `"neutral"` or `"positive"`.
    """
    return open_ready_made()
