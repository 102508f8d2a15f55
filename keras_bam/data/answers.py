"""A model's answers as columns of a table, and as JSON Lines."""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from keras_bam.core.results import Answers, Aspect, Label
from keras_bam.data.names import PROBABILITY_PREFIX
from keras_bam.data.table import Batch


def fields(classes: Sequence[Label], aspects: bool = False) -> dict[str, pa.DataType]:
    """Returns the names and types of the columns that `beside` or `beside_aspects` adds."""
    spans = {"aspect": pa.string(), "start": pa.int64(), "end": pa.int64()} if aspects else {}
    numbers = ["score", *(f"{PROBABILITY_PREFIX}{label}" for label in classes)]
    return spans | {"label": pa.array(classes).type} | dict.fromkeys(numbers, pa.float32())


def beside(batch: Batch, answers: Answers) -> Batch:
    """Returns the rows, each with its answer."""
    return Batch(batch.numbers, [*batch.columns, *_columns(answers)])


def beside_aspects(batch: Batch, found: list[list[Aspect]], classes: Sequence[Label]) -> Batch:
    """Returns each row once for each of its aspects; or once, with blanks, if it has none."""
    rows = np.repeat(np.arange(len(found)), [max(len(own), 1) for own in found]).tolist()
    theirs = [
        [column[row] for row in rows] if isinstance(column, list) else column.take(rows)
        for column in batch.columns
    ]
    kinds = fields(classes, aspects=True).values()
    cells: list[Sequence[Any]] = []
    for own in found:
        filled = [
            (a.text, a.start, a.end, a.label, a.score, *a.probabilities.values()) for a in own
        ]
        cells += filled or [[None] * len(kinds)]
    ours = map(pa.array, zip(*cells, strict=True), kinds)
    return Batch([batch.numbers[row] for row in rows], [*theirs, *ours])


def json_lines(answers: Answers) -> bytes:
    """Returns a line for each text, with its `label`, `score` and `probabilities`."""
    labels = pa.array([*map(_json, answers.classes), "null"])
    numbers = (column.cast(pa.float64()).cast(pa.string()) for column in _columns(answers)[1:])
    parts = ['{"label": ', labels.take(answers.numbers % len(labels)), ', "score": ', next(numbers)]
    for place, label in enumerate(answers.classes):
        key = _json(label if isinstance(label, str) else _json(label))
        parts += [(", " if place else ', "probabilities": {') + f"{key}: ", next(numbers)]
    lines = compute.binary_join_element_wise(*parts, "}}\n", "")
    return compute.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()


def aspect_json_lines(found: list[list[Aspect]]) -> bytes:
    """Returns a line for each text, with its `aspects`."""
    lines = (_json({"aspects": list(map(dataclasses.asdict, own))}) + "\n" for own in found)
    return "".join(lines).encode(errors="backslashreplace")


def _columns(answers: Answers) -> list[pa.Array]:
    labels = pa.array(answers.classes).take(pa.array(answers.numbers, mask=answers.numbers < 0))
    return [labels, *map(pa.array, [answers.scores, *answers.probabilities.T])]


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
