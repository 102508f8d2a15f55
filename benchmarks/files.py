"""How the time and the memory of training grow with the rows."""

import csv
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import markdown_table, run_process
from keras_bam import datasets

SIZES = (10_000, 100_000)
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


def main() -> None:
    """Prints the table."""
    with tempfile.TemporaryDirectory() as name:
        table = []
        for rows in SIZES:
            write_reviews(data := Path(name, f"{rows}.csv"), rows)
            cost = run_process(*COMMAND, "train", data, "-o", data.with_suffix(".keras"))
            table.append([f"{rows:,}", cost])
    print(markdown_table(["rows", "train"], table))
