"""BDPT beside plain BERT, on aspects and on stance; and how well it finds aspects."""

import statistics

from benchmarks import runs
from benchmarks.bdpt.trial import trial
from benchmarks.measuring import markdown_table

SEMEVAL = "restaurants+laptops"
_SEEDS = {"control": 3, "control+weights": 1, "paper": 1, "no-syntax": 1, "default": 3}


def _runs(
    corpora: str, backbone: str, variant: str, epochs: int | None = None, validate: bool = True
) -> list[runs.Run]:
    seeds = _SEEDS[variant] if backbone == "MiniLM" and epochs is None else 1
    return [
        runs.Run(trial, (corpora, backbone, variant, seed, epochs, validate))
        for seed in range(seeds)
    ]


def cases() -> list[list[runs.Run]]:
    """Returns each setting's runs, the longest first."""
    return [
        _runs(SEMEVAL, "base", "default", validate=False),
        _runs("rumours", "base", "default", epochs=2),
        *(_runs("mams", "MiniLM", variant) for variant in ("control", "default")),
        _runs("rumours", "MiniLM", "default", epochs=3),
        *(_runs("phones", "base", variant, 3, False) for variant in ("control", "default")),
        *(_runs(SEMEVAL, "MiniLM", variant) for variant in _SEEDS),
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
