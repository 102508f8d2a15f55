"""64-bit hashes of texts and rows, which are equal for duplicates."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from keras_bam.core.privacy import redact

_STOPS = re.compile(r"[,.!?;~\"。、…“”]+")
_ODD_NUMBER = np.uint64(0x9E3779B97F4A7C15)


def duplicate_key(text: str) -> str:
    """Returns what duplicates have in common.

    They differ only in letter case, width, script, spacing, personal details or their choice
    of punctuation marks. Whether there is a mark inside a text matters: 不，好吃 is not 不好吃.

    >>> duplicate_key("No, GOOD!"), duplicate_key("No good")
    ('no,good', 'nogood')
    """
    return _STOPS.sub(",", "".join(redact(text).split())).strip(",")


def hash_strings(strings: Iterable[str]) -> np.ndarray:
    """Returns the hash of each string."""
    digests = (hashlib.blake2b(string.encode(), digest_size=8).digest() for string in strings)
    return np.frombuffer(b"".join(digests), "<u8")


def hash_rows(
    inputs: Mapping[str, Sequence[Any]], key: Callable[[str], str] = duplicate_key
) -> np.ndarray:
    """Returns a hash of each row: of its text, with its aspect or parent if it has one."""
    hashes = hash_strings(map(key, inputs["text"]))
    for field in sorted(inputs.keys() - {"text"}):
        hashes = hashes * _ODD_NUMBER + hash_strings(key(str(cell)) for cell in inputs[field])
    return hashes


def hash_groups(texts: Iterable[str]) -> np.ndarray:
    """Returns hashes that ignore all punctuation, to keep near-duplicates in one split."""
    return hash_strings(duplicate_key(text).replace(",", "") for text in texts)
