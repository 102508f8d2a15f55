"""What can be said about a file, where the reader cannot tell or tells wrongly."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each is a keyword of `keras_bam.read`, and a flag of the commands."""

    text_column: str | int | None = None
    """The texts' column: its name, or its number from 1."""

    label_column: str | int | None = None
    """The labels' column."""

    label_columns: Sequence[str | int] | None = None
    """In its place, columns of 0 and 1 that are each named for a class."""

    multi_label: bool | None = None
    """Whether a text can have several labels, or none."""

    aspect_column: str | int | None = None
    """The column of the term that each row is about."""

    parent_column: str | int | None = None
    """The column of the text that each row replies to."""

    label_map: str | Mapping[Any, Any] | None = None
    """New names for the labels: a mapping, `"1-2=bad,3=,4-5=good"`, or `"stars"`."""

    encoding: str | None = None
    """The encoding of a text file."""

    header: bool | None = None
    """Whether a table starts with the names of its columns."""

    sheet: str | None = None
    """The sheet of a workbook."""

    def __post_init__(self) -> None:
        if self.label_columns is None:
            return
        if isinstance(self.label_columns, str) or len(self.label_columns) < 2:
            raise ValueError("`label_columns=` takes a list of at least two columns.")
        if self.label_column is not None:
            raise ValueError("Give either `label_column=` or `label_columns=`, and not both.")

    @property
    def columns(self) -> dict[str, str]:
        """The columns that were named, by field."""
        fields = ("text", "label", "aspect", "parent")
        named = {field: getattr(self, f"{field}_column") for field in fields}
        return {field: str(name) for field, name in named.items() if name is not None}
