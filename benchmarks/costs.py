"""BAM's slower timings: its other interfaces, larger inputs, a report, and training."""

import csv
import functools
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import corpora, speed
from benchmarks.measuring import markdown_table, median_processes, take_turns
from benchmarks.models import Trained, trained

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


def other_interfaces(name: str, models: dict[str, Trained]) -> list[speed.Row]:
    """Times the Keras model, the SavedModel, `explain` and the phone's script."""
    return [_in_bulk(own) | _on_a_phone(own) for own in models.values()]


def _in_bulk(own: Trained) -> speed.Row:
    import tensorflow as tf

    signature = tf.saved_model.load(own.export).signatures["serving_default"]
    works = {
        "`load_predictor`, texts/s": own.predictor.predict,
        "Keras model": own.model.predict,
        "SavedModel": lambda texts: signature(text=tf.constant(texts)),
        "`explain`": own.predictor.explain,
    }
    costs = speed.take_turns_on([own.texts(speed.BULK)], *works.values(), repeats=3)
    return {title: f"{speed.BULK / c.wall:,.0f}" for title, c in zip(works, costs, strict=True)}


def _on_a_phone(own: Trained) -> speed.Row:
    folder = own.model.export(own.path.with_suffix(".lite"), "tflite")
    lite = runpy.run_path(str(folder / "predict.py"))["Classifier"](folder)
    calls = [[text] for text in own.texts(speed.ONE_AT_A_TIME)]
    (cost,) = speed.take_turns_on(calls, lambda texts: lite.classify(*texts), repeats=5)
    accuracy = own.predictor.evaluate(*corpora.columns(own.test)).accuracy
    on_device = np.mean([lite.classify(text)["label"] == label for text, label in own.test])
    sizes = own.path.stat().st_size, sum(path.stat().st_size for path in folder.iterdir())
    return {
        "TFLite, ms a text": f"{1000 * cost.wall:.2f}",
        "MB: `.keras` / TFLite": " / ".join(f"{size / 1e6:.1f}" for size in sizes),
        "accuracy: `.keras` / TFLite": f"{accuracy:.1%} / {on_device:.1%}",
    }


def growth(own: Trained) -> list[list[str]]:
    """Returns the times for ten times the texts, and for one very long text among them."""
    usual, longest = own.texts(speed.BULK // 10), "".join(own.texts(5_000))[:100_000]
    sizes = {
        f"{len(usual):,} hotel reviews": usual,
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
    command = sys.executable, "-m", "keras_bam"
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "hotel.csv"), Path(folder, "hotel.keras")
        with data.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *rows])
        commands = {
            "`keras-bam --help`": (*command, "--help"),
            "`keras-bam train`, hotel": (*command, "train", data, "-o", model),
            "fastText with jieba, hotel": (sys.executable, "-c", _TRAIN_FASTTEXT, data),
        }
        costs = median_processes(*commands.values(), repeats=1)
    return [[title, cost] for title, cost in zip(commands, costs, strict=True)]


def main() -> None:
    """Prints the tables."""
    speed.print_tables(other_interfaces)
    hotel, shopping = trained("hotel"), trained("shopping", speed.TRAINING_ROWS)
    rows = [*growth(hotel), report(shopping), *processes(hotel.train + hotel.test)]
    print(markdown_table(["", ""], rows))
