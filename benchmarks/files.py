"""What reading and writing add to prediction, and how time and memory grow with the rows."""

import csv
import random
import sys
import tempfile
from pathlib import Path

import keras_bam
from benchmarks.measuring import markdown_table, run_process, take_turns
from keras_bam import datasets
from keras_bam.data import answers, reading, writing
from keras_bam.data.options import ReadOptions

SIZES = (100_000, 1_000_000)
COMMAND = (sys.executable, "-m", "keras_bam")


def write_reviews(path: Path, rows: int) -> None:
    """Writes distinct short reviews, each made of the halves of two of waimai's."""
    corpus, rng = datasets.load("waimai"), random.Random(0)
    by_label = {
        label: corpus.keep(x == label for x in corpus.labels).texts for label in {*corpus.labels}
    }
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label"])
        for number, label in enumerate(rng.choices(corpus.labels, k=rows)):
            first, second = rng.choices(by_label[label], k=2)
            writer.writerow([number, first[: len(first) // 2] + second[len(second) // 2 :], label])


def overhead(model_path: Path, data: Path, output: Path) -> list[float]:
    """Returns the seconds of `model.predict`, and of the same from file to file."""
    model, texts = keras_bam.load(model_path), keras_bam.read(data).texts
    model.predict(texts[:50_000])

    def from_file() -> None:
        with reading.open_columns(data, ReadOptions(), labelled=False) as columns:
            batches = columns.table.batches()
            parts = (answers.beside(b, model.answer(columns.inputs(b))) for b in batches)
            writing.write_beside(output, columns.table, answers.fields(model.classes), parts)

    return [cost.wall for cost in take_turns(lambda: model.predict(texts), from_file)]


def main() -> None:
    """Prints the table."""
    with tempfile.TemporaryDirectory() as name:
        folder, table = Path(name), []
        model, output = folder / f"{SIZES[0]}.keras", folder / "out.csv"
        for rows in SIZES:
            data = folder / f"{rows}.csv"
            write_reviews(data, rows)
            train = run_process(*COMMAND, "train", data, "-o", data.with_suffix(".keras"))
            predict = run_process(*COMMAND, "predict", model, data, "-o", output)
            table.append([f"{rows:,}", train, predict])
        bare, whole = overhead(model, data, output)
    print(markdown_table(["rows", "train", "predict"], table))
    print(f"\nmodel.predict {bare:.2f} s; from CSV to CSV {whole:.2f} s ({whole / bare - 1:+.0%})")
