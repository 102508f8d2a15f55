"""The speed of a student beside its teacher, and of finding aspects, through each interface."""

import contextlib
import itertools
import runpy
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import keras_bam
from benchmarks import corpora, few_labels, runs
from benchmarks.bdpt import splits
from benchmarks.measuring import markdown_table, run_process, take_turns
from keras_bam.deploy.server import serving

MANY, ONE_AT_A_TIME = 500, 20


def together(work: Callable[[list[str]], object], texts: list[str]) -> float:
    """Returns texts a second, in one call."""
    return len(texts) / take_turns(lambda: work(texts), repeats=3)[0].wall


def alone(work: Callable[[list[str]], object], texts: list[str]) -> float:
    """Returns texts a second, in a call for each."""
    return together(lambda few: [work([text]) for text in few], texts[:ONE_AT_A_TIME])


@contextlib.contextmanager
def served(model: Any, folder: Path) -> Iterator["keras_bam.Client"]:
    """Yields a client of the embedded server."""
    model.export(folder)
    with (
        serving(folder, port=0, rest_port=0, embed=True) as server,
        keras_bam.Client(server.address, model=folder.name) as client,
    ):
        yield client


def measure(path: Path, method: str, texts: list[str]) -> dict[str, float]:
    """Returns texts a second, through each interface that has `method`."""
    model, figures = keras_bam.load(path), {}
    with tempfile.TemporaryDirectory() as name, served(model, Path(name, "export")) as client:
        works = {"Python": getattr(model, method), "gRPC": getattr(client, method)}
        for title, work in works.items():
            figures[title] = together(work, texts)
            figures[f"{title}, one at a time"] = alone(work, texts)
        if method == "classify":
            folder = model.export(Path(name, "lite"), "tflite")
            lite = runpy.run_path(str(folder / "predict.py"))["Classifier"](folder)
            figures["TFLite, one at a time"] = alone(lambda one: lite.classify(*one), texts)
        data = Path(name, "texts.txt")
        data.write_text("\n".join(texts), "utf-8")
        command = run_process(sys.executable, "-m", "keras_bam", "predict", path, data)
    return figures | {"The command, with its start": len(texts) / command.wall}


def distillation(corpus: str) -> list[dict[str, float]]:
    """Measures the student and the teacher of `few_labels`, with 500 labels."""
    runs.complete([runs.Run(few_labels.teacher, (corpus, 500))])
    runs.complete([runs.Run(few_labels.student, (corpus, 500))])
    texts = corpora.columns(few_labels.split(corpus, 500, 0)[0].test)[0]
    texts = texts[:: len(texts) // MANY][:MANY]
    paths = (few_labels.model_path(role, corpus, 500) for role in ("student", "teacher"))
    return [measure(path, "classify", texts) for path in paths]


def finder() -> dict[str, float]:
    """Measures a BERT-base that has had one epoch on 640 of SemEval's restaurants rows."""
    rows = splits.training_rows("restaurants")
    model = keras_bam.build_bdpt()
    inputs = {role: column[:640] for role, column in rows.inputs.items()}
    model.fit(inputs, rows.labels[:640], epochs=1, validation_split=0, verbose=0)
    texts = splits.published("restaurants", "test").all_texts[:MANY]
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "finder.keras"))
        return measure(path, "find_aspects", texts)


def main() -> None:
    """Prints the table."""
    pairs, found = {corpus: distillation(corpus) for corpus in ("waimai", "sst2")}, finder()
    rows = [
        [
            title,
            *itertools.chain.from_iterable(
                (f"{own[title]:,.0f} / {other[title]:,.0f}", f"{own[title] / other[title]:,.1f}")
                for own, other in pairs.values()
            ),
            f"{found[title]:.0f}" if title in found else "",
        ]
        for title in pairs["sst2"][0]
    ]
    print(markdown_table(["texts/s", "waimai", "ratio", "sst2", "ratio", "aspects"], rows))
