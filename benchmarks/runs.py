"""Trains many models, one on each core, and keeps each result so that no run is made twice."""

import dataclasses
import functools
import json
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from keras_bam.core.atomic import replacing

FOLDER = Path(os.environ.get("BENCHMARK_RESULTS", "benchmark-results"))

_ONE_THREAD = (
    "TF_NUM_INTRAOP_THREADS TF_NUM_INTEROP_THREADS OMP_NUM_THREADS OPENBLAS_NUM_THREADS".split()
)


@dataclasses.dataclass(frozen=True)
class Run:
    """A call of a module's function, which returns JSON's types."""

    function: Callable[..., dict[str, Any]]
    arguments: tuple[Any, ...]

    @property
    def path(self) -> Path:
        """Where its result is kept."""
        module = self.function.__module__.removeprefix("benchmarks.")
        name = "-".join(map(str, (self.function.__name__, *self.arguments)))
        return FOLDER / module / f"{name.replace('/', '_')}.json"

    @functools.cached_property
    def result(self) -> dict[str, Any]:
        """What the function returned, with the `seconds` that it took."""
        if not self.path.exists():
            start = time.perf_counter()
            result = self.function(*self.arguments) | {"seconds": time.perf_counter() - start}
            with replacing(self.path) as draft:
                draft.write_text(json.dumps(result), "ascii")
            print(self.path.stem, f"{result['seconds']:.0f} s", file=sys.stderr, flush=True)
        return json.loads(self.path.read_bytes())


def complete(runs: Iterable[Run], in_each_process: int = 1) -> None:
    """Makes the runs that have no result yet, in order, in processes of one thread.

    TensorFlow gives no memory back, so a process makes only `in_each_process` of them.
    """
    waiting = list({run.path: run for run in runs if not run.path.exists()}.values())
    usual = os.environ.copy()
    os.environ.update(dict.fromkeys(_ONE_THREAD, "1"))
    try:
        with multiprocessing.get_context("spawn").Pool(maxtasksperchild=in_each_process) as pool:
            list(pool.imap_unordered(_make, waiting))
    finally:
        os.environ.clear()
        os.environ.update(usual)


def _make(run: Run) -> dict[str, Any]:
    return run.result


def spread(values: Sequence[float]) -> str:
    """Returns the mean of shares in %, with its standard error if there are several."""
    mean = f"{100 * statistics.fmean(values):.1f}"
    if len(values) == 1:
        return mean
    return f"{mean} ± {100 * statistics.stdev(values) / len(values) ** 0.5:.1f}"
