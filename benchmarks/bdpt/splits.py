"""Each corpus's training, validation and test rows."""

import dataclasses
import functools

import numpy as np

from keras_bam import datasets
from keras_bam.core.hashing import hash_groups, hash_rows
from keras_bam.data.classes import class_numbers
from keras_bam.data.inputs import take
from keras_bam.data.rows import Rows
from keras_bam.data.splits import hold_out

CORPORA = {
    "restaurants": "semeval2014-restaurants",
    "laptops": "semeval2014-laptops",
    "mams": "mams",
    "rumours": "rumoureval2017",
    "phones": "phone-aspects-zh",
}

_WITH_VALIDATION = ("mams", "rumours")
_SHARING_SENTENCES = ("restaurants", "laptops", "mams")


@functools.cache
def published(name: str, split: str) -> Rows:
    """Returns a split as it was published."""
    rows = datasets.load(CORPORA[name], split)
    return dataclasses.replace(rows.only(list(rows.inputs)), columns={})


def training_rows(name: str) -> Rows:
    """Returns the training rows, without the texts that are in any test set."""
    rivals = _SHARING_SENTENCES if name in _SHARING_SENTENCES else [name]
    tested = hash_groups([text for rival in rivals for text in all_texts(published(rival, "test"))])
    rows = published(name, "train").clean()
    if more := rows.unlabelled:
        more = take(more, np.flatnonzero(~np.isin(hash_groups(more["text"]), tested)))
    rows = dataclasses.replace(rows, unlabelled=more)
    return rows.keep(~np.isin(hash_groups(rows.texts), tested))


def training_and_validation(name: str, seed: int) -> tuple[Rows, Rows]:
    """Takes the published validation rows; or else a tenth of the sentences, drawn by `seed`."""
    rows = training_rows(name)
    if name in _WITH_VALIDATION:
        return rows, published(name, "validation")
    truth = class_numbers(rows.labels, sorted(set(rows.labels)))
    kept, _ = hold_out(hash_rows(rows.inputs), truth, seed, groups=hash_groups(rows.texts))
    is_kept = np.isin(np.arange(len(rows)), kept)
    return rows.keep(is_kept), rows.keep(~is_kept)


def all_texts(rows: Rows) -> list[str]:
    """Returns each text once, with those that have no labelled aspect."""
    return list(dict.fromkeys(rows.texts + rows.unlabelled.get("text", [])))
