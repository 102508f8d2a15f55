"""Accuracy beside the linear peers, and macro-F1 where one class is rare."""

import functools
import itertools
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, f1_score

import keras_bam
from benchmarks import corpora, peers, runs
from benchmarks.measuring import markdown_table

_RARE_SHARE = 0.05
_PEERS = {
    "SVM, words": functools.partial(peers.svm, characters=False),
    "SVM, characters": functools.partial(peers.svm, characters=True),
    "fastText": peers.tuned_fasttext,
}
_SEEDS_ON_ONE_TEST_SET = 2


def trial(system: str, corpus: str, number: int, is_rare: bool) -> dict[str, Any]:
    """Scores a peer or an untuned BAM on one fold: by accuracy, or else by macro-F1."""
    folds = corpora.folds(corpus, _RARE_SHARE if is_rare else None)
    fold = next(itertools.islice(folds, number, None))
    metric = functools.partial(f1_score, average="macro") if is_rare else accuracy_score
    training, (texts, truth) = corpora.columns(fold.train), corpora.columns(fold.test)
    if system == "BAM":
        model = keras_bam.build_bam(seed=fold.seed)
        model.fit(*training, verbose=0)
        answers = np.array(model.classes)[model.predict(texts).argmax(axis=1)]
    else:
        answers = _PEERS[system](*training, metric, **{"balanced": True} if is_rare else {})(texts)
    return {"score": metric(truth, answers)}


def cell(system: str, corpus: str, is_rare: bool) -> list[runs.Run]:
    """Returns a run for each fold. On a fixed test set, BAM has several seeds and a peer none."""
    seeds = _SEEDS_ON_ONE_TEST_SET if system == "BAM" else 1
    count = seeds if corpus in corpora.WITH_TEST_SETS else corpora.RUNS
    return [runs.Run(trial, (system, corpus, number, is_rare)) for number in range(count)]


def compare(systems: list[str], names: tuple[str, ...], is_rare: bool) -> None:
    """Prints each system's mean score on each corpus, with its standard error."""
    table = {system: [cell(system, name, is_rare) for name in names] for system in systems}
    runs.complete((run for row in table.values() for own in row for run in own), 4)
    lines = []
    for system, row in table.items():
        scores = [[run.result["score"] for run in own] for own in row]
        mean = 100 * np.mean(list(map(np.mean, scores)))
        lines.append([system, *map(runs.spread, scores), f"{mean:.1f}"])
    print(markdown_table(["", *names, "mean"], lines), end="\n\n", flush=True)


def main() -> None:
    """Runs both comparisons."""
    compare(["BAM", *_PEERS], corpora.NAMES, is_rare=False)
    compare(["BAM", "SVM, words", "SVM, characters"], ("hotel", "waimai"), is_rare=True)
