"""Prediction and training speed beside fastText, raw text in, in one run.

python -m benchmarks.speed
"""

import functools
import itertools
import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import rjieba

import keras_bam
from benchmarks import corpora, peers

TEXTS = 100_000
REPEATS = 5
FASTTEXT = {"epoch": 25, "lr": 0.5, "wordNgrams": 2}


def median_times(*jobs: Callable[[], object]) -> list[tuple[float, float]]:
    """Returns each job's wall and CPU seconds. They take turns, after a warm-up."""
    rounds = []
    for _ in range(REPEATS + 1):
        for job in jobs:
            wall, cpu = time.perf_counter(), time.process_time()
            job()
            rounds.append((time.perf_counter() - wall, time.process_time() - cpu))
    timings = [rounds[len(jobs) + i :: len(jobs)] for i in range(len(jobs))]
    return [tuple(map(statistics.median, zip(*times, strict=True))) for times in timings]


def prediction(name: str) -> None:
    """Prints a row of throughputs on one corpus's test texts, repeated."""
    fold = next(corpora.folds(name))
    model = keras_bam.build_bam()
    model.fit(*corpora.columns(fold.train), verbose=0)
    fasttext = peers.train_fasttext(*corpora.columns(fold.train), rjieba.cut, **FASTTEXT)
    cells = []
    for size in (TEXTS, 1_000, 1):
        texts = list(itertools.islice(itertools.cycle(corpora.columns(fold.test)[0]), size))
        jobs = (functools.partial(job, texts) for job in (model.predict, fasttext))
        (ours, our_cpu), (theirs, their_cpu) = median_times(*jobs)
        if size == TEXTS:
            cells += [f"{size / ours:,.0f}", f"{size / theirs:,.0f}", f"**{theirs / ours:.2f}**"]
            cells += [f"{our_cpu:.1f} / {their_cpu:.1f}"]
        else:
            cells += [f"{1000 * ours:.2f} / {1000 * theirs:.2f}"]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def train_alone(system: str, rows: corpora.Pairs) -> tuple[float, float, float]:
    """Returns the seconds to import and to train, and the peak memory in GB."""
    start = time.perf_counter()
    if system == "BAM":
        train = functools.partial(keras_bam.build_bam().fit, verbose=0)
    else:
        import jieba

        jieba.setLogLevel("ERROR")
        train = functools.partial(peers.train_fasttext, segment=jieba.cut, **FASTTEXT)
    imported = time.perf_counter()
    train(*corpora.columns(rows))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return imported - start, time.perf_counter() - imported, peak


def training() -> None:
    """Prints the cost of training on all of hotel, each time in a new process."""
    print("\n| | import, s | training, s | peak memory, GB |\n|---|---|---|---|")
    rows, _ = corpora.read("hotel")
    context = multiprocessing.get_context("spawn")
    for system in ("BAM", "fastText with jieba"):
        with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
            runs = list(pool.map(train_alone, [system] * 3, [rows] * 3))
        cells = (f"{statistics.median(figures):.1f}" for figures in zip(*runs, strict=True))
        print(f"| {system} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    """Prints both Markdown tables."""
    training()  # First: a child's peak memory starts at its parent's.
    print("\n| | BAM, texts/s | fastText, texts/s | ratio | CPU s | 1,000 texts, ms | 1 text, ms |")
    print("|---|---|---|---|---|---|---|")
    for name in corpora.NAMES:
        prediction(name)


if __name__ == "__main__":
    main()
