"""Which rows a model has learnt from. It keeps a hash of each, and nothing else about it."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from keras_bam.core.characters import HAN, fold
from keras_bam.core.hashing import hash_rows

# Format 1 hashed a text without these parts. A hash cannot be made anew without its text, so
# models of that format go on using this rule. It must never change.
_NAME = rf"(?:[^\W{HAN}]|[.+%-])"
_FORMAT_1_DETAILS = (
    rf"(?:https?://|ftp://|(?<![a-z])www\.)[!-~]*|(?:(?<!{_NAME}){_NAME}++)?@{_NAME}+"
    r"|(?<![a-z0-9_-])(?:[a-z0-9_-]++\.){1,8}(?:(?:com|net|org|edu|gov|info|biz|io|app|dev|xyz"
    r"|top|vip|cn|hk|tw|uk|de|fr|jp|ru|ca|au|cc|ly)(?![a-z])|[a-z]{2,8}(?=/))(?:[/:?][!-~]*)?"
    r"|\d(?:[ ().-]{0,2}\d){4,}|[〇零幺一二三四五六七八九](?: ?[〇零幺一二三四五六七八九]){4,}"
)


def _format_1_key(text: str) -> str:
    return re.sub(r"[\s,.!?;~\"。、…“”]+", "", re.sub(_FORMAT_1_DETAILS, " ", fold(text)))


def _no_hashes() -> np.ndarray:
    return np.zeros(0, np.uint64)


@dataclasses.dataclass(frozen=True)
class SeenExamples:
    """The hashes of the rows that a model has learnt from, sorted.

    Attributes:
        hashes: Of all such rows.
        trained: Of those that gradients were taken on. The others can still test the model.
        is_format_1: Whether texts are hashed as in that format.
        forgotten: How many more rows there were, whose hashes have been thrown away.
    """

    hashes: np.ndarray = dataclasses.field(default_factory=_no_hashes)
    trained: np.ndarray = dataclasses.field(default_factory=_no_hashes)
    is_format_1: bool = False
    forgotten: int = 0

    def __len__(self) -> int:
        return len(self.hashes) + self.forgotten

    def hash(self, inputs: Mapping[str, Sequence[Any]]) -> np.ndarray:
        """Returns the hash of each row, for the other methods."""
        return hash_rows(inputs, _format_1_key) if self.is_format_1 else hash_rows(inputs)

    def has(self, hashes: np.ndarray) -> np.ndarray:
        """Says of each row whether the model has learnt from it in any way."""
        return np.isin(hashes, self.hashes)

    def trained_on(self, hashes: np.ndarray) -> np.ndarray:
        """Says of each row whether gradients were taken on it."""
        return np.isin(hashes, self.trained)

    def adding(self, hashes: np.ndarray, trained: bool) -> Self:
        """Returns the same with more rows."""
        all_trained = np.union1d(self.trained, hashes) if trained else self.trained
        return dataclasses.replace(
            self, hashes=np.union1d(self.hashes, hashes), trained=all_trained
        )

    def as_arrays(self) -> dict[str, np.ndarray]:
        """Returns what is saved."""
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Any) -> Self:
        """Reverses `as_arrays`. Format 1 also has each row's label, which is not read."""
        if "prints" in arrays.keys():  # noqa: SIM118  Keras's store has no `__contains__`.
            return cls(arrays["prints"][...], arrays["trained"][...], is_format_1=True)
        hashes, trained, is_format_1, forgotten = (
            arrays[field.name][...] for field in dataclasses.fields(cls)
        )
        return cls(hashes, trained, bool(is_format_1), int(forgotten))
