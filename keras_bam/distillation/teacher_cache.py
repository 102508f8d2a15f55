"""Keeps a teacher's answers in a file, so that it is never asked twice."""

import contextlib
import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from keras_bam.text.features import as_bytes
from keras_bam.training.model import TextModel

_CHARACTERS_AT_ONCE = 30_000  # BERT-base reads as many in a few seconds.


def ask(
    teacher: TextModel, texts: Sequence[str], cache: str | os.PathLike[str] | None, bar: bool
) -> np.ndarray:
    """Returns each text's probabilities; zeros for one that the teacher cannot read.

    Args:
        teacher: A model of whole texts.
        texts: What to ask about.
        cache: An SQLite file. Its keys are hashes of the teacher's weights and a text.
        bar: Whether to show progress.
    """
    salt = hashlib.blake2b(repr(teacher.classes).encode())
    for weight in teacher.network.weights:
        salt.update(weight.numpy().tobytes())
    keys = [hashlib.blake2b(t, digest_size=16, key=salt.digest()).digest() for t in as_bytes(texts)]
    with _opened(cache) as database:
        known = dict(database.execute("SELECT key, probabilities FROM answers"))
        missing = [row for row, key in enumerate(keys) if key not in known]
        done = len(texts) - len(missing)
        settings = {"desc": "Asking the teacher", "unit": " texts", "disable": not bar or None}
        with tqdm(total=len(texts), initial=done, **settings) as progress:
            for rows in _chunks(texts, missing):
                answers = teacher.answer([texts[row] for row in rows])
                table = answers.probabilities * (answers.numbers >= 0)[:, np.newaxis]
                new = {keys[row]: own.tobytes() for row, own in zip(rows, table, strict=True)}
                with database:
                    database.executemany("REPLACE INTO answers VALUES (?, ?)", new.items())
                known |= new
                progress.update(len(rows))
    flat = np.frombuffer(b"".join(known[key] for key in keys), np.float32)
    return flat.reshape(len(texts), len(teacher.classes))


@contextlib.contextmanager
def _opened(cache: str | os.PathLike[str] | None) -> Iterator[sqlite3.Connection]:
    if cache:
        Path(cache).parent.mkdir(parents=True, exist_ok=True)
    try:
        with contextlib.closing(sqlite3.connect(cache or ":memory:")) as database:
            database.execute("CREATE TABLE IF NOT EXISTS answers (key PRIMARY KEY, probabilities)")
            yield database
    except sqlite3.Error as error:
        raise OSError(f"The teacher's answers cannot be kept in {cache}: {error}.") from error


def _chunks(texts: Sequence[str], rows: list[int]) -> list[list[int]]:
    """Groups rows of similar lengths, which need little padding."""
    rows = sorted(rows, key=lambda row: len(texts[row]))
    numbers = np.cumsum([len(texts[row]) + 1 for row in rows]) // _CHARACTERS_AT_ONCE
    parts = np.split(rows, np.flatnonzero(np.diff(numbers)) + 1)
    return [part.tolist() for part in parts if len(part)]
