"""Writes a file whole or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a draft beside `path`, which takes its place if the block succeeds."""
    suffix, path = Path(path).suffix, Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.part{suffix}")
    try:
        # A private file stays private; a new one gets the usual permissions.
        draft.touch(path.stat().st_mode if path.exists() else 0o666, exist_ok=False)
        yield draft
        with draft.open("r+b") as file:  # Windows syncs only a file that is open for writing.
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yields a hidden folder in `parent`. Whatever is not moved out of it is removed."""
    draft, is_new = parent / f".{secrets.token_hex(8)}.part", not parent.exists()
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if is_new:
            with contextlib.suppress(OSError):  # It is not empty.
                parent.rmdir()
