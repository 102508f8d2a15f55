"""Finds the catalogue's cues in a clause."""

import dataclasses
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from keras_bam.core.characters import HAN, fold
from keras_bam.report.complaints.catalogue import NO_THEME, read_catalogue

_SIGNS = {"faults": -1, "things": 0, "merits": 1}
_UNIT = re.compile(f"[a-z0-9]+|[{HAN}]")
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "ly")
_DEGREES = {
    "en": "too|very|so|really|bit|little|quite|rather|pretty|extremely|super|is|was|are|were|not",
    "zh": "太|很|好|点|点儿|有些|较|特别|非常|超|超级|真|挺|偏|略|么|巨|过|十分|也|又|还|都|蛮|不",
}
_DENIAL = re.compile(
    r"(?:\b(?:not|no|never|without|nothing|zero|hardly|(?:is|was|are|were|do|does|did|has|have|had"
    r"|could|would|wo|ca)nt)(?: \w+){0,2}|(?:不(?! 过| 错| 好| 行| 然| 知| 但| 仅)|没(?! 想)|无|未)"
    r"(?: [有会是太很够怎么什那算用再任何出现发明显]){0,4}) $"
)

Units = tuple[str, ...]


@dataclasses.dataclass(frozen=True)
class Cue:
    """Phrases that point to a theme.

    Attributes:
        complaint: The theme's class as a complaint.
        praise: Its class as praise, which may be `NO_THEME`.
        sign: -1 for a fault, 1 for a merit, and 0 for a thing.
        is_of_media: Whether the theme is about books and films.
        slots: A clause must have one phrase from each.
    """

    complaint: str
    praise: str
    sign: int
    is_of_media: bool
    slots: list[list[str]]


class Match(NamedTuple):
    """A cue in a clause.

    Attributes:
        sign: The cue's, turned round if the clause denies it.
        frame: The words before the cue, and those after it.
    """

    cue: Cue
    sign: int
    frame: tuple[Units, Units]


class CueFinder:
    """Holds the catalogue's cues."""

    def __init__(self) -> None:
        self.cues = list(_read_cues())
        self._slots: dict[Units, list[tuple[int, int, int]]] = defaultdict(list)
        for number, cue in enumerate(self.cues):
            for slot, phrases in enumerate(cue.slots):
                for phrase in phrases:
                    for units, skipped in _forms(phrase):
                        self._slots[units].append((number, slot, skipped))
        self._prefixes = {units[:n] for units in self._slots for n in range(1, len(units) + 1)}

    def find(self, clause: str) -> Match | None:
        """Returns the most telling cue: a fault or a merit before a thing, and then the longest."""
        units = tuple(_UNIT.findall(fold(clause)))
        found: dict[int, dict[int, tuple[int, int]]] = defaultdict(dict)
        for start in range(len(units)):
            end = start + 1
            while end <= len(units) and units[start:end] in self._prefixes:
                for number, slot, skipped in self._slots.get(units[start:end], ()):
                    found[number][slot] = start + skipped, end
                end += 1
        whole = [(self.cues[n], s) for n, s in found.items() if len(s) == len(self.cues[n].slots)]
        if not whole:
            return None
        cue, spans = max(
            whole, key=lambda p: (abs(p[0].sign), sum(e - s for s, e in p[1].values()))
        )
        before = " ".join(units[: spans[len(cue.slots) - 1][0]]) + " "
        frame = units[: min(spans.values())[0]], units[max(end for _, end in spans.values()) :]
        return Match(cue, -cue.sign if _DENIAL.search(before) else cue.sign, frame)


def _read_cues() -> Iterator[Cue]:
    catalogue = read_catalogue()
    for entry, (field, sign) in itertools.product(catalogue["theme"], _SIGNS.items()):
        names = entry["complaint"][0], entry.get("praise", [NO_THEME])[0]
        for line in entry.get(field, ()):
            slots = [_phrases(slot, catalogue["words"]) for slot in line.split(" + ")]
            yield Cue(*names, sign, entry.get("media", False), slots)


def _phrases(slot: str, lists: dict[str, str]) -> list[str]:
    return re.sub(r"\$(\w+)", lambda name: lists[name[1]], slot).split("|")


def _forms(phrase: str) -> Iterator[tuple[Units, int]]:
    """Yields each way to write a phrase, and how many of its first units are a word of degree."""
    bare = phrase.strip("~*")
    degrees = _DEGREES["en" if bare.isascii() else "zh"].split("|") if "~" in phrase else [""]
    for degree in degrees:
        for ending in _ENDINGS if "*" in phrase else [""]:
            yield tuple(_UNIT.findall(f"{degree} {bare}{ending}")), len(_UNIT.findall(degree))
