"""Tells which kind of checkpoint a name stands for."""

import os
from pathlib import Path

from keras_bam.bdpt.checkpoints import hub, hugging_face, keras_presets, model_garden
from keras_bam.bdpt.checkpoints.checkpoint import Checkpoint
from keras_bam.core.formats import HUB_PREFIX


def load_checkpoint(name: str) -> Checkpoint:
    """Opens `hf://owner/model`, a KerasHub preset, or a folder of either or of Model Garden's."""
    try:
        checkpoint = _open(name)
    except KeyError as error:
        raise ValueError(f"{name} is not a whole checkpoint: it lacks {error}.") from error
    vocabulary = checkpoint.vocabulary
    if missing := set(vocabulary.special[:3]) - set(vocabulary.tokens):
        raise ValueError(f"{name} does not have its tokenizer's tokens: it lacks {min(missing)}.")
    return checkpoint


def _open(name: str) -> Checkpoint:
    if name.startswith(HUB_PREFIX):
        folder = hub.download(name)
    elif os.path.isdir(name):
        folder = Path(name)
    elif os.path.isfile(f"{name}.index"):
        return model_garden.load(Path(name))
    else:
        return keras_presets.load(name)

    if (folder / "metadata.json").exists():
        return keras_presets.load(str(folder))
    if (folder / "config.json").exists():
        return hugging_face.load(folder)
    indexes = sorted(folder.glob("*.index"))
    if len(indexes) != 1:
        raise ValueError(
            f"{name} must hold a config.json, or one TensorFlow checkpoint. "
            "Of several, name one, as in folder/ckpt-100."
        )
    return model_garden.load(indexes[0].with_suffix(""))
