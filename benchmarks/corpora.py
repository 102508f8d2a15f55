"""The corpora, and folds of them that no duplicate crosses."""

import csv
import dataclasses
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold

from keras_bam.data.splits import fingerprints

Rows = list[tuple[str, str]]

NAMES = ("hotel", "waimai", "sst2", "nlpcc-emotion")
RUNS = 5


@dataclasses.dataclass(frozen=True)
class Fold:
    """Training and test rows, and the seed to train with."""

    train: Rows
    test: Rows
    seed: int


def read(name: str) -> tuple[Rows, Rows]:
    """Returns a corpus's distinct training rows, and its test rows if it has its own."""
    if "KERAS_BAM_DATA" not in os.environ:
        sys.exit("Set KERAS_BAM_DATA to the folder of corpora: see docs/benchmarks.md.")
    folder = Path(os.environ["KERAS_BAM_DATA"], name)

    def lines(*files: str) -> list[str]:
        text = "\n".join((folder / file).read_text(encoding="utf-8") for file in files)
        return list(filter(None, text.split("\n")))

    def label_first(*files: str) -> Rows:
        pairs = (line.partition(" ") for line in lines(*files))
        return [(text.strip(), label) for label, _, text in pairs]

    def segmented(*files: str) -> Rows:
        pairs = (line.rpartition("\t") for line in lines(*files))
        return [(text.replace(" ", ""), label) for text, _, label in pairs]

    train, test = [], []
    if name == "hotel":
        train = label_first("neg.txt", "pos.txt")
    elif name == "waimai":
        train = [(text, label) for label, text in csv.reader(lines("waimai_10k.csv")[1:])]
    elif name == "sst2":
        train = label_first("stsa.binary.train", "stsa.binary.dev")
        test = label_first("stsa.binary.test")
    else:
        train, test = segmented("train_1.txt", "dev_1.txt"), segmented("test_1.txt")
    train, test = _distinct(train), _distinct(test)
    return [row for key, row in train.items() if key not in test], list(test.values())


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


def columns(rows: Rows) -> tuple[list[str], list[str]]:
    """Returns the texts, and the labels."""
    return [text for text, _ in rows], [label for _, label in rows]


def _distinct(rows: Rows) -> dict[int, tuple[str, str]]:
    """Keeps one copy of each text, and none of a text that is blank or has two labels."""
    copies = defaultdict(list)
    for key, row in zip(fingerprints(columns(rows)[0]).tolist(), rows, strict=True):
        copies[key].append(row)
    return {
        key: group[0]
        for key, group in copies.items()
        if group[0][0] and len({label for _, label in group}) == 1
    }
