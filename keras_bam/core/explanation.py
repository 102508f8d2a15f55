"""What `explain` returns: objects that print in colour, render in a notebook and save as a page."""

import dataclasses
import functools
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, overload

import numpy as np

from keras_bam.core import pages, terminal
from keras_bam.core.polarity import USUAL_POLARITIES, Polarity
from keras_bam.core.results import Answers, Label, MultiLabelPrediction

BLOCKS = ("subject", "predicate", "object", "other")
"""BDPT's syntax blocks, which are numbered from 1."""

_TOPICS_SHOWN = 3
_WORDS_SHOWN = 6
_TEXTS_SHOWN = 50
# Blue and orange, as in the report. Words against the label are underlined too.
_TONES = {Polarity.POSITIVE: ("praise", "complaint"), Polarity.NEGATIVE: ("complaint", "praise")}
_TERMINAL_COLOURS = {
    "praise": (153, 117, 75),
    "complaint": (223, 215, 208),
    "for": (189, 183, 141),
    "against": (254, 251, 248),
}
_SLIGHT_LOG_ODDS = 0.3


@dataclasses.dataclass(frozen=True, slots=True)
class Word:
    """One word of a text.

    Attributes:
        text: The word, as it was typed.
        start: Where it starts, in characters.
        end: Where it ends.
        contribution: About how much it adds to the log-odds of the predicted class. With several
            labels, that is summed over those that are `explained`.
        attention: Its weight in the pooling: over the text in BAM, and over its block in BDPT.
        topic: In BAM, the number of the topic that the word attends to most.
        topic_weight: Its attention to that topic.
        block: In BDPT, `"subject"`, `"predicate"`, `"object"` or `"other"`.
    """

    text: str
    start: int
    end: int
    contribution: float
    attention: float
    topic: int | None = None
    topic_weight: float | None = None
    block: str | None = None


@dataclasses.dataclass(frozen=True)
class Attributions:
    """The explanations of many texts, as arrays.

    Attributes:
        answers: The model's answers.
        splits: Text i's words are those from `splits[i]` to `splits[i + 1]`.
        words: An array over all words for each field of `Word` but its text. A block is a
            number from 1.
        mixtures: θ of each text, if there is a topic model.
        topic_names: The first words of each topic, by number.
        label: The one label of several that was asked about, if any was.
    """

    answers: Answers
    splits: np.ndarray
    words: Mapping[str, np.ndarray]
    mixtures: np.ndarray | None = None
    topic_names: Mapping[int, str] = dataclasses.field(default_factory=dict)
    label: Label | None = None


class _Shown:
    def _shown(self) -> Sequence["Explanation"]:
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a self-contained page."""
        pages.save(path, pages.render("explanations.html", explanations=self._shown(), whole=True))

    def _repr_html_(self) -> str:
        shown = self._shown()
        more = max(len(shown) - _TEXTS_SHOWN, 0)
        return pages.render("explanations.html", explanations=shown[:_TEXTS_SHOWN], more=more)

    def __repr__(self) -> str:
        shown, colour = self._shown(), terminal.has_colour()
        parts = [one.as_text(colour) for one in shown[:_TEXTS_SHOWN]]
        if len(shown) > _TEXTS_SHOWN:
            parts.append(f"… and {len(shown) - _TEXTS_SHOWN:,} more")
        return "\n\n".join(parts)


class Explanation(_Shown):
    """Why one text got its label.

    Attributes:
        text: The text.
        aspect: Its aspect, if it has one.
        label: As from `classify`.
        score: The same.
        probabilities: The same.
        labels: The same, from a model of several labels; or else `None`.
    """

    def __init__(
        self, inputs: Mapping[str, Sequence[Any]], attributions: Attributions, row: int
    ) -> None:
        self._attributions, self._row = attributions, row
        self.text: str = inputs["text"][row]
        self.aspect = self.text[slice(*inputs["aspect"][row])] if "aspect" in inputs else None
        (answer,) = attributions.answers.take([row]).each()
        self.label: Label | None = answer.label
        self.score, self.probabilities = answer.score, answer.probabilities
        self.labels = answer.labels if isinstance(answer, MultiLabelPrediction) else None

    @property
    def explained(self) -> list[Label]:
        """What the words are for or against: the label asked about, its own, or its likeliest."""
        answers = self._attributions.answers.take([self._row])
        (explained,) = answers.explained(self._attributions.label)
        return list(itertools.compress(answers.classes, explained))

    @property
    def title(self) -> str:
        """The labels that are explained, each with its probability."""
        about = f" on {self.aspect}" if self.aspect else ""

        def named(label: Label) -> str:
            verdict = "" if self.labels is None or label in self.labels else "not "
            return f"{verdict}{label}{about} ({self.probabilities[label]:.0%})"

        return ", ".join(map(named, self.explained)) or "no label"

    @functools.cached_property
    def words(self) -> list[Word]:
        """The words that the model read, in order."""
        own = slice(*self._attributions.splits[self._row : self._row + 2])
        columns = {name: array[own].tolist() for name, array in self._attributions.words.items()}
        if "block" in columns:
            columns["block"] = [(None, *BLOCKS)[number] for number in columns["block"]]
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return [Word(self.text[row["start"] : row["end"]], **row) for row in rows]

    @property
    def topics(self) -> dict[int, float]:
        """In BAM, each topic's share of the text, by its number, the largest first."""
        if self._attributions.mixtures is None or self.label is None:
            return {}
        mixture = self._attributions.mixtures[self._row]
        return {int(number): float(mixture[number]) for number in np.argsort(-mixture)}

    @property
    def blocks(self) -> dict[str, list[Word]]:
        """In BDPT, the words of each syntax block. Their `attention` is their weight in it."""
        blocks = {name: [word for word in self.words if word.block == name] for name in BLOCKS}
        return blocks if any(blocks.values()) else {}

    def main_topics(self) -> list[tuple[str, float, list[Word]]]:
        """Returns the name and share of each leading topic, and the words that attend to it."""
        names = self._attributions.topic_names
        leading = [(n, share) for n, share in self.topics.items() if n in names][:_TOPICS_SHOWN]
        by_weight = sorted(self.words, key=lambda word: -(word.topic_weight or 0))
        firsts = {word.text.casefold(): word for word in reversed(by_weight)}
        distinct = [word for word in by_weight if firsts[word.text.casefold()] is word]
        return [
            (names[n], share, [word for word in distinct if word.topic == n][:_WORDS_SHOWN])
            for n, share in leading
        ]

    def strongest(self, sign: int) -> list[Word]:
        """Returns the words that speak most for the label (1), or against it (-1).

        A word that is repeated comes once, with the sum of its contributions on that side.
        """
        merged: dict[str, Word] = {}
        for word in (word for word in self.words if sign * word.contribution > 0):
            if (first := merged.setdefault(word.text.casefold(), word)) is not word:
                total = first.contribution + word.contribution
                merged[word.text.casefold()] = dataclasses.replace(first, contribution=total)
        words = sorted(merged.values(), key=lambda word: -sign * word.contribution)
        return [word for word in words[:_WORDS_SHOWN] if sign * word.contribution >= 0.005]

    def tone(self, sign: int) -> str:
        """Names the colour of the words for the label (above 0), or against it (below 0)."""
        polarity = USUAL_POLARITIES.get(str(self.label).casefold(), Polarity.UNSURE)
        return _TONES.get(polarity, ("for", "against"))[sign < 0]

    def runs(self) -> Iterator[tuple[slice, int, Word | None]]:
        """Cuts the text into runs, each with a strength from -3 to 3, and its word if it is one."""
        scale = max([_SLIGHT_LOG_ODDS, *(abs(word.contribution) for word in self.words)])
        place = 0
        for word in self.words:
            yield slice(place, word.start), 0, None
            start, place = max(place, word.start), word.end
            yield slice(start, place), round(3 * word.contribution / scale), word
        yield slice(place, None), 0, None

    def as_text(self, colour: bool) -> str:
        """Returns what is printed in a terminal."""

        def paint(run: slice, level: int) -> str:
            text = terminal.printable(self.text[run])
            if not (colour and level):
                return text
            underline = "4;" if level < 0 else ""
            background = _TERMINAL_COLOURS[self.tone(level)][abs(level) - 1]
            return f"\x1b[{underline}38;5;16;48;5;{background}m{text}\x1b[0m"

        def listed(words: list[Word], field: str, form: str) -> str:
            return "  ".join(f"{word.text} {getattr(word, field):{form}}" for word in words)

        rows = [
            [name, listed(self.strongest(sign), "contribution", "+.2f")]
            for name, sign in (("for", 1), ("against", -1))
        ]
        rows += [["topic", f"{name} ({share:.0%})"] for name, share, _ in self.main_topics()]
        rows += [[name, listed(words, "attention", ".2f")] for name, words in self.blocks.items()]
        lines = [
            terminal.printable(self.title),
            "".join(paint(run, level) for run, level, _ in self.runs()),
        ]
        return "\n  ".join(lines + terminal.table([row for row in rows if row[1]]).splitlines())

    def as_dict(self) -> dict[str, Any]:
        """Returns all of it, as JSON's types."""
        names = ["text", "label", "score", "probabilities"]
        names += [] if self.labels is None else ["labels", "explained"]
        fields = {name: getattr(self, name) for name in names}
        return fields | {"words": list(map(dataclasses.asdict, self.words)), "topics": self.topics}

    def _shown(self) -> Sequence["Explanation"]:
        return [self]


class Explanations(_Shown, Sequence[Explanation]):
    """An `Explanation` for each text, made when it is asked for."""

    def __init__(
        self,
        inputs: Mapping[str, Sequence[Any]],
        attributions: Attributions,
        rows: range | None = None,
    ) -> None:
        self._inputs = inputs
        self._attributions = attributions
        self._rows = range(len(inputs["text"])) if rows is None else rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Explanation: ...
    @overload
    def __getitem__(self, index: slice) -> "Explanations": ...
    def __getitem__(self, index: int | slice) -> "Explanation | Explanations":
        if isinstance(index, slice):
            return Explanations(self._inputs, self._attributions, self._rows[index])
        return Explanation(self._inputs, self._attributions, self._rows[index])

    def _shown(self) -> Sequence[Explanation]:
        return self
