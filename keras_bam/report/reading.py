"""What a report asks a model about its reviews."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from keras_bam.core.aspects import label_aspects
from keras_bam.data.inputs import Inputs
from keras_bam.report.aspects import AspectReading
from keras_bam.report.remarks import Remark, Remarks
from keras_bam.report.sides import Side, Sides, side_of

if TYPE_CHECKING:
    from keras_bam.training.model import TextPredictor


class Reading(Protocol):
    """Some reviews, as a model sees them.

    Attributes:
        sides: Each review's `Side`.
        table_rows: How many reviews the table can afford.
    """

    sides: np.ndarray
    table_rows: int

    def remarks(self, rows: Sequence[int], category: str) -> tuple[list[Remark], list[Remark]]:
        """Returns the commonest complaints and praise in the reviews at `rows`."""

    def lines(self, rows: Sequence[int]) -> Sequence[Any]:
        """Returns, for each of these reviews, something with `runs` to colour it by."""


class TextReading:
    """The reviews as a model of whole texts reads them."""

    def __init__(self, model: "TextPredictor", texts: list[str], sides: Sides) -> None:
        self._model, self._texts = model, texts
        self.table_rows = model.report_rows
        answers = model.answer(texts)
        found = side_of(sides.chances(answers.probabilities))
        self.sides = np.where(answers.numbers < 0, Side.UNREAD, found)
        self._remarks = Remarks(texts, lambda clauses: sides.chances(model.predict(clauses)))

    def remarks(self, rows: Sequence[int], category: str) -> tuple[list[Remark], list[Remark]]:
        """Returns the commonest complaints and praise in the reviews at `rows`."""
        return self._remarks.among(rows, category)

    def lines(self, rows: Sequence[int]) -> Sequence[Any]:
        """Returns the reviews' explanations."""
        return self._model.explain([self._texts[row] for row in rows])


def read(model: "TextPredictor", inputs: Inputs, sides: Sides) -> tuple[Reading, list[int]]:
    """Returns the reading, and the row that stands for each review.

    Where aspects are given, the rows of one text are one review.
    """
    texts = inputs["text"]
    if "parent" in model.task.roles:
        raise ValueError("A report needs a model of whole texts or of aspects, not of replies.")
    if "aspect" not in model.task.roles:
        return TextReading(model, texts, sides), list(range(len(texts)))
    if "aspect" not in inputs:
        return AspectReading(texts, model.find_aspects(texts), sides), list(range(len(texts)))
    members: dict[str, list[int]] = {}
    for row, text in enumerate(texts):
        members.setdefault(text, []).append(row)
    spans = [sorted({inputs["aspect"][row] for row in rows}) for rows in members.values()]
    found = label_aspects(list(members), spans, model.answer)
    found = [[aspect for aspect in own if aspect.label is not None] for own in found]
    return AspectReading(list(members), found, sides), [rows[0] for rows in members.values()]
