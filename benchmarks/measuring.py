"""Timers, and the tables that the benchmarks print."""

import dataclasses
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence

_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
if done.returncode:
    sys.exit(done.stderr.decode())
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20)
"""


@dataclasses.dataclass(frozen=True)
class Cost:
    """Wall time and CPU time in seconds; and for a process, its peak memory in GB."""

    wall: float
    cpu: float
    memory: float = 0

    def __str__(self) -> str:
        return f"{self.wall:.2f} s ({self.cpu:.1f} CPU), {self.memory:.2f} GB"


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
    # A child's peak memory starts at its parent's, so a small process stands between.
    words = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    return Cost(*map(float, subprocess.check_output(words).split()))


def median_processes(*commands: Sequence[object], repeats: int) -> list[Cost]:
    """Returns the cost of each command's median run. The commands take turns."""
    rounds = [[run_process(*command) for command in commands] for _ in range(repeats)]
    return [sorted(own, key=lambda c: c.wall)[repeats // 2] for own in zip(*rounds, strict=True)]


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Returns a table to paste into the docs."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
