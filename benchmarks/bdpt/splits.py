"""Each corpus's training, validation and test rows.

Those with opinions are files like the recipe's, in the folder that `KERAS_BAM_OPINIONS` names.
"""

import dataclasses
import functools
import os
from pathlib import Path

import numpy as np

from keras_bam import datasets
from keras_bam.bdpt.recipe import read_splits
from keras_bam.core.aspects import Opinions, Span
from keras_bam.core.hashing import hash_groups, hash_rows
from keras_bam.data.classes import class_numbers
from keras_bam.data.rows import Rows
from keras_bam.data.splits import hold_out

CORPORA = {
    "restaurants": "semeval2014-restaurants",
    "laptops": "semeval2014-laptops",
    "mams": "mams",
    "rumours": "rumoureval2017",
    "threads": "rumoureval2017",
    "phones": "phone-aspects-zh",
}
WITH_OPINIONS = {
    "14res": "en-aste-14res",
    "14lap": "en-aste-14lap",
    "sighan": "zh-sighan24-restaurant",
}
TRIPLETS = {"restaurants": "14res", "laptops": "14lap"}
"""ASTE-V2 adds opinions to some of SemEval's sentences."""

_WITH_VALIDATION = ("mams", "rumours", "threads", *WITH_OPINIONS)
_SHARING_SENTENCES = ("restaurants", "laptops", "mams", "14res", "14lap")


@functools.cache
def published(name: str, split: str) -> Rows:
    """Returns a split as it was published."""
    if name in WITH_OPINIONS:
        (rows,) = _corpus_with_opinions(name)["dev" if split == "validation" else split]
    else:
        rows = datasets.load(CORPORA[name], split)
    if name == "threads":  # A reply is read with all that its thread offers, not only its parent.
        cells = zip(
            *map(rows.columns.get, ("depth", "source_post")), rows.inputs["parent"], strict=True
        )
        parents = [
            f"Depth {depth}. {parent}" + (f" Source: {source}" if int(depth) > 1 else "")
            for depth, source, parent in cells
        ]
        rows = dataclasses.replace(rows, inputs=rows.inputs | {"parent": parents})
    return dataclasses.replace(rows.only(list(rows.inputs)), columns={})


def training_rows(name: str) -> Rows:
    """Returns the training rows, without the texts that are in any test set."""
    rivals = _SHARING_SENTENCES if name in _SHARING_SENTENCES else [name]
    tested = [text for rival in rivals for text in published(rival, "test").all_texts]
    rows = published(name, "train").clean().without_texts(tested)
    if name in TRIPLETS:
        opinions = _moved(published(TRIPLETS[name], "train").opinions, rows.all_texts)
        return dataclasses.replace(rows, opinions=opinions)
    return rows


def training_and_validation(name: str, seed: int) -> tuple[Rows, Rows]:
    """Takes the published validation rows; or else a tenth of the sentences, drawn by `seed`."""
    rows = training_rows(name)
    if name in _WITH_VALIDATION:
        return rows, published(name, "validation")
    truth = class_numbers(rows.labels, sorted(set(rows.labels)))
    _, held = hold_out(hash_rows(rows.inputs), truth, seed, groups=hash_groups(rows.texts))
    texts = {rows.texts[row] for row in held}
    return rows.without_texts(texts), rows.of_texts(texts)


@functools.cache
def _corpus_with_opinions(name: str) -> dict[str, list[Rows]]:
    folder = Path(os.environ["KERAS_BAM_OPINIONS"])
    return read_splits([folder / f"{WITH_OPINIONS[name]}.jsonl.gz"])


def _moved(opinions: Opinions, texts: list[str]) -> Opinions:
    """Returns the opinions in those of `texts` that differ from their own only in spacing."""
    by_letters = {"".join(text.split()): text for text in texts}

    def move(span: Span, old: str, new: str) -> Span:
        places = np.flatnonzero([not character.isspace() for character in new])
        start, end = (len("".join(old[:bound].split())) for bound in span)
        return int(places[start]), int(places[end - 1]) + 1

    return {
        (new, move(aspect, old, new)): {move(span, old, new): label for span, label in own.items()}
        for (old, aspect), own in opinions.items()
        if (new := by_letters.get("".join(old.split())))
    }
