"""Fetches a model from the Hugging Face Hub."""

from pathlib import Path

import huggingface_hub

from keras_bam.core.formats import HUB_PREFIX

_FILES = """
    config.json metadata.json tokenizer.json tokenizer_config.json added_tokens.json vocab.txt
    vocab.json merges.txt model*.safetensors
""".split()
_KERAS_FILES = ["*.json", "*.h5", "assets/*"]


def download(name: str) -> Path:
    """Returns the cached folder of `hf://owner/model`, or of `hf://owner/model@revision`."""
    folder = _snapshot(name, _FILES)
    if (folder / "metadata.json").exists():
        return _snapshot(name, _KERAS_FILES)
    if not any(folder.glob("model*.safetensors")):
        return _snapshot(name, ["pytorch_model*.bin"])
    return folder


def _snapshot(name: str, patterns: list[str]) -> Path:
    repository, _, revision = name.removeprefix(HUB_PREFIX).partition("@")
    try:
        folder = huggingface_hub.snapshot_download(
            repository, revision=revision or None, allow_patterns=patterns
        )
    except Exception as error:  # The Hub's client, and the HTTP library under it, have many.
        cause = str(error).strip().partition("\n")[0]
        raise OSError(
            f"{name} could not be downloaded ({cause:.200}). Check the name. If huggingface.co "
            "cannot be reached from here, set HF_ENDPOINT to the address of a mirror, or give a "
            "folder that holds the model."
        ) from error
    return Path(folder)
