"""Each corpus's training, validation and test rows."""

import functools

import numpy as np

from benchmarks.bdpt.cases import CORPORA
from keras_bam import datasets
from keras_bam.data.classes import class_numbers
from keras_bam.data.rows import Rows
from keras_bam.data.splits import fingerprints, hold_out, input_prints

_WITH_VALIDATION = ("mams", "rumours")
_WITH_RESTAURANTS = ("restaurants", "laptops", "mams")


@functools.cache
def test_rows(name: str) -> Rows:
    """Returns the test set as it was published."""
    rows = datasets.load(CORPORA[name], "test")
    return rows.only(list(rows.inputs))


@functools.cache
def other_rows(name: str) -> tuple[Rows, int]:
    """Returns the training rows, then any published validation rows; and how many the first are.

    A training text that is in a test set is dropped. MAMS and SemEval share some sentences.
    """
    rivals = _WITH_RESTAURANTS if name in _WITH_RESTAURANTS else [name]
    tested = fingerprints([text for rival in rivals for text in test_rows(rival).texts])
    rows = datasets.load(CORPORA[name])
    rows = rows.only(list(rows.inputs)).clean()
    parts = [rows.keep(~np.isin(fingerprints(rows.texts), tested))]
    if name in _WITH_VALIDATION:
        parts.append(datasets.load(CORPORA[name], "validation").only(list(rows.inputs)))
    return Rows.joined(name, parts), len(parts[0])


def is_validation(name: str, seed: int) -> np.ndarray:
    """Marks the published validation rows; or else a tenth of the sentences, drawn by `seed`."""
    rows, training = other_rows(name)
    if name in _WITH_VALIDATION:
        return np.arange(len(rows)) >= training
    truth = class_numbers(rows.labels, sorted(set(rows.labels)))
    kept, _ = hold_out(input_prints(rows.inputs), truth, seed, texts=fingerprints(rows.texts))
    return ~np.isin(np.arange(len(rows)), kept)
