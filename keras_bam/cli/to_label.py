"""`predict --to-label`: the rows that a model would learn most from."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from keras_bam.core.results import Answers
from keras_bam.data import writing
from keras_bam.data.columns import Columns, inputs_for
from keras_bam.data.label_sets import unlisted
from keras_bam.data.table import Batch


def write_rows_to_label(
    path: Path, count: int, model: Any, columns: Columns, parts: Iterable[tuple[Batch, Answers]]
) -> int:
    """Writes the user's rows that the model is least sure of, and returns how many there are.

    Copies count once. A row that has a label, or that the model has learnt or cannot read, is
    passed over. The model's own answers are not written, as they would sway whoever labels.
    """
    margins, hashes = [np.zeros(0)], [np.zeros(0, np.uint64)]
    for batch, answers in parts:
        where = columns.table.name, batch.numbers
        hashes.append(model.seen.hash(inputs_for(model.task.fields, columns.inputs(batch), *where)))
        has_label = [bool(unlisted(cell).strip()) for cell in columns.labels(batch)]
        margins.append(np.where(model.seen.has(hashes[-1]) | has_label, np.inf, answers.margins))
    margin, of_rows = np.concatenate(margins), np.concatenate(hashes)
    margin[np.isin(of_rows, of_rows[np.isinf(margin)])] = np.inf  # A copy may have the label.
    _, distinct = np.unique(of_rows, return_index=True)
    chosen = distinct[np.argsort(margin[distinct], kind="stable")[:count]]
    is_chosen = np.isin(np.arange(len(margin)), chosen) & np.isfinite(margin)
    added = {} if "label" in columns.indices or columns.marks else {"label": pa.string()}

    def batches() -> Iterator[Batch]:
        mask = iter(is_chosen)
        for batch in columns.table.batches():
            if rows := np.flatnonzero(list(itertools.islice(mask, len(batch.numbers)))).tolist():
                some = batch.take(rows)
                yield Batch(
                    some.numbers, some.columns + [pa.nulls(len(rows), pa.string())] * len(added)
                )

    writing.write_beside(path, columns.table, added, batches())
    return int(is_chosen.sum())
