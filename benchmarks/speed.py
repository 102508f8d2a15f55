"""BAM through Python, its exports and the command line, beside its peers in the same run."""

import csv
import functools
import runpy
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import rjieba
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks import corpora, peers
from benchmarks.measuring import markdown_table, run_process, take_turns
from benchmarks.models import trained

NAMES = ("hotel", "waimai", "sst2", "uci-sentences")
BULK = 100_000
ONE_AT_A_TIME = 200
FASTTEXT = {"epoch": 25, "lr": 0.5, "wordNgrams": 2}


def bulk(name: str) -> list[str]:
    """Returns `predict` beside fastText, the SavedModel and `explain`, on many texts."""
    import tensorflow as tf

    own = trained(name)
    fasttext = peers.train_fasttext(*corpora.columns(own.train), rjieba.cut, **FASTTEXT)
    signature = tf.saved_model.load(own.export).signatures["serving_default"]
    works = (
        own.model.predict,
        fasttext,
        lambda t: signature(text=tf.constant(t)),
        own.model.explain,
    )
    ours, theirs, saved, explain = take_turns(*on(own.texts(BULK), *works), repeats=3)
    few = take_turns(*on(own.texts(100), *works[:2]), repeats=50)
    return [
        f"{BULK / ours.wall:,.0f} / {BULK / theirs.wall:,.0f}",
        f"**{theirs.wall / ours.wall:.2f}**",
        f"{ours.cpu:.1f} / {theirs.cpu:.1f}",
        " / ".join(f"{1000 * cost.wall:.1f}" for cost in few),
        f"{ours.wall / saved.wall:.2f}",
        f"{explain.wall / ours.wall:.1f}",
    ]


def one_text(name: str) -> list[str]:
    """Returns the mean latency of Python, TFLite and an SVM; then the sizes and accuracies."""
    own = trained(name)
    vectorizer = TfidfVectorizer(tokenizer=peers.words, token_pattern=None, ngram_range=(1, 2))
    svm = make_pipeline(vectorizer, LinearSVC()).fit(*corpora.columns(own.train))
    folder = own.model.export(own.path.with_suffix(".lite"), "tflite")
    lite = runpy.run_path(str(folder / "predict.py"))["Classifier"](folder)
    works = (own.model.predict, lambda texts: lite.classify(*texts), svm.predict)
    texts = own.texts(ONE_AT_A_TIME)
    costs = take_turns(*(lambda work=work: [work([text]) for text in texts] for work in works))
    accuracy = own.model.evaluate(*corpora.columns(own.test)).accuracy
    on_device = np.mean([lite.classify(text)["label"] == label for text, label in own.test])
    sizes = own.path.stat().st_size, sum(path.stat().st_size for path in folder.iterdir())
    return [
        *(f"{1000 * cost.wall / len(texts):.2f}" for cost in costs),
        " / ".join(f"{size / 1e6:.1f}" for size in sizes),
        f"{accuracy:.1%} / {on_device:.1%}",
    ]


def growth() -> list[list[str]]:
    """Returns the times for ten times the texts, for one very long text, and for a report."""
    hotel, shopping = trained("hotel"), trained("shopping")
    usual, longest = hotel.texts(10_000), "".join(hotel.texts(2_000))[:100_000]
    sizes = {
        "10,000 hotel reviews": usual,
        "100,000": usual * 10,
        "10,000, and one of 100,000 characters": [*usual, longest],
    }
    costs = take_turns(
        *(functools.partial(hotel.model.predict, t) for t in sizes.values()), repeats=3
    )
    rows = [[name, f"{cost.wall:.2f} s"] for name, cost in zip(sizes, costs, strict=True)]

    # Shopping has 62,000 reviews. The rest are those with their halves swapped.
    texts = [text for text, _ in shopping.train + shopping.test]
    texts = (texts + [text[len(text) // 2 :] + text[: len(text) // 2] for text in texts])[:BULK]
    pages = []
    predict, report = take_turns(
        *on(texts, shopping.model.predict, lambda t: pages.append(shopping.model.report(t))),
        repeats=1,
    )
    size = len(pages[-1].html.encode()) / 1e6
    figures = (
        f"{report.wall:.1f} s, {report.wall / predict.wall:.1f} times `predict`, {size:.1f} MB"
    )
    return [*rows, ["A report on 100,000 shopping reviews", figures]]


def processes() -> list[list[object]]:
    """Returns the cost of whole commands, and of what they are compared with."""
    command, own = (sys.executable, "-m", "keras_bam"), trained("hotel")
    with tempfile.TemporaryDirectory() as folder:
        ten, data = Path(folder, "ten.txt"), Path(folder, "hotel.csv")
        ten.write_text("\n".join(own.texts(10)), "utf-8")
        with data.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *own.train, *own.test])
        fasttext = f"from benchmarks import speed; speed.train_fasttext({str(data)!r})"
        commands = {
            "`keras-bam --help`": (3, *command, "--help"),
            "`keras-bam predict`, ten texts": (5, *command, "predict", own.path, ten),
            "`import tensorflow`": (5, sys.executable, "-c", "import tensorflow"),
            "`keras-bam train`, hotel": (
                1,
                *command,
                "train",
                data,
                "-o",
                data.with_suffix(".keras"),
            ),
            "fastText with jieba, hotel": (1, sys.executable, "-c", fasttext),
        }
        return [
            [
                name,
                sorted((run_process(*words) for _ in range(runs)), key=lambda c: c.wall)[runs // 2],
            ]
            for name, (runs, *words) in commands.items()
        ]


def train_fasttext(path: str) -> None:
    """Trains the peer as its users do."""
    import jieba

    with open(path, encoding="utf-8", newline="") as file:
        peers.train_fasttext(*corpora.columns(list(csv.reader(file))[1:]), jieba.cut, **FASTTEXT)


def on(texts: list[str], *works: Callable[[list[str]], object]) -> list[Callable[[], object]]:
    """Binds each work to `texts`, once it has had a first call to build its graph."""
    for work in works:
        work(texts[:1_000])
    return [functools.partial(work, texts) for work in works]


def main() -> None:
    """Prints the tables."""
    header = [
        "",
        "texts/s",
        "ratio",
        "CPU s",
        "100 texts, ms",
        "SavedModel ÷ `predict`",
        "`explain`'s time ÷",
    ]
    print(markdown_table(header, ([name, *bulk(name)] for name in NAMES)), end="\n\n", flush=True)
    header = [
        "",
        "Python, ms",
        "TFLite, ms",
        "SVM, ms",
        "MB: `.keras` / TFLite",
        "accuracy: Keras / TFLite",
    ]
    print(
        markdown_table(header, ([name, *one_text(name)] for name in NAMES)), end="\n\n", flush=True
    )
    print(markdown_table(["", ""], growth() + processes()))
