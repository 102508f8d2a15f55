"""The themes that the ready-made theme model knows, and their names."""

import functools
import re
import tomllib
from importlib import resources
from typing import Any, NamedTuple

NO_THEME = "(none)"
"""The theme model's class for a clause that has none. Its other classes are English names."""


class Theme(NamedTuple):
    """A kind of complaint or of praise, with its name in English and in Chinese."""

    is_praise: bool
    en: str
    zh: str


@functools.cache
def read_catalogue() -> dict[str, Any]:
    """Returns `themes.toml`, which describes its own fields."""
    return tomllib.loads(resources.files(__package__).joinpath("themes.toml").read_text("utf-8"))


@functools.cache
def known_themes() -> dict[str, Theme]:
    """Returns each theme, by its English name."""
    return {
        entry[kind][0]: Theme(kind == "praise", *entry[kind])
        for entry in read_catalogue()["theme"]
        for kind in ("complaint", "praise")
        if kind in entry
    }


@functools.cache
def cue_words() -> frozenset[str]:
    """Returns the words of the cues. The theme model has been taught what those are about."""
    catalogue = read_catalogue()
    fields = ("faults", "merits", "things")
    cues = [cue for entry in catalogue["theme"] for field in fields for cue in entry.get(field, ())]
    return frozenset(re.findall(r"\w+", " ".join([*cues, *catalogue["words"].values()])))
