"""Which runs make each of the papers' tables and figures."""

import functools
import math
import os
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.bdpt.trial import trial
from benchmarks.papers import trials
from benchmarks.papers.networks import Design
from benchmarks.papers.splits import TITLES
from benchmarks.runs import Run

Cell = list[Run]
"""One run for each seed."""

SEEDS = int(os.environ.get("SEEDS", "2"))
"""For tables 2 and 3. The other tables and BAM's sweeps have half as many."""
_FEWER = math.ceil(SEEDS / 2)

CLEAN = [name for name in TITLES if name != "hotel-paper"]

# The papers' figures on hotel, from the BAM paper's prose.
MODELS = {
    "MCNN": (Design("convolution", topics=0), 84.5),
    "Bi-GRU": (Design("last", "GRU", topics=0), 82.2),
    "AttBiLSTM": (Design("attention", "LSTM", topics=0), 85.3),
    "RCNN": (Design("max", "GRU", topics=0), 86.1),
    "TAM-CNN": (Design("convolution"), 86.9),
    "BAM as printed": (Design(), 90.0),
    "BAM with the authors' BiGRU": (Design("attention", "GRU"), None),
}
WORDS: dict[str, tuple[dict[str, Any], str]] = {
    "word2vec": ({"vectors": "word2vec", "topics": 0}, "– / 85.4"),
    "word2vec + topics": ({"vectors": "word2vec"}, "84.5 / 88.3"),
    "fastText": ({"topics": 0}, "– / 87.9"),
    "fastText + topics": ({}, "86.9 / 90.0"),
    "topics alone": ({"topics_alone": True}, "about 70"),
}
MIXTURES = ("0.2,0.4,0.4", "0.333,0.333,0.333", "0.5,0.25,0.25", "0.65,0.2,0.15", "0.8,0.1,0.1")


def _cell(function: Callable[..., Any], setting: Any, corpus: str, seeds: int = _FEWER) -> Cell:
    more = () if setting is None else (setting,)
    return [Run(function, (corpus, seed, *more)) for seed in range(seeds)]


_network = functools.partial(_cell, trials.network)


def models() -> dict[str, list[Cell]]:
    """BAM's tables 2 and 3: a cell for each of `TITLES`."""
    rows = {"SVM on a bag of words": [_cell(trials.svm, None, name, SEEDS) for name in TITLES]}
    rows |= {
        title: [_network(d, name, SEEDS) for name in TITLES] for title, (d, _) in MODELS.items()
    }
    rows["Our default"] = [_cell(trials.ours, "default", name, SEEDS) for name in TITLES]
    rows["bert-base-chinese"] = [[Run(trials.bert, (n, 0))] * (n == "hotel") for n in TITLES]
    return rows


def words() -> dict[str, list[Cell]]:
    """BAM's tables 4 and 5: for each of `CLEAN`, a cell for the CNN and one for attention."""
    return {
        title: [_network(Design(p, **own), n) for n in CLEAN for p in ("convolution", "attention")]
        for title, (own, _) in WORDS.items()
    }


def departures() -> dict[str, list[Cell]]:
    """Our departures from BAM, each undone or done alone, on hotel."""
    rows = {f"Ours: {name}": [_cell(trials.ours, name, "hotel")] for name in trials.DEPARTURES}
    return rows | {
        f"As printed, {tokens}": [_network(Design(tokens=tokens), "hotel")]
        for tokens in ("jieba", "longest")
    }


def sweep(option: str, values: tuple[int, ...]) -> dict[str, list[Cell]]:
    """BAM's figures 2 to 5: a cell for each of `CLEAN`."""
    return {str(v): [_network(Design(**{option: v}), name) for name in CLEAN] for v in values}


def sweeps() -> dict[str, dict[str, list[Cell]]]:
    """Both of them."""
    return {"K": sweep("topics", (10, 40, 100)), "Size of A": sweep("prior", (10, 100, 200))}


def mixtures() -> dict[str, Run]:
    """BDPT's figure 6, on SemEval's laptops."""
    return {m: Run(trial, ("laptops", "MiniLM", m, 0, 3, True)) for m in MIXTURES}


def all_runs() -> Iterator[Run]:
    """Yields them all, with those that share word vectors together."""
    tables = models(), words(), departures(), *sweeps().values()
    runs = (run for table in tables for row in table.values() for cell in row for run in cell)
    yield from sorted(runs, key=lambda run: run.arguments[:2])
    yield from mixtures().values()
