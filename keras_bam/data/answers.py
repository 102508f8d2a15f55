"""A model's answers as columns of a table, and as JSON Lines."""

import dataclasses
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_bam.core.results import Answers, Aspect, Label
from keras_bam.data.names import PROBABILITY_PREFIX
from keras_bam.data.table import Batch

if TYPE_CHECKING:
    import pyarrow as pa

_FEW_ROWS = 2_000
"""Up to this many rows are written sooner than Arrow is imported."""


def fields(classes: Sequence[Label], aspects: bool = False) -> dict[str, "pa.DataType"]:
    """Returns the names and types of the columns that `beside` or `beside_aspects` adds."""
    import pyarrow as pa

    spans = {"aspect": pa.string(), "start": pa.int64(), "end": pa.int64()} if aspects else {}
    numbers = ["score", *(f"{PROBABILITY_PREFIX}{label}" for label in classes)]
    return spans | {"label": pa.array(classes).type} | dict.fromkeys(numbers, pa.float32())


def beside(batch: Batch, answers: Answers) -> Batch:
    """Returns the rows, each with its answer."""
    return Batch(batch.numbers, [*batch.columns, *_columns(answers)])


def beside_aspects(batch: Batch, found: list[list[Aspect]], classes: Sequence[Label]) -> Batch:
    """Returns each row once for each of its aspects; or once, with blanks, if it has none."""
    import pyarrow as pa

    rows = np.repeat(np.arange(len(found)), [max(len(own), 1) for own in found]).tolist()
    theirs = batch.take(rows)
    kinds = fields(classes, aspects=True).values()
    cells: list[Sequence[Any]] = []
    for own in found:
        filled = [
            (a.text, a.start, a.end, a.label, a.score, *a.probabilities.values()) for a in own
        ]
        cells += filled or [[None] * len(kinds)]
    ours = map(pa.array, zip(*cells, strict=True), kinds)
    return Batch(theirs.numbers, [*theirs.columns, *ours])


def json_lines(answers: Answers) -> bytes:
    """Returns a line for each text, with its `label`, `score` and `probabilities`."""
    if len(answers.numbers) <= _FEW_ROWS:
        results = (
            {"label": each.label, "score": each.score, "probabilities": each.probabilities}
            for each in answers.each()
        )
        return "".join(_json(result) + "\n" for result in results).encode()

    import pyarrow as pa
    from pyarrow import compute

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


def _columns(answers: Answers) -> list["pa.Array"]:
    import pyarrow as pa

    labels = pa.array(answers.classes).take(pa.array(answers.numbers, mask=answers.numbers < 0))
    return [labels, *map(pa.array, [answers.scores, *answers.probabilities.T])]


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
