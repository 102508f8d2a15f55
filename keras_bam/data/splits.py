"""Finds duplicates, and holds rows out so that none of them crosses the split."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from keras_bam.core.privacy import redact

_SPACES_AND_STOPS = re.compile(r"[\s,.!?;~\"。、…“”]+")
_ODD_NUMBER = np.uint64(0x9E3779B97F4A7C15)
_SHARE = 0.1
_ENOUGH_ROWS = 10_000
_MIN_TEXTS_IN_CLASS = 5


def fingerprints(texts: Sequence[str]) -> np.ndarray:
    """Returns a 64-bit hash of each text, the same for texts that count as duplicates.

    Those are texts that differ only in case, width, script, spacing, sentence
    punctuation or personal details.
    """
    keys = (_SPACES_AND_STOPS.sub("", redact(text)).encode() for text in texts)
    digests = b"".join(hashlib.blake2b(key, digest_size=8).digest() for key in keys)
    return np.frombuffer(digests, "<u8")


def input_prints(inputs: Mapping[str, Sequence[Any]]) -> np.ndarray:
    """Returns a hash of each row: of its text, with its aspect or parent if it has one."""
    prints = fingerprints(inputs["text"])
    for role in sorted(inputs.keys() - {"text"}):
        prints = prints * _ODD_NUMBER + fingerprints(list(map(str, inputs[role])))
    return prints


def hold_out(
    prints: np.ndarray,
    classes: np.ndarray,
    seed: int,
    share: float | None = None,
    learnt: np.ndarray | None = None,
    texts: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the places of the training rows, and of the held-out rows.

    The split is random within each class. A held-out text stands once, and its copies
    are in neither part. A class of fewer than five texts is kept whole for training.

    Args:
        prints: Each row's fingerprint.
        classes: Each row's class number.
        seed: Seeds the choice, which does not depend on the order of the rows.
        share: How much to hold out. By default a tenth, and at most about 10,000 texts.
        learnt: Whether a model has learnt from each row, which bars it from being held out.
        texts: The fingerprint of each row's text, if rows hold more than that. The rows
            of one text, such as its aspects, go to the same part.
    """
    texts = prints if texts is None else texts
    _, firsts, row = np.unique(prints, return_index=True, return_inverse=True)
    _, distinct = np.unique(texts, return_index=True)
    # A row with two labels can test neither, and might take a class's only row with it.
    barred = classes != classes[firsts][row]
    barred |= (
        np.bincount(classes[firsts], minlength=classes.max() + 1)[classes] < _MIN_TEXTS_IN_CLASS
    )
    barred |= False if learnt is None else learnt
    barred = np.isin(texts, texts[barred])
    distinct = np.random.default_rng(seed).permutation(distinct)
    if share is None:
        share = min(_SHARE, _ENOUGH_ROWS / len(distinct))
    chosen = []
    for number in np.unique(classes):
        members = distinct[classes[distinct] == number]
        wanted = min(math.ceil(share * len(members)), len(members) - 1)
        chosen.append(members[~barred[members]][:wanted])
    is_out = np.isin(texts, texts[np.concatenate(chosen)])
    return np.flatnonzero(~is_out), np.sort(firsts[is_out[firsts]])
