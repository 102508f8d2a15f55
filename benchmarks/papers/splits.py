"""The BAM paper's corpora, cut as it cut them, and again with no duplicates."""

import functools
import os
import random

import keras_bam
from benchmarks import corpora
from keras_bam import datasets

ECGC = os.environ.get("NLPCC_ECGC")
"""The path of the paper's second corpus, where a user has it."""

TITLES = {
    "hotel-paper": "hotel, as in the paper",
    "hotel": "hotel, no duplicates",
    "emotion": "nlpcc-emotion (stand-in)",
} | ({"ecgc": "NLPCC-ECGC"} if ECGC else {})


@functools.cache
def split(name: str, seed: int) -> corpora.Fold:
    """Returns training and test rows. Where the paper drew them at random, `seed` does."""
    if name == "emotion":
        train, test = corpora.read("nlpcc-emotion")
        return corpora.Fold(random.Random(seed).sample(train, len(train)), test, seed)
    if name == "hotel":
        rows, _ = corpora.read(name)
    else:
        rows = corpora.pairs(keras_bam.read(ECGC) if name == "ecgc" else datasets.load("hotel"))
    rows, tested = random.Random(seed).sample(rows, len(rows)), 5_000 if name == "ecgc" else 1_000
    return corpora.Fold(rows[tested:], rows[:tested], seed)
