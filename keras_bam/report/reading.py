"""What a report asks a model about its reviews."""

from collections.abc import Sequence
from typing import Any, Protocol, cast

import numpy as np

from keras_bam.core.aspects import label_aspects
from keras_bam.core.predictor import AspectPredictor, Predictor
from keras_bam.core.task import Inputs
from keras_bam.report.aspects import AspectReading
from keras_bam.report.opinions import ClauseOpinions, Opinion
from keras_bam.report.polarity import ClassPolarities, Polarity, polarity_of


class Reading(Protocol):
    """Some reviews, as a model sees them.

    Attributes:
        polarities: Each review's `Polarity`.
        table_rows: How many reviews the table can afford.
    """

    polarities: np.ndarray
    table_rows: int

    def opinions(self, rows: Sequence[int], category: str) -> tuple[list[Opinion], list[Opinion]]:
        """Returns the commonest complaints and praise in the reviews at `rows`."""

    def lines(self, rows: Sequence[int]) -> Sequence[Any]:
        """Returns, for each of these reviews, something with `runs` to colour it by."""


class TextReading:
    """The reviews as a model of whole texts reads them."""

    def __init__(self, model: Predictor, texts: list[str], polarities: ClassPolarities) -> None:
        self._model, self._texts = model, texts
        self.table_rows = model.report_rows
        answers = model.answer(texts)
        found = polarity_of(polarities.by_polarity(answers.probabilities))
        self.polarities = np.where(answers.numbers < 0, Polarity.UNREAD, found)
        self._opinions = ClauseOpinions(
            texts, lambda clauses: polarities.by_polarity(model.answer(clauses).probabilities)
        )

    def opinions(self, rows: Sequence[int], category: str) -> tuple[list[Opinion], list[Opinion]]:
        """Returns the commonest complaints and praise in the reviews at `rows`."""
        return self._opinions.among(rows, category)

    def lines(self, rows: Sequence[int]) -> Sequence[Any]:
        """Returns the reviews' explanations."""
        return self._model.explain([self._texts[row] for row in rows])


def read(
    model: Predictor, inputs: Inputs, polarities: ClassPolarities
) -> tuple[Reading, list[int]]:
    """Returns the reading, and the row that stands for each review.

    Where aspects are given, the rows of one text are one review.
    """
    texts = inputs["text"]
    if "parent" in model.task.fields:
        raise ValueError("A report needs a model of whole texts or of aspects, not of replies.")
    if "aspect" not in model.task.fields:
        return TextReading(model, texts, polarities), list(range(len(texts)))
    if "aspect" not in inputs:
        found = cast(AspectPredictor, model).find_aspects(texts)
        return AspectReading(texts, found, polarities), list(range(len(texts)))
    members: dict[str, list[int]] = {}
    for row, text in enumerate(texts):
        members.setdefault(text, []).append(row)
    spans = [sorted({inputs["aspect"][row] for row in rows}) for rows in members.values()]
    found = label_aspects(list(members), spans, model.answer)
    found = [[aspect for aspect in own if aspect.label is not None] for own in found]
    return AspectReading(list(members), found, polarities), [rows[0] for rows in members.values()]
