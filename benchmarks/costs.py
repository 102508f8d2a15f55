"""BAM's slower timings: larger inputs, a report, training and distillation."""

import csv
import functools
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import corpora, speed
from benchmarks.measuring import markdown_table, median_processes, run_process, take_turns
from benchmarks.models import Trained, trained

_COMMAND = sys.executable, "-m", "keras_bam"
_TRAIN_FASTTEXT = """
import csv, sys, tempfile, random, fasttext, jieba
with open(sys.argv[1], encoding="utf-8", newline="") as file:
    rows = list(csv.reader(file))[1:]
random.Random(0).shuffle(rows)
with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
    file.writelines(f"__label__{label} {' '.join(jieba.cut(text))}\\n" for text, label in rows)
    file.flush()
    fasttext.train_supervised(file.name, thread=2, verbose=0, **SETTINGS)
""".replace("SETTINGS", repr(speed.FASTTEXT))
"""The peer as its users train it, in a process that imports nothing of ours."""


def on_a_phone(own: Trained) -> list[str]:
    """Returns the size and the accuracy of the int8 export, beside those of the saved model."""
    folder = own.model.export(own.path.with_suffix(".lite"), "tflite")
    lite = runpy.run_path(str(folder / "predict.py"))["Classifier"](folder)
    accuracy = own.predictor.evaluate(*corpora.columns(own.test)).accuracy
    on_device = np.mean([lite.classify(text)["label"] == label for text, label in own.test])
    sizes = own.path.stat().st_size, sum(path.stat().st_size for path in folder.iterdir())
    return [
        "`.keras` / TFLite",
        f"{sizes[0] / 1e6:.1f} / {sizes[1] / 1e6:.1f} MB, {accuracy:.1%} / {on_device:.1%}",
    ]


def distillation(own: Trained) -> list[object]:
    """Returns the cost of `distil` on 5,000 texts. The teacher is a BAM, which is quick."""
    with tempfile.TemporaryDirectory() as folder:
        data, student = Path(folder, "texts.txt"), Path(folder, "student.keras")
        data.write_text(
            "\n".join(corpora.columns(own.train)[0][:: len(own.train) // 5_000][:5_000]), "utf-8"
        )
        cost = run_process(*_COMMAND, "distil", data, "--teacher", own.path, "-o", student)
    return ["`keras-bam distil`, 5,000 texts", cost]


def growth(own: Trained) -> list[list[str]]:
    """Returns the times for ten times the texts, and for one very long text among them."""
    usual, longest = own.texts(speed.BULK // 10), "".join(own.texts(5_000))[:100_000]
    sizes = {
        f"{len(usual):,} reviews": usual,
        f"{10 * len(usual):,}": usual * 10,
        f"{len(usual):,}, and one of {len(longest):,} characters": [*usual, longest],
    }
    works = (functools.partial(own.predictor.predict, texts) for texts in sizes.values())
    costs = take_turns(*works, repeats=3)
    return [[name, f"{cost.wall:.2f} s"] for name, cost in zip(sizes, costs, strict=True)]


def report(own: Trained) -> list[str]:
    """Returns the time and size of a report on shopping reviews."""
    # Shopping has 62,000 reviews. The rest are those with their halves swapped.
    texts = corpora.columns(corpora.read("shopping")[0])[0]
    texts += [text[len(text) // 2 :] + text[: len(text) // 2] for text in texts]
    texts, pages = texts[: speed.BULK], []
    works = own.predictor.predict, lambda texts: pages.append(own.predictor.report(texts))
    predict, whole = speed.take_turns_on([texts], *works, repeats=1)
    size = len(pages[-1].html.encode()) / 1e6
    return [
        f"A report on {len(texts):,} shopping reviews",
        f"{whole.wall:.1f} s, {whole.wall / predict.wall:.1f} times `predict`, {size:.1f} MB",
    ]


def processes(rows: corpora.Pairs) -> list[list[object]]:
    """Returns the cost of `--help`, and of training beside fastText, as whole processes."""
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "hotel.csv"), Path(folder, "hotel.keras")
        with data.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *rows])
        commands = {
            "`keras-bam --help`": (*_COMMAND, "--help"),
            "`keras-bam train`, hotel": (*_COMMAND, "train", data, "-o", model),
            "fastText with jieba, hotel": (sys.executable, "-c", _TRAIN_FASTTEXT, data),
        }
        costs = median_processes(*commands.values(), repeats=1)
    return [[title, cost] for title, cost in zip(commands, costs, strict=True)]


def main() -> None:
    """Prints the tables."""
    own, hotel = trained("waimai", speed.TRAINING_ROWS), corpora.read("hotel")[0]
    rows = [on_a_phone(own), *growth(own), report(own), distillation(own), *processes(hotel)]
    print(markdown_table(["", ""], rows))
