"""Finds a corpus's file: in `KERAS_BAM_DATA`, in the cache, or at its address."""

import csv
import functools
import os
from importlib import resources
from pathlib import Path

import pooch


@functools.cache
def known_files() -> dict[str, dict[str, str]]:
    """Returns the `sha256` and the `address` of each file that can be downloaded."""
    lines = resources.files(__package__).joinpath("files.tsv").read_text("utf-8").splitlines()
    return {row["file"]: row for row in csv.DictReader(lines, delimiter="\t")}


def local(name: str) -> Path | None:
    """Returns the file or folder `name` under `KERAS_BAM_DATA`, if it is there."""
    folder = os.environ.get("KERAS_BAM_DATA")
    return Path(folder, name) if folder and Path(folder, name).exists() else None


def fetch(name: str) -> Path:
    """Returns the path of a file such as `"hotel/pos.txt"`, with its hash checked."""
    digest, address = known_files()[name]["sha256"], known_files()[name]["address"]
    if path := local(name):
        if pooch.file_hash(str(path)) != digest:
            raise ValueError(
                f"{path} is not the published file: its SHA-256 should be {digest}. "
                "Replace it, or open it as your own data with `keras_bam.read`."
            )
        return path

    if mirror := os.environ.get("KERAS_BAM_MIRROR"):
        address = f"{mirror.rstrip('/')}/{name}"
    path = pooch.os_cache("keras_bam") / name
    try:
        return Path(pooch.retrieve(address, f"sha256:{digest}", path.name, path.parent))
    except OSError as error:
        raise OSError(
            f"{name} could not be downloaded from {address} ({type(error).__name__}). "
            "Offline, put it under a folder that KERAS_BAM_DATA names."
        ) from error
