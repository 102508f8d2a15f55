"""A default BAM through each interface beside fastText, and the ready-made model beside its peers.

From 10,000 texts up, a peer runs in two processes, so that it has both cores too.
"""

import contextlib
import csv
import itertools
import json
import multiprocessing
import random
import runpy
import sys
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import rjieba

import keras_bam
from benchmarks import corpora, peers, speed
from benchmarks.measuring import markdown_table, run_process
from benchmarks.models import Trained
from benchmarks.serving import running_server

SIZES = (1, 100, 10_000, 1_000_000)
_BULK, _ROWS_IN_A_REQUEST = 10_000, 50_000
_CALLS = {1: 200, 100: 20, 10_000: 3, 1_000_000: 1}

_shared: dict[str, speed.Work] = {}


def new_texts(texts: list[str], count: int) -> list[str]:
    """Returns texts that nothing was tuned on: each is made of the halves of two of `texts`."""
    rng = random.Random(0)
    pairs = (rng.choices(texts, k=2) for _ in range(count))
    return [first[: len(first) // 2] + second[len(second) // 2 :] for first, second in pairs]


def texts_a_second(works: dict[str, speed.Work], texts: list[str], size: int) -> dict[str, float]:
    """Times calls of `size` texts. The works take turns."""
    calls = [texts[start : start + size] for start in range(0, size * _CALLS[size], size)]
    costs = speed.take_turns_on(calls, *works.values(), repeats=1 if size >= _BULK else 3)
    return {title: size / cost.wall for title, cost in zip(works, costs, strict=True)}


@contextlib.contextmanager
def on_both_cores(work: speed.Work) -> Iterator[speed.Work]:
    """Yields a work that shares many texts out between two forked processes."""
    _shared["work"] = work
    with multiprocessing.get_context("fork").Pool(2) as pool:
        yield lambda x: pool.map(_run_shared, [x[::2], x[1::2]]) if len(x) >= _BULK else work(x)


def _run_shared(texts: list[str]) -> object:
    return _shared["work"](texts)


def rest(url: str) -> speed.Work:
    """Returns a caller of the REST interface."""

    def post(texts: list[str]) -> None:
        for part in itertools.batched(texts, _ROWS_IN_A_REQUEST, strict=False):
            body = json.dumps({"inputs": part}, ensure_ascii=False).encode()
            with urllib.request.urlopen(url, body) as response:
                json.load(response)

    return post


def from_file_to_file(own: Trained, texts: list[str]) -> tuple[float, float]:
    """Returns the texts a second of the whole command, and its peak memory in GB."""
    data = own.path.with_suffix(".csv")
    with data.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    output = data.with_stem("labelled")
    cost = run_process(sys.executable, "-m", "keras_bam", "predict", own.path, data, "-o", output)
    return len(texts) / cost.wall, cost.memory


def in_spark(export: Path, texts: list[str]) -> float:
    """Returns the texts a second of a job on two local executors, once they have the model."""
    import pandas as pd
    from pyspark.sql import SparkSession

    from keras_bam.deploy.spark import classify_udf

    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    loopback = dict.fromkeys(("spark.driver.host", "spark.driver.bindAddress"), "127.0.0.1")
    with builder.config(map=loopback).getOrCreate() as spark:
        frame = spark.createDataFrame(pd.DataFrame({"text": texts})).repartition(2).cache()
        job = frame.select(classify_udf(export)("text")).write.format("noop").mode("overwrite")
        job.save()
        start = time.perf_counter()
        job.save()
        return len(texts) / (time.perf_counter() - start)


def trained_model(name: str) -> None:
    """Prints the table of one corpus."""
    own, small = speed.variants(name).values()
    segment = rjieba.cut if name in speed.CHINESE else None
    fasttext = peers.train_fasttext(*corpora.columns(own.train), segment, **speed.FASTTEXT)
    texts = new_texts(corpora.columns(own.test)[0], SIZES[-1])
    phone = own.model.export(own.path.with_suffix(".lite"), "tflite")
    lite = runpy.run_path(str(phone / "predict.py"))["Classifier"](phone)
    only_up_to_bulk = {
        "Python, the Keras model": own.model.predict,
        "TFLite, a text at a time": lambda texts: list(map(lite.classify, texts)),
    }
    columns, memory = [], []
    with (
        on_both_cores(fasttext) as peer,
        running_server(own.export.parent) as (_, address, url),
        keras_bam.Client(address, model=name) as client,
    ):
        works = {
            "fastText": peer,
            "Python": own.predictor.predict,
            "Python, `pretrained=False`": small.predictor.predict,
            "gRPC": client.predict,
            "REST": rest(url),
        }
        for size in SIZES:
            column = texts_a_second(works | (only_up_to_bulk if size <= _BULK else {}), texts, size)
            column["The command, with its start"], peak = from_file_to_file(own, texts[:size])
            columns.append(column)
            memory.append(f"{1024 * peak:,.0f}")
    columns[SIZES.index(_BULK)]["Spark"] = in_spark(own.export.parent, texts[:_BULK])
    _print_table(name, columns)
    print(f"The command's peak memory, MB: {memory}\n", flush=True)


def ready_made_model() -> None:
    """Prints the table of the ready-made model, on English sentences."""
    import transformers
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    texts = new_texts(corpora.columns(next(corpora.folds("sst2")).test)[0], 3 * _BULK)
    vader = SentimentIntensityAnalyzer()
    with on_both_cores(lambda texts: list(map(vader.polarity_scores, texts))) as peer:
        works = {"VADER": peer, "keras_bam": keras_bam.pretrained().predict}
        columns = [texts_a_second(works, texts, size) for size in SIZES[:3]]
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    pipeline = transformers.pipeline("sentiment-analysis", name)
    for column, batch in zip(columns, (1, 8), strict=False):
        work = lambda x, n=batch: pipeline(sorted(x, key=len), batch_size=n)  # noqa: E731
        (cost,) = speed.take_turns_on([texts[:100]], work, repeats=3)
        column["DistilBERT"] = 100 / cost.wall
    _print_table("The ready-made model", columns)


def _print_table(title: str, columns: list[dict[str, float]]) -> None:
    """Gives each speed, and its ratio to that of the first row."""
    names = list(dict.fromkeys(name for column in columns for name in column))
    rows = [
        [
            name,
            *(
                f"{c[name]:,.0f} ({c[name] / c[names[0]]:.2f})" if name in c else ""
                for c in columns
            ),
        ]
        for name in names
    ]
    print(markdown_table([title, *(f"{size:,}" for size in SIZES[: len(columns)])], rows), "\n")


def main() -> None:
    """Prints the tables."""
    for name in ("waimai", "sst2"):
        trained_model(name)
    ready_made_model()
