"""Runs the papers' experiments, prints their tables, and plots them."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks import runs
from benchmarks.measuring import markdown_table
from benchmarks.papers import tables
from benchmarks.papers.splits import TITLES


def main() -> None:
    """Leaves the plot in the folder of results."""
    runs.complete(tables.all_runs(), in_each_process=10)
    published = {title: figure for title, (_, figure) in tables.MODELS.items()}
    published["bert-base-chinese"] = 89.4
    _print(["The paper, hotel", *TITLES.values()], tables.models(), published, with_f1=True)
    columns = [f"{name}, {pooling}" for name in tables.CLEAN for pooling in ("CNN", "attention")]
    published = {title: figures for title, (_, figures) in tables.WORDS.items()}
    _print(["The paper, CNN / attention", *columns], tables.words(), published)
    _print(["hotel"], tables.departures())
    for name, rows in tables.sweeps().items():
        _print(tables.CLEAN, {f"{name} = {value}": row for value, row in rows.items()})
    rows = [
        [mixture, *(runs.spread([_laptops(run, part)]) for part in ("validation", "test"))]
        for mixture, run in tables.mixtures().items()
    ]
    print(markdown_table(["α, β, γ", "validation", "test"], rows))
    _plot().savefig(runs.FOLDER / "papers.png", dpi=90)


def _scores(cell: tables.Cell, name: str = "accuracy") -> list[float]:
    return [run.result[name] for run in cell]


def _laptops(run: runs.Run, part: str) -> float:
    return run.result["laptops"][part]["accuracy"]


def _print(
    header: list[str],
    rows: dict[str, list[tables.Cell]],
    published: dict[str, Any] | None = None,
    with_f1: bool = False,
) -> None:
    def text(cell: tables.Cell) -> str:
        f1 = f" ({100 * np.mean(_scores(cell, 'f1')):.1f})" if with_f1 and cell else ""
        return runs.spread(_scores(cell)) + f1 if cell else ""

    lines = [
        [title, *([published.get(title) or ""] if published else []), *map(text, row)]
        for title, row in rows.items()
    ]
    print(markdown_table(["", *header], lines), end="\n\n")


def _plot() -> Figure:
    figure = Figure(figsize=(11, 7), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=(4, 3))
    models = tables.models()
    for column, axes in enumerate(top.subplots(1, len(TITLES), sharey=True)):
        for place, row in enumerate(models.values()):
            scores = 100 * np.array(_scores(row[column]))
            axes.plot(scores, [-place] * len(scores), "o-", color="C0")
        axes.set(title=list(TITLES.values())[column], xlabel="accuracy, %; a dot for each seed")
        axes.set_yticks(-np.arange(len(models)), models)
        axes.grid(axis="y", color="0.92")

    *of_bam, of_bdpt = bottom.subplots(1, 3)
    for axes, (name, rows) in zip(of_bam, tables.sweeps().items(), strict=True):
        for column, corpus in enumerate(tables.CLEAN):
            scores = 100 * np.array([_scores(row[column]) for row in rows.values()])
            scores -= scores.mean()
            axes.plot(list(rows), scores.mean(axis=1), color=f"C{column}", label=corpus)
            axes.plot(list(rows), scores, ".", color=f"C{column}")
        axes.set(title="BAM as printed", xlabel=name, ylabel="points from the mean", ylim=(-3, 3))
        axes.legend()
    mixtures = tables.mixtures()
    alphas = [float(mixture.split(",")[0]) for mixture in mixtures]
    for part in ("validation", "test"):
        of_bdpt.plot(alphas, [100 * _laptops(r, part) for r in mixtures.values()], "o-", label=part)
    of_bdpt.set(title="BDPT as described, laptops", xlabel="α", ylabel="accuracy, %")
    of_bdpt.legend()
    return figure
