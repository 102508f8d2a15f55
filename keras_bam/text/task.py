"""What a model reads and answers: all that a caller must know of it."""

import dataclasses
import json
from typing import Any, Self

from keras_bam.data.inputs import Inputs, as_inputs
from keras_bam.results import Label
from keras_bam.text.feed import Feed


@dataclasses.dataclass(frozen=True)
class Task:
    """Travels with an export, so that a `Client` treats rows as the model itself does.

    Attributes:
        classes: The labels, sorted.
        roles: What is read of each row: `"text"`, and perhaps `"aspect"` or `"parent"`.
    """

    classes: tuple[Label, ...]
    roles: tuple[str, ...] = ("text",)

    def read(self, rows: Any) -> Inputs:
        """Checks what a program hands over."""
        return as_inputs(rows, self.roles)

    def feed(self, inputs: Inputs) -> Feed:
        """Returns the graph's inputs."""
        return inputs

    def to_json(self) -> str:
        """Returns the task as one line of JSON."""
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Reverses `to_json`."""
        fields = json.loads(text)
        return cls(**fields | {name: tuple(fields[name]) for name in ("classes", "roles")})
