"""The corpora, and folds of them that no duplicate crosses."""

import dataclasses
from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import StratifiedKFold

from keras_bam import datasets
from keras_bam.data.rows import Rows

Pairs = list[tuple[str, str]]

NAMES = ("hotel", "waimai", "sst2", "nlpcc-emotion")
WITH_TEST_SETS = ("sst2", "nlpcc-emotion")
RUNS = 5


@dataclasses.dataclass(frozen=True)
class Fold:
    """Training and test rows, and the seed to train with."""

    train: Pairs
    test: Pairs
    seed: int


def read(name: str) -> tuple[Pairs, Pairs]:
    """Returns a corpus's distinct training rows, and its test rows if it has its own."""
    splits = ("train", "validation", "test") if name in WITH_TEST_SETS else ("train",)
    parts = [datasets.load(name, split) for split in splits]
    train = Rows.joined(name, parts[:2]).clean()
    if len(parts) == 1:
        return pairs(train), []
    test = parts[2].clean()
    return pairs(train.without(test)), pairs(test)


def folds(name: str, rare_share: float | None = None) -> Iterator[Fold]:
    """Yields five folds; or, for a corpus with a test set, that split with five seeds.

    With `rare_share`, the smaller of two classes is first thinned to that share.
    """
    rows, test = read(name)
    if test:
        yield from (Fold(rows, test, seed) for seed in range(RUNS))
        return
    labels = np.array([label for _, label in rows])
    if rare_share:
        names, counts = np.unique(labels, return_counts=True)
        rare = np.random.default_rng(0).permutation(
            np.flatnonzero(labels == names[counts.argmin()])
        )
        kept = np.delete(
            np.arange(len(rows)), rare[round(counts.max() * rare_share / (1 - rare_share)) :]
        )
        rows, labels = [rows[i] for i in kept], labels[kept]
    splitter = StratifiedKFold(RUNS, shuffle=True, random_state=0)
    for seed, (train, held) in enumerate(splitter.split(labels, labels)):
        yield Fold([rows[i] for i in train], [rows[i] for i in held], seed)


def columns(rows: Pairs) -> tuple[list[str], list[str]]:
    """Returns the texts, and the labels."""
    return [text for text, _ in rows], [label for _, label in rows]


def pairs(rows: Rows) -> Pairs:
    """Returns each row's text and label."""
    # The peers would otherwise be handed a segmentation that a user's texts lack.
    space = "" if "nlpcc" in rows.source.lower() else " "
    texts = (text.strip().replace(" ", space) for text in rows.texts)
    return list(zip(texts, rows.labels, strict=True))
