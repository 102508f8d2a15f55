"""Several labels for a text: BAM against one tuned SVM for each label.

`KERAS_BAM_MULTI_LABEL` names the folder of the two corpora. See docs/benchmarks.md.
"""

import os
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.model_selection import GroupShuffleSplit
from sklearn.pipeline import make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import keras_bam
from benchmarks import runs
from benchmarks.measuring import markdown_table
from keras_bam.core.hashing import hash_groups

SEEDS = {"en-goemotions": 1, "zh-bdci2018-car-topics": 3}
_SVMS = (("l2", 0.1), ("l2", 0.3), ("l1", 0.1), ("l1", 0.3), ("l1", 1))

Part = tuple[list[str], np.ndarray]
"""Texts, and a column of 0 and 1 for each label."""


def read(corpus: str) -> tuple[Part, Part]:
    """Returns the training rows and the test rows: the corpus's own, or else a fifth.

    A training row that is a near-duplicate of a test row is dropped.
    """
    rows = keras_bam.read(Path(os.environ["KERAS_BAM_MULTI_LABEL"], f"{corpus}.jsonl.gz"))
    table, groups = MultiLabelBinarizer().fit_transform(rows.labels), hash_groups(rows.texts)
    if "split" in rows.columns:
        test = np.flatnonzero(np.array(rows.columns["split"]) == "test")
    else:
        test = _split(groups, 0.2)[1]
    train = np.flatnonzero(~np.isin(groups, groups[test]))
    return tuple(([rows.texts[row] for row in part], table[part]) for part in (train, test))


def _split(groups: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    return next(GroupShuffleSplit(test_size=share, random_state=0).split(groups, groups=groups))


def _scores(truth: np.ndarray, answers: np.ndarray) -> dict[str, float]:
    return {kind: f1_score(truth, answers, average=kind) for kind in ("micro", "macro")}


def svm(corpus: str) -> dict[str, dict[str, float]]:
    """TF-IDF of word 1–2-grams and character 1–4-grams, under a linear SVM for each label.

    Each label's penalty, cost and threshold give its best F1 on a fifth of the training rows. Its
    SVM is then fitted on all of them. One threshold for all labels is scored too, as that is
    better for micro-F1.
    """
    (texts, table), (test_texts, truth) = read(corpus)
    vectorizer = make_union(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 4), sublinear_tf=True, min_df=2),
        TfidfVectorizer(
            tokenizer=_words, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True, min_df=2
        ),
    )
    features, test_features = vectorizer.fit_transform(texts), vectorizer.transform(test_texts)
    fit, check = _split(hash_groups(texts), 0.2)
    fit_features, check_features = features[fit], features[check]

    def margins(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns those of the tuning rows, and those of the test rows."""
        models = [LinearSVC(penalty, C=cost, tol=0.01, random_state=0) for penalty, cost in _SVMS]
        tried = [m.fit(fit_features, column[fit]).decision_function(check_features) for m in models]
        best = np.argmax([_best_threshold(column[check], own)[0] for own in tried])
        return tried[best], models[best].fit(features, column).decision_function(test_features)

    tuning, test = map(np.column_stack, zip(*map(margins, table.T), strict=True))
    own = [_best_threshold(*pair)[1] for pair in zip(table[check].T, tuning.T, strict=True)]
    _, shared = _best_threshold(table[check].ravel(), tuning.ravel())
    return {"own": _scores(truth, test >= own), "shared": _scores(truth, test >= shared)}


def _best_threshold(truth: np.ndarray, margins: np.ndarray) -> tuple[float, float]:
    """Returns the best F1, and the threshold that gives it."""
    precision, recall, thresholds = precision_recall_curve(truth, margins)
    f1 = (2 * precision * recall / (precision + recall + 1e-12))[:-1]
    return f1.max(), thresholds[f1.argmax()]


def _words(text: str) -> list[str]:
    import jieba

    return [word for word in jieba.cut(text) if word.strip()]


def bam(corpus: str, pretrained: bool, seed: int) -> dict[str, float]:
    """A default BAM. `calibration` is the expected calibration error of its likelier answers."""
    training, (texts, truth) = read(corpus)
    model = keras_bam.build_bam(pretrained=pretrained, seed=seed)
    model.fit(*training, verbose=0)
    answers = model.answer(texts)
    is_likely = answers.probabilities >= 0.1
    probabilities = answers.probabilities[is_likely]
    gaps = np.bincount((10 * probabilities).astype(int), probabilities - truth[is_likely])
    return _scores(truth, answers.chosen) | {"calibration": abs(gaps).sum() / is_likely.sum()}


def main() -> None:
    """Prints micro-F1 and macro-F1 on each corpus."""
    bams = {
        title: [
            [runs.Run(bam, (corpus, pretrained, seed)) for seed in range(seeds)]
            for corpus, seeds in SEEDS.items()
        ]
        for title, pretrained in (("BAM, `pretrained=False`", False), ("BAM", True))
    }
    svms = [runs.Run(svm, (corpus,)) for corpus in SEEDS]
    runs.complete([*svms, *(run for row in bams.values() for cell in row for run in cell)])
    results = {title: [[run.result for run in cell] for cell in row] for title, row in bams.items()}
    for title, key in (("SVMs, a threshold each", "own"), ("SVMs, one threshold", "shared")):
        results[title] = [[run.result[key]] for run in svms]
    kinds = ("micro", "macro")
    lines = [
        [title, *(runs.spread([result[k] for result in cell]) for cell in row for k in kinds)]
        for title, row in results.items()
    ]
    print(markdown_table(["", *(f"{name}, {k}-F1" for name in SEEDS for k in kinds)], lines))
