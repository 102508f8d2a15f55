"""What unlabelled texts, a BERT's vectors and a teacher each add to a BAM that starts empty."""

import functools
import random
import warnings
from pathlib import Path
from typing import Any

from sklearn.metrics import accuracy_score

import keras_bam
from benchmarks import corpora, peers, runs
from benchmarks.measuring import markdown_table
from keras_bam import datasets
from keras_bam.core.options import DEFAULT_BACKBONES

CASES = [(corpus, labels) for corpus in ("waimai", "sst2") for labels in (500, "all")]
_SEEDS = {500: 3, "all": 1}
_TEACHER_EPOCHS = {500: 4, "all": 1}
_NO_GAP = 0.005
_VARIANTS = (
    "labels alone",
    "+ unlabelled",
    "+ unlabelled, no topics",
    "+ unlabelled, BERT's vectors",
)


@functools.cache
def split(corpus: str, labels: int | str, seed: int) -> tuple[corpora.Fold, list[str]]:
    """Returns the labelled and test rows, and the other training texts.

    SST-2's development set is in none of them: the defaults were chosen on it.
    """
    fold = next(corpora.folds(corpus))
    unused = set(corpora.pairs(datasets.load("sst2", "validation"))) if corpus == "sst2" else ()
    rows = [row for row in fold.train if row not in unused]
    random.Random(seed).shuffle(rows)
    count = labels if isinstance(labels, int) else len(rows)
    return corpora.Fold(rows[:count], fold.test, seed), corpora.columns(rows[count:])[0]


def model_path(role: str, corpus: str, labels: int | str) -> Path:
    """Returns where a teacher or a student is kept."""
    return runs.FOLDER / "few_labels" / f"{role}-{corpus}-{labels}.keras"


def peer(corpus: str, labels: int | str, seed: int) -> dict[str, float]:
    """Each linear peer, tuned on the labelled rows."""
    warnings.simplefilter("ignore")
    fold, _ = split(corpus, labels, seed)
    texts, truth = corpora.columns(fold.test)
    trained = {
        name: peers.svm(
            *corpora.columns(fold.train), accuracy_score, characters=name == "characters"
        )
        for name in ("words", "characters")
    }
    return {name: accuracy_score(truth, classify(texts)) for name, classify in trained.items()}


def bam(corpus: str, labels: int | str, seed: int, variant: str) -> dict[str, float]:
    """A BAM with no teacher."""
    fold, unlabelled = split(corpus, labels, seed)
    options: dict[str, Any] = {"topics": 0} if "no topics" in variant else {}
    if "BERT" in variant:
        options["vectors"] = DEFAULT_BACKBONES["en" if corpus == "sst2" else "zh"]
    model = keras_bam.build_bam(seed=seed, pretrained=False, **{"vectors": "fasttext"} | options)
    more = unlabelled if "unlabelled" in variant else None
    model.fit(*corpora.columns(fold.train), unlabelled=more, verbose=0)
    return _score(model, fold)


def teacher(corpus: str, labels: int | str) -> dict[str, float]:
    """Plain BERT-base, on the labelled rows."""
    fold, _ = split(corpus, labels, 0)
    model = keras_bam.build_bdpt(preset="bert")
    epochs = _TEACHER_EPOCHS[labels]
    model.fit(*corpora.columns(fold.train), epochs=epochs, validation_split=0, verbose=2)
    model.save(model_path("teacher", corpus, labels))
    return _score(model, fold)


def student(corpus: str, labels: int | str) -> dict[str, float]:
    """A BAM, distilled from that teacher over all training texts."""
    (fold, unlabelled), path = split(corpus, labels, 0), model_path("teacher", corpus, labels)
    texts = corpora.columns(fold.train)[0] + unlabelled
    empty, answers = (
        keras_bam.build_bam(pretrained=False, vectors="fasttext"),
        path.with_suffix(".answers"),
    )
    model = keras_bam.distil(path, texts, student=empty, answers=answers, verbose=2)
    model.save(model_path("student", corpus, labels))
    return _score(model, fold)


def _score(model: Any, fold: corpora.Fold) -> dict[str, float]:
    return {"accuracy": model.evaluate(*corpora.columns(fold.test)).accuracy}


def _gap_closed(plain: float, taught: float, best: float) -> str:
    share = f"{(taught - plain) / (best - plain):.0%}" if best - plain > _NO_GAP else "no gap"
    return f"{share}, from {100 * plain:.1f}"


def rows() -> dict[str, list[list[runs.Run]]]:
    """Returns, for each row of the table, each case's runs."""

    def seeds(function: Any, case: tuple[str, Any], *more: str) -> list[runs.Run]:
        return [runs.Run(function, (*case, seed, *more)) for seed in range(_SEEDS[case[1]])]

    table = {"SVM": [seeds(peer, case) for case in CASES]}
    for variant in _VARIANTS:
        is_for_all = variant == _VARIANTS[0] or "BERT" in variant
        table[f"BAM, {variant}"] = [
            seeds(bam, case, variant) if is_for_all or case[1] != "all" else [] for case in CASES
        ]
    return table | {f.__name__: [[runs.Run(f, case)] for case in CASES] for f in (teacher, student)}


def main() -> None:
    """Prints the table. The gap is measured from the BAM that has the teacher's own labels."""
    table = rows()
    runs.complete(run for cell in table["teacher"] for run in cell)
    runs.complete(run for row in table.values() for cell in row for run in cell)

    def text(cell: list[runs.Run], key: str = "accuracy") -> str:
        return runs.spread([run.result[key] for run in cell]) if cell else ""

    lines = [[f"SVM, {k}", *(text(c, k) for c in table["SVM"])] for k in ("words", "characters")]
    lines += [[title, *map(text, row)] for title, row in table.items() if title != "SVM"]
    plain, taught, best = (
        [cell[0].result["accuracy"] for cell in table[title]]
        for title in ("BAM, labels alone", "student", "teacher")
    )
    lines.append(["gap closed", *map(_gap_closed, plain, taught, best)])
    print(markdown_table(["", *(f"{corpus}, {labels}" for corpus, labels in CASES)], lines))
