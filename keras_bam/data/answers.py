"""A model's answers as columns of a table, and as JSON Lines."""

import dataclasses
import itertools
import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_bam.core.results import Answers, Aspect, MultiLabelAnswers
from keras_bam.core.task import Task
from keras_bam.data.names import ASPECT_COLUMNS, OPINION_COLUMNS, PROBABILITY_PREFIX
from keras_bam.data.table import Batch

if TYPE_CHECKING:
    import pyarrow as pa

_FEW_ROWS = 2_000
"""For up to this many rows, `json` is faster than importing Arrow."""


def fields(task: Task, aspects: bool = False) -> dict[str, "pa.DataType"]:
    """Returns the names and types of the columns that `beside` or `beside_aspects` adds."""
    import pyarrow as pa

    names = (*ASPECT_COLUMNS, *OPINION_COLUMNS) if task.finds_opinions else ASPECT_COLUMNS
    spans = (
        dict(zip(names, itertools.cycle([pa.string(), pa.int64(), pa.int64()]))) if aspects else {}
    )
    kind = pa.array(task.classes).type
    labels = (
        {"labels": pa.list_(kind)} if task.multi_label else {"label": kind, "score": pa.float32()}
    )
    return spans | labels | {f"{PROBABILITY_PREFIX}{label}": pa.float32() for label in task.classes}


def beside(batch: Batch, answers: Answers) -> Batch:
    """Returns the rows, each with its answer."""
    return Batch(batch.numbers, [*batch.columns, *_columns(answers)])


def beside_aspects(batch: Batch, found: list[list[Aspect]], task: Task) -> Batch:
    """Returns each row once for each of its aspects; or once, with blanks, if it has none."""
    import pyarrow as pa

    rows = np.repeat(np.arange(len(found)), [max(len(own), 1) for own in found]).tolist()
    theirs = batch.take(rows)
    kinds = fields(task, aspects=True).values()

    def cells_of(a: Aspect) -> Sequence[Any]:
        opinion = (a.opinion, a.opinion_start, a.opinion_end) if task.finds_opinions else ()
        return a.text, a.start, a.end, *opinion, a.label, a.score, *a.probabilities.values()

    cells = [row for own in found for row in [*map(cells_of, own)] or [[None] * len(kinds)]]
    ours = map(pa.array, zip(*cells, strict=True), kinds)
    return Batch(theirs.numbers, [*theirs.columns, *ours])


def json_lines(answers: Answers) -> bytes:
    """Returns a line for each text: its `label` and `score`, or `labels`; and `probabilities`."""
    if isinstance(answers, MultiLabelAnswers):
        pairs = zip(answers.labels, answers.each(), strict=True)
        return _lines({"labels": own, "probabilities": each.probabilities} for own, each in pairs)
    if len(answers.numbers) <= _FEW_ROWS:
        results = (
            {"label": each.label, "score": each.score, "probabilities": each.probabilities}
            for each in answers.each()
        )
        return _lines(results)

    import pyarrow as pa
    from pyarrow import compute

    labels = pa.array([*map(_json, answers.classes), "null"])
    numbers = (column.cast(pa.float64()).cast(pa.string()) for column in _columns(answers)[1:])
    parts = ['{"label": ', labels.take(answers.numbers % len(labels)), ', "score": ', next(numbers)]
    for index, label in enumerate(answers.classes):
        key = _json(label if isinstance(label, str) else _json(label))
        parts += [(", " if index else ', "probabilities": {') + f"{key}: ", next(numbers)]
    lines = compute.binary_join_element_wise(*parts, "}}\n", "")
    return compute.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()


def aspect_json_lines(found: list[list[Aspect]]) -> bytes:
    """Returns a line for each text, with its `aspects`."""
    return _lines({"aspects": list(map(dataclasses.asdict, own))} for own in found)


def _lines(records: Iterable[Any]) -> bytes:
    return "".join(_json(record) + "\n" for record in records).encode(errors="backslashreplace")


def _columns(answers: Answers) -> list["pa.Array"]:
    import pyarrow as pa

    if isinstance(answers, MultiLabelAnswers):
        labels = pa.array(answers.labels, pa.list_(pa.array(answers.classes).type))
        return [labels, *map(pa.array, answers.probabilities.T)]
    labels = pa.array(answers.classes).take(pa.array(answers.numbers, mask=answers.numbers < 0))
    return [labels, *map(pa.array, [answers.scores, *answers.probabilities.T])]


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
