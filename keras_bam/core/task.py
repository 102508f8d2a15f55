"""What a model reads and answers: all that a caller must know of it."""

import dataclasses
import json
from collections.abc import Collection
from typing import Any, Self

import numpy as np

from keras_bam.core.decision import decide
from keras_bam.core.results import Answers, Label, MultiLabelAnswers

type Inputs = dict[str, list[Any]]
"""A list for each input field. `"aspect"` has `(start, end)` spans, and the others strings."""


@dataclasses.dataclass(frozen=True)
class Syntax:
    """How a model's texts are parsed.

    Attributes:
        parser: The name of a spaCy pipeline, or its folder.
        from_aspect: Whether distances count from the aspect, and not from the root.
    """

    parser: str
    from_aspect: bool


@dataclasses.dataclass(frozen=True)
class Task:
    """It is saved with an export, so that a `Client` treats rows as the model itself does.

    Attributes:
        classes: The labels, sorted.
        fields: What is read of each row: `"text"`, and perhaps `"aspect"` or `"parent"`.
        syntax: How texts are parsed, if they are.
        finds_aspects: Whether the model can also find the aspects of a text.
        multi_label: Whether a text has any number of labels, and not exactly one.
        thresholds: If so, the least probability at which each label is given.
        finds_opinions: Whether it also finds the words that judge each aspect.
    """

    classes: tuple[Label, ...]
    fields: tuple[str, ...] = ("text",)
    syntax: Syntax | None = None
    finds_aspects: bool = False
    multi_label: bool = False
    thresholds: tuple[float, ...] = ()
    finds_opinions: bool = False

    @property
    def graph_inputs(self) -> list[str]:
        """The names of the features that the model's graph takes."""
        names = [field for field in self.fields if field != "aspect"]
        if "aspect" in self.fields:
            names += ["start", "end"]
        return [*names, "syntax"] if self.syntax else names

    def must_find_aspects(self, given: Collection[str]) -> bool:
        """Says whether the model has to find the aspects of rows that have the `given` fields."""
        return self.finds_aspects and "aspect" not in given

    def answers(self, probabilities: np.ndarray, lengths: np.ndarray) -> Answers:
        """Decides the labels of texts that have these probabilities and numbers of tokens."""
        numbers = decide(probabilities, lengths)
        if self.multi_label:
            return MultiLabelAnswers(self.classes, probabilities, numbers, self.thresholds)
        return Answers(self.classes, probabilities, numbers)

    def check_label_to_explain(self, label: Label | None) -> None:
        """Refuses a label that `explain` cannot be asked about."""
        if label is not None and not self.multi_label:
            raise ValueError("Only a model of several labels takes `label=`. This one has one.")
        if label is not None and label not in self.classes:
            raise ValueError(f"There is no label {label!r}. Choose from {list(self.classes)}.")

    def require_one_label(self, purpose: str) -> None:
        """Refuses a model of several labels, for something that needs one polarity a text."""
        if self.multi_label:
            raise ValueError(
                f"{purpose} needs a model that gives each text one label, and this one gives "
                "several. Use the ready-made model."
            )

    def require_aspects(self) -> None:
        """Refuses a model that cannot find aspects."""
        if not self.finds_aspects:
            raise ValueError(
                "This model cannot find aspects. Train a BDPT on rows that have them, "
                "with `aspect_pooling` on."
            )

    def to_json(self) -> str:
        """Returns the task as one line of JSON, as the `task` signature gives it."""
        values = dataclasses.asdict(self)
        values["roles"] = values.pop("fields")
        return json.dumps(values)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Reverses `to_json`."""
        values = json.loads(text)
        syntax = values["syntax"] and Syntax(**values["syntax"])
        return cls(
            tuple(values["classes"]),
            tuple(values["roles"]),
            syntax,
            values["finds_aspects"],
            values.get("multi_label", False),
            tuple(values.get("thresholds", ())),
            values.get("finds_opinions", False),
        )
