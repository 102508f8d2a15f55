"""Gathers what the page shows, and fills in its template."""

import base64
import dataclasses
import hashlib
import html
import os
import random
import tomllib
from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib import resources
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_bam.data.inputs import Inputs, as_column
from keras_bam.data.table import as_strings
from keras_bam.explain import pages
from keras_bam.explain.explanation import Explanation
from keras_bam.report.checks import Checks
from keras_bam.report.options import ReportOptions
from keras_bam.report.periods import periods
from keras_bam.report.remarks import Remark, Remarks
from keras_bam.report.sides import SURE, Side, Sides
from keras_bam.results import wilson_interval
from keras_bam.text.characters import language_of
from keras_bam.text.privacy import mask

if TYPE_CHECKING:
    from keras_bam.models.predictor import TextPredictor

_CATEGORIES = 30
_LONGEST_NAME = 60
_LONGEST_TEXT = 300


@dataclasses.dataclass(frozen=True)
class Group:
    """Some reviews, and how many are on each `Side`."""

    name: str
    counts: list[int]

    @property
    def sure(self) -> int:
        """How many are negative, neutral or positive."""
        return sum(self.counts[: Side.UNSURE])

    @property
    def negative(self) -> float:
        """The negative share of those."""
        return self.counts[Side.NEGATIVE] / max(self.sure, 1)

    @property
    def interval(self) -> tuple[float, float]:
        """That share's 95% interval."""
        return wilson_interval(self.negative, self.sure) if self.sure else (0, 1)


@dataclasses.dataclass(frozen=True)
class Category:
    """A category's name, size, complaints and praise. With no categories, its name is blank."""

    name: str
    reviews: int
    complaints: list[Remark]
    praise: list[Remark]


class Report:
    """A page about some reviews. See `model.report`.

    Attributes:
        categories: What people complain about and praise.
        overall: How many reviews are on each side.
        html: The page.
    """

    def __init__(
        self, model: "TextPredictor", inputs: Inputs, labels: Any, options: ReportOptions
    ) -> None:
        if list(inputs) != ["text"]:
            raise ValueError("A report needs a model of whole texts, not of aspects or replies.")
        self._texts = texts = inputs["text"]
        if not any(map(str.strip, texts)):
            raise ValueError("There are no texts to report on.")
        language = options.language or language_of(texts)
        strings = _strings(language)
        sides = Sides.find(model.classes, options.negative, options.positive)

        def column(values: Any, name: str) -> list[Any]:
            return [] if values is None else as_column(values, name, len(texts))

        names = _category_names(column(options.categories, "categories"), strings["other"])
        times, labels = periods(column(options.dates, "dates")), column(labels, "labels")

        self._sides = sides.of(model.answer(texts))
        self.overall = self._group("", range(len(texts)))
        remarks = Remarks(texts, lambda clauses: sides.chances(model.answer(clauses)))
        members = sorted(
            _members(names or [""] * len(texts)).items(), key=lambda pair: -len(pair[1])
        )
        self.categories = [Category(n, len(rows), *remarks.among(rows, n)) for n, rows in members]

        sample = list(range(len(texts)))
        if len(texts) > model.report_rows:
            sample = random.Random(0).sample(sample, model.report_rows)
        checks = Checks.run(model, texts, labels)
        mistakes = checks.mistakes if checks else []
        script = pages.source("search.js")
        self.html = pages.render(
            "report.html",
            t=strings,
            language=language,
            title=options.title,
            report=self,
            rows=len(texts),
            sure=SURE,
            has_neutral=Side.NEUTRAL in sides.of_classes,
            by_category=[self._group(name, rows) for name, rows in members if name],
            by_topic=self._by_topic(model),
            by_period=[self._group(*pair) for pair in sorted(_members(times).items())],
            undated=times.count(None),
            table=self._lines(model, sample, names),
            model=model,
            checks=checks,
            has_labels=any(label is not None for label in labels),
            mistakes=[(_quoted(texts[row]), labels[row], *rest) for row, *rest in mistakes],
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page, which needs no other file and no network."""
        pages.save(path, self.html)

    def _repr_html_(self) -> str:
        page = html.escape(self.html)
        style = "width: 100%; height: 40rem; border: 0"
        return f'<iframe sandbox="allow-scripts" srcdoc="{page}" style="{style}"></iframe>'

    def _group(self, name: str, rows: Sequence[int]) -> Group:
        return Group(name, np.bincount(self._sides[rows], minlength=len(Side)).tolist())

    def _by_topic(self, model: "TextPredictor") -> list[Group]:
        if not model.topics():
            return []
        summary = model.topic_summary
        names = [*summary.names.values(), None]
        leaders = summary.leaders(model.topic_mixtures(self._texts)).tolist()
        groups = (self._group(*pair) for pair in _members([names[n] for n in leaders]).items())
        return sorted(groups, key=lambda group: -sum(group.counts))

    def _lines(
        self, model: "TextPredictor", rows: list[int], names: list[str]
    ) -> list[tuple[Explanation, str, str, int]]:
        """Returns the table's explanations, each with its text as shown, its category and side."""
        explanations = model.explain([self._texts[row] for row in rows])
        return [
            (one, _quoted(one.text), names[row] if names else "", self._sides[row])
            for one, row in zip(explanations, rows, strict=True)
        ]


def _strings(language: str) -> dict[str, Any]:
    languages = tomllib.loads(
        resources.files(__package__).joinpath("strings.toml").read_text("utf-8")
    )
    if language not in languages:
        raise ValueError(f"`language` must be one of {list(languages)}, but is {language!r}.")
    return languages[language]


def _quoted(text: str) -> str:
    """Masks and cuts a text, and moves none of its characters."""
    return mask(text[: 2 * _LONGEST_TEXT])[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT)


def _members(names: Sequence[str | None]) -> dict[str, list[int]]:
    members = defaultdict(list)
    for row, name in enumerate(names):
        if name is not None:
            members[name].append(row)
    return members


def _category_names(cells: list[Any], other: str) -> list[str]:
    """Returns the names of the largest categories, and `other` for the rest."""
    names = [name.strip()[:_LONGEST_NAME] for name in as_strings(cells)]
    usual = {name.casefold(): name for name, _ in reversed(Counter(names).most_common())}
    names = [usual[name.casefold()] for name in names]
    largest = dict(Counter(filter(None, names)).most_common(_CATEGORIES))
    return [name if name in largest else other for name in names]
