"""Accuracy beside the linear peers, and macro-F1 where one class is rare."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, f1_score

import keras_bam
from benchmarks import corpora, peers

System = Callable[[corpora.Fold, peers.Metric], list[str]]


def bam(fold: corpora.Fold, metric: peers.Metric, **options: Any) -> list[str]:
    """Returns an untuned BAM's answers on the fold's test rows."""
    model = keras_bam.build_bam(seed=fold.seed, **options)
    model.fit(*corpora.columns(fold.train), verbose=0)
    return [model.classes[i] for i in model.predict(corpora.columns(fold.test)[0]).argmax(axis=1)]


def peer(train: Callable[..., peers.Classifier], **settings: Any) -> System:
    """Wraps a peer. It takes no seed, so it is trained once for each distinct split."""
    answers: dict[int, list[str]] = {}

    def system(fold: corpora.Fold, metric: peers.Metric) -> list[str]:
        key = hash(tuple(fold.test))
        if key not in answers:
            classify = train(*corpora.columns(fold.train), metric, **settings)
            answers[key] = classify(corpora.columns(fold.test)[0])
        return answers[key]

    return system


def compare(
    systems: dict[str, System], names: list[str], metric: peers.Metric, rare_share: float | None
) -> None:
    """Prints a Markdown table of each system's mean score, with its standard error."""
    print(f"\n| | {' | '.join(names)} | mean |\n|---|{'---|' * (len(names) + 1)}")
    folds = [list(corpora.folds(name, rare_share)) for name in names]
    for title, system in systems.items():
        scores = 100 * np.array(
            [
                [metric(corpora.columns(f.test)[1], system(f, metric)) for f in runs]
                for runs in folds
            ]
        )
        errors = scores.std(axis=1, ddof=1) / np.sqrt(corpora.RUNS)
        cells = [f"{s:.1f} ± {e:.1f}" for s, e in zip(scores.mean(axis=1), errors, strict=True)]
        print(f"| {title} | {' | '.join(cells)} | {scores.mean():.2f} |", flush=True)


def main() -> None:
    """Runs both comparisons."""
    names = list(corpora.NAMES)
    systems = {
        "BAM": bam,
        "SVM, words": peer(peers.svm, characters=False),
        "SVM, characters": peer(peers.svm, characters=True),
        "fastText": peer(peers.tuned_fasttext),
        "BAM without topics": functools.partial(bam, topics=0),
    }
    compare(systems, names, accuracy_score, None)

    systems = {
        "BAM": bam,
        "Balanced SVM, words": peer(peers.svm, characters=False, balanced=True),
        "Balanced SVM, characters": peer(peers.svm, characters=True, balanced=True),
    }
    compare(systems, ["hotel", "waimai"], functools.partial(f1_score, average="macro"), 0.05)
