"""A saved BAM beside its peers in the same run: a whole command on ten texts, and one text.

A ratio is BAM's speed over its peer's, unless its heading says "time". More texts are in
`interfaces`, and the slower measurements in `costs`.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks import corpora, peers
from benchmarks.measuring import Cost, markdown_table, median_processes, take_turns
from benchmarks.models import Trained, trained

VARIANTS: dict[str, dict[str, Any]] = {"default": {}, "`pretrained=False`": {"pretrained": False}}
"""The options of `build_bam` for each model that is timed."""

NAMES = ("waimai", "sst2")
CHINESE = ("shopping", "waimai")
TRAINING_ROWS = 10_000
BULK, ONE_AT_A_TIME = 100_000, 200
FASTTEXT = {"epoch": 25, "lr": 0.5, "wordNgrams": 2}

Work = Callable[[list[str]], object]
Row = dict[str, str]


def variants(name: str) -> dict[str, Trained]:
    """Returns the corpus's model of each variant. All have the same rows."""
    return {title: trained(name, TRAINING_ROWS, **options) for title, options in VARIANTS.items()}


def take_turns_on(calls: list[list[str]], *works: Work, repeats: int) -> list[Cost]:
    """Returns what each work costs for one of `calls`, on average, once it has warmed up."""

    def run(work: Work, calls: list[list[str]]) -> None:
        for texts in calls:
            work(texts)

    for work in works:
        run(work, [texts[:2_000] for texts in calls])
    costs = take_turns(*(functools.partial(run, work, calls) for work in works), repeats=repeats)
    return [Cost(cost.wall / len(calls), cost.cpu / len(calls)) for cost in costs]


def command(name: str, models: dict[str, Trained]) -> list[Row]:
    """Times the whole `keras-bam predict` process on ten texts, beside `import tensorflow`."""
    first = next(iter(models.values()))
    ten = first.path.with_suffix(".txt")
    ten.write_text("\n".join(first.texts(10)), "utf-8")
    theirs, *costs = median_processes(
        (sys.executable, "-c", "import tensorflow"),
        *((sys.executable, "-m", "keras_bam", "predict", own.path, ten) for own in models.values()),
        repeats=3,
    )
    return [
        {
            "`predict` / `import tensorflow`, s": f"{ours.wall:.2f} / {theirs.wall:.2f}",
            "ratio of times": f"**{ours.wall / theirs.wall:.2f}**",
            "peak memory, MB": f"{1024 * ours.memory:,.0f} / {1024 * theirs.memory:,.0f}",
        }
        for ours in costs
    ]


def one_text(name: str, models: dict[str, Trained]) -> list[Row]:
    """Times calls of one text, beside TF-IDF and an SVM in scikit-learn."""
    first = next(iter(models.values()))
    words = {"tokenizer": peers.words, "token_pattern": None} if name in CHINESE else {}
    svm = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), **words), LinearSVC())
    svm.fit(*corpora.columns(first.train))
    calls, rows = [[text] for text in first.texts(ONE_AT_A_TIME)], []
    for own in models.values():
        own.predictor.predict(own.texts(2_000))  # As in a server, the tokenizer is compiled.
        works = own.predictor.predict, svm.predict, own.model.predict
        ours, theirs, keras = take_turns_on(calls, *works, repeats=5)
        rows.append(
            {
                "BAM / scikit-learn, ms": f"{1000 * ours.wall:.3f} / {1000 * theirs.wall:.3f}",
                "ratio": f"**{theirs.wall / ours.wall:.1f}**",
                "Keras model, ms": f"{1000 * keras.wall:.2f}",
            }
        )
    return rows


def print_tables(*measures: Callable[[str, dict[str, Trained]], list[Row]]) -> None:
    """Prints a table for each measure, with a row for each corpus and variant."""
    for measure in measures:
        rows = [
            {"corpus": name, "model": title} | row
            for name in NAMES
            for title, row in zip(VARIANTS, measure(name, variants(name)), strict=True)
        ]
        table = markdown_table(list(rows[0]), (list(row.values()) for row in rows))
        print(table, end="\n\n", flush=True)


def main() -> None:
    """Prints the tables."""
    print_tables(command, one_text)
