"""What starting from the ready-made model adds, and what a later `fit` learns and loses.

The ready-made model has seen none of these corpora.
"""

import random
import statistics
import warnings

import numpy as np
from sklearn.metrics import accuracy_score

import keras_bam
from benchmarks import corpora, peers, runs
from benchmarks.measuring import markdown_table

_SEEDS = {100: 2, 500: 2, "all": 1}
_CORRECTIONS = 30
_ROUND, _ROUND_SEEDS = 200, 3


def sample(corpus: str, labels: int | str, seed: int) -> corpora.Fold:
    """Returns the first fold, with so many of its training rows."""
    fold = next(corpora.folds(corpus))
    count = labels if isinstance(labels, int) else len(fold.train)
    return corpora.Fold(random.Random(seed).sample(fold.train, count), fold.test, seed)


def peer(corpus: str, labels: int | str, seed: int) -> dict[str, float]:
    """Each SVM, tuned on the labelled rows. A class with one row cannot be split to tune on."""
    warnings.simplefilter("ignore")
    fold = sample(corpus, labels, seed)
    names = corpora.columns(fold.train)[1]
    rows = [row for row in fold.train if names.count(row[1]) > 1] if labels != "all" else fold.train
    (texts, truth), training = corpora.columns(fold.test), corpora.columns(rows)
    return {
        kind: accuracy_score(truth, peers.svm(*training, accuracy_score, kind != "words")(texts))
        for kind in ("words", "characters")
    }


def bam(corpus: str, labels: int | str, seed: int, pretrained: bool) -> dict[str, float]:
    """A default BAM. With all labels, it is then fitted on some of its mistakes in the test set."""
    fold, model = (
        sample(corpus, labels, seed),
        keras_bam.build_bam(seed=seed, pretrained=pretrained),
    )
    model.fit(*corpora.columns(fold.train), verbose=0)
    texts, truth = map(np.array, corpora.columns(fold.test))

    def is_right() -> np.ndarray:
        return np.array(model.classes)[model.predict(texts.tolist()).argmax(axis=1)] == truth

    before = is_right()
    if labels != "all":
        return {"accuracy": before.mean()}
    rows = np.random.default_rng(seed).choice(np.flatnonzero(~before), _CORRECTIONS, replace=False)
    model.fit(texts[rows].tolist(), truth[rows].tolist(), verbose=0)
    after = is_right()
    change = np.delete(after, rows).mean() - np.delete(before, rows).mean()
    return {"accuracy": before.mean(), "learnt": int(after[rows].sum()), "change": change}


def next_labels(corpus: str, seed: int) -> dict[str, float]:
    """Adds a second round of labels to a random first: at random, or as `--to-label` would."""
    fold = sample(corpus, "all", seed)
    first, rest = fold.train[:_ROUND], fold.train[_ROUND:]

    def fitted(rows: corpora.Pairs) -> "keras_bam.BAM":
        model = keras_bam.build_bam(seed=seed)
        model.fit(*corpora.columns(rows), verbose=0)
        return model

    margins = fitted(first).answer(corpora.columns(rest)[0]).margins
    seconds = {"random": rest, "chosen": [rest[row] for row in np.argsort(margins)]}
    texts, truth = corpora.columns(fold.test)
    models = {name: fitted(first + rows[:_ROUND]) for name, rows in seconds.items()}
    return {
        name: accuracy_score(truth, np.array(model.classes)[model.predict(texts).argmax(axis=1)])
        for name, model in models.items()
    }


def main() -> None:
    """Prints the tables: by number of labels, of corrections, and of what to label next."""
    systems = {"SVM": (peer,), "BAM": (bam, True), "BAM, `pretrained=False`": (bam, False)}
    cells = {
        (labels, title): [
            [runs.Run(function, (corpus, labels, seed, *more)) for seed in range(seeds)]
            for corpus in corpora.NAMES
        ]
        for labels, seeds in _SEEDS.items()
        for title, (function, *more) in systems.items()
    }
    runs.complete((run for row in cells.values() for cell in row for run in cell), 8)

    def means(labels: int | str, title: str, key: str) -> np.ndarray:
        row = cells[labels, title]
        return np.array([100 * statistics.fmean(run.result[key] for run in cell) for cell in row])

    lines = []
    for labels in _SEEDS:
        best = np.maximum(*(means(labels, "SVM", kind) for kind in ("words", "characters")))
        rows = {title: means(labels, title, "accuracy") for title in systems if title != "SVM"}
        for title, row in (rows | {"The better SVM": best}).items():
            figures = *row, row.mean(), row.mean() - best.mean()
            lines.append([labels, title, *(f"{figure:.1f}" for figure in figures)])
    print(markdown_table(["labels", "", *corpora.NAMES, "mean", "lead"], lines), end="\n\n")

    results = [cell[0].result for cell in cells["all", "BAM"]]
    learnt = [f"Learnt, of {_CORRECTIONS}", *(result["learnt"] for result in results)]
    changes = ["Change elsewhere", *(f"{100 * result['change']:+.2f}" for result in results)]
    print(markdown_table(["", *corpora.NAMES], [learnt, changes]), end="\n\n")

    rounds = [
        [runs.Run(next_labels, (corpus, seed)) for seed in range(_ROUND_SEEDS)]
        for corpus in corpora.NAMES
    ]
    runs.complete((run for cell in rounds for run in cell), 4)
    lines = [
        [name, *(runs.spread([run.result[name] for run in cell]) for cell in rounds)]
        for name in ("random", "chosen")
    ]
    print(markdown_table(["", *corpora.NAMES], lines))
