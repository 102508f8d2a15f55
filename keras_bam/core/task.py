"""What a model reads and answers: all that a caller must know of it."""

import dataclasses
import json
from typing import Any, Self

from keras_bam.core.results import Label
from keras_bam.data.inputs import Inputs, as_inputs
from keras_bam.graph.features import Feed
from keras_bam.text.syntax import Syntax


@dataclasses.dataclass(frozen=True)
class Task:
    """Travels with an export, so that a `Client` treats rows as the model itself does.

    Attributes:
        classes: The labels, sorted.
        roles: What is read of each row: `"text"`, and perhaps `"aspect"` or `"parent"`.
        syntax: How texts are parsed, if they are.
        finds_aspects: Whether the model can also find the aspects of a text.
    """

    classes: tuple[Label, ...]
    roles: tuple[str, ...] = ("text",)
    syntax: Syntax | None = None
    finds_aspects: bool = False

    @property
    def graph_inputs(self) -> list[str]:
        """The names in what `feed` returns."""
        names = [role for role in self.roles if role != "aspect"]
        return names + ["start", "end"] * ("aspect" in self.roles) + ["syntax"] * bool(self.syntax)

    def read(self, rows: Any) -> Inputs:
        """Checks what a program hands over."""
        if self.finds_aspects and isinstance(rows, str | list):
            shape = '{"text": ..., "aspect": ...}'
            raise ValueError(f"This model reads {shape}. For texts alone, call `find_aspects`.")
        return as_inputs(rows, self.roles)

    def require_aspects(self) -> None:
        """Refuses a model that cannot find aspects."""
        if not self.finds_aspects:
            raise ValueError(
                "This model cannot find aspects. Train a BDPT on rows that have them, "
                "with `aspect_pooling` on."
            )

    def feed(self, inputs: Inputs) -> Feed:
        """Returns the graph's inputs, which takes the parser if there is one."""
        feed = dict(inputs)
        if (spans := feed.pop("aspect", None)) is not None:
            feed |= {"start": [start for start, _ in spans], "end": [end for _, end in spans]}
        if self.syntax:
            feed["syntax"] = self.syntax.marks(feed["text"], spans)
        return feed

    def to_json(self) -> str:
        """Returns the task as one line of JSON."""
        return json.dumps(dataclasses.asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Reverses `to_json`."""
        fields = json.loads(text)
        syntax = fields["syntax"] and Syntax(**fields["syntax"])
        return cls(
            tuple(fields["classes"]), tuple(fields["roles"]), syntax, fields["finds_aspects"]
        )
