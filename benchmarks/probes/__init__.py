"""Behavioural probes: model-written sentences that test negation, contrast and plain facts.

Choose settings on `development.tsv`. `final.tsv` is for reported figures only. The two share no
sentence and no sentiment word. The `words` column gives each sentence's sentiment words, and
the ready-made model's generated examples have none of them. Real training texts may.
"""

import csv
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple


class Probe(NamedTuple):
    """One sentence, and the label that it should get."""

    language: str
    kind: str
    label: str
    words: list[str]
    text: str


def read_probes(name: Literal["development", "final"]) -> list[Probe]:
    """Returns one of the two sets."""
    with Path(__file__).with_name(f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [Probe(**row | {"words": row["words"].lower().split()}) for row in rows]


def accuracies(
    classify: Callable[[list[str]], Sequence[str | None]], probes: Sequence[Probe]
) -> dict[tuple[str, str], float]:
    """Returns the share that `classify` gets right, for each language and kind, and for `all`."""
    right = defaultdict(list)
    for probe, label in zip(probes, classify([probe.text for probe in probes]), strict=True):
        for kind in (probe.kind, "all"):
            right[probe.language, kind].append(label == probe.label)
    return {group: sum(answers) / len(answers) for group, answers in sorted(right.items())}
