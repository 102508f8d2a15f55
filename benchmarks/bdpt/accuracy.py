"""BDPT on SemEval's aspects; and how well it finds aspects and their opinions."""

import statistics

from benchmarks import runs
from benchmarks.bdpt.trial import trial
from benchmarks.measuring import markdown_table

SEMEVAL = "restaurants+laptops"


def _runs(
    corpora: str, backbone: str, variant: str, seeds: int, validate: bool = True
) -> list[runs.Run]:
    return [
        runs.Run(trial, (corpora, backbone, variant, seed, None, validate)) for seed in range(seeds)
    ]


def cases() -> list[list[runs.Run]]:
    """Returns each setting's runs, the longest first. The last three test the paper's claims."""
    return [
        _runs(SEMEVAL, "base", "default", seeds=2, validate=False),
        _runs(SEMEVAL, "MiniLM", "control", seeds=3),
        _runs(SEMEVAL, "MiniLM", "control+weights", seeds=1),
        _runs(SEMEVAL, "MiniLM", "paper", seeds=1),
    ]


def main() -> None:
    """Prints a row for each corpus of each setting."""
    runs.complete(run for case in cases() for run in case)
    figures = ("accuracy", "f1", "told_apart", "aspects", "labelled_aspects", "triplets")
    table = []
    for case in cases():
        corpora, backbone, variant = case[0].arguments[:3]
        for name in corpora.split("+"):
            tests = [run.result[name]["test"] for run in case]
            cells = [runs.spread([t[f] for t in tests]) if f in tests[0] else "" for f in figures]
            checks = [run.result[name].get("validation") for run in case]
            check = runs.spread([c["accuracy"] for c in checks]) if checks[0] else ""
            minutes = statistics.fmean(run.result["seconds"] for run in case) / 60
            classes = min(test["classes"] for test in tests)
            table.append(
                [name, backbone, variant, len(case), check, *cells, classes, round(minutes)]
            )
    header = ["", "backbone", "variant", "seeds", "validation", *figures, "classes", "minutes"]
    print(markdown_table(header, table))
