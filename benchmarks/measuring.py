"""Timers, and the tables that the benchmarks print."""

import dataclasses
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence


@dataclasses.dataclass(frozen=True)
class Cost:
    """Wall time and CPU time in seconds; and for a process, its peak memory in GB."""

    wall: float
    cpu: float
    memory: float = 0

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.memory:.2f} GB"


def take_turns(*works: Callable[[], object], repeats: int = 5) -> list[Cost]:
    """Returns the median cost of each of `works`, which take turns to share any noise."""
    costs: list[list[tuple[float, float]]] = [[] for _ in works]
    for _ in range(repeats):
        for work, own in zip(works, costs, strict=True):
            wall, cpu = time.perf_counter(), time.process_time()
            work()
            own.append((time.perf_counter() - wall, time.process_time() - cpu))
    return [Cost(*map(statistics.median, zip(*own, strict=True))) for own in costs]


def run_process(*command: object) -> Cost:
    """Runs a command to its end, in silence."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    wall = time.perf_counter() - start
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Returns a table to paste into the docs."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
