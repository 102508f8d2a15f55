"""Gathers what the page shows, and fills in its template."""

import base64
import dataclasses
import hashlib
import html
import os
import tomllib
from importlib import resources
from typing import Any

import numpy as np

from keras_bam.core import pages
from keras_bam.core.polarity import Polarity
from keras_bam.core.predictor import Predictor
from keras_bam.core.privacy import mask
from keras_bam.core.task import Inputs
from keras_bam.data.classes import class_numbers
from keras_bam.data.inputs import as_column
from keras_bam.report import listing, trends
from keras_bam.report.checks import Checks
from keras_bam.report.complaints.opinions import Opinions
from keras_bam.report.complaints.pretrained_models import PretrainedModels
from keras_bam.report.complaints.results import Complaint, Complaints
from keras_bam.report.groups import Group, category_names, groups, members
from keras_bam.report.options import ReportOptions
from keras_bam.report.periods import group_days, read_days
from keras_bam.report.polarity import SURE
from keras_bam.report.reading import ReviewAnalysis
from keras_bam.report.topics import topic_names

_LONGEST_MISTAKE = 300
_WATCHED = 3
"""So many times as many complaints as are listed are tested for a rise."""


@dataclasses.dataclass(frozen=True)
class Category:
    """A category's name, size, complaints and praise. With no categories, its name is blank."""

    name: str
    reviews: int
    complaints: Complaints
    praise: Complaints


class Report:
    """A page about some reviews. See `model.report`.

    Attributes:
        categories: What people complain about and praise, in each category.
        overall: How many reviews have each polarity.
        rising: The complaints that are made more often of late.
        html: The page.
    """

    def __init__(
        self,
        model: Predictor,
        inputs: Inputs,
        labels: Any,
        options: ReportOptions,
        models: PretrainedModels,
    ) -> None:
        texts = inputs["text"]
        if not any(map(str.strip, texts)):
            raise ValueError("There are no texts to report on.")
        names, dates, labels = (
            [] if values is None else as_column(values, name, len(texts))
            for name, values in [
                ("categories", options.categories),
                ("dates", options.dates),
                ("labels", labels if tuple(inputs) == model.task.fields else None),
            ]
        )
        days = read_days(dates) if dates else np.zeros(len(texts), int)
        reading = ReviewAnalysis(model, inputs, options, models)
        days *= reading.is_review
        strings = _strings(reading.language, "aspect" in model.task.fields)
        names = category_names(names, strings["other"])
        sides = reading.opinions(is_praise=False), reading.opinions(is_praise=True)

        def category(name: str, among: np.ndarray) -> Category:
            among = among & reading.is_review
            return Category(name, int(among.sum()), *(s.top(options.top, among) for s in sides))

        def by(keys: list[Any]) -> list[Group]:
            pairs = zip(keys, reading.is_review, strict=False)
            return groups([key if counts else None for key, counts in pairs], reading.polarities)

        numbers = {name: number for number, name in enumerate(members(names))}
        of_rows = np.array([numbers[name] for name in names] or [0] * len(texts))
        whole = category("", reading.is_review)
        self.categories = [category(n, of_rows == i) for n, i in numbers.items()] or [whole]
        (self.overall,) = by([""] * len(texts))
        groupings = group_days(days)
        watched = sides[0].top(_WATCHED * options.top) if groupings else []
        self.rising = [one for one in watched if trends.is_rising(one.rows, days, len(watched))]

        themes = _listed_themes(sides, [whole, *self.categories], self.rising)
        is_shown, script = listing.choose_rows(reading), pages.source("search.js")
        periods = (
            [[*groupings[0].names, None][n] for n in groupings[0].numbers] if groupings else []
        )
        self.html = pages.render(
            "report.html",
            t=strings,
            language=reading.language,
            title=mask(options.title),
            report=self,
            whole=whole,
            sure=SURE,
            has_neutral=Polarity.NEUTRAL in reading.class_polarities.of_classes,
            by_category=by(names),
            by_topic=by(topic_names(texts, models.words)),
            by_period=sorted(by(periods), key=lambda group: group.name),
            undated=bool(dates) and np.count_nonzero(reading.is_review & (days == 0)),
            groupings=groupings,
            line=trends.line,
            count_by_category=lambda rows: np.bincount(of_rows[rows], minlength=len(numbers)),
            themes=[(opinions.is_praise, name) for opinions, name in themes],
            is_shown=is_shown,
            reviews=listing.as_json(reading, is_shown, themes, of_rows.tolist(), days.tolist()),
            **_trust(model, inputs, labels, names, reading),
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


def _listed_themes(
    sides: tuple[Opinions, Opinions], categories: list[Category], rising: list[Complaint]
) -> list[tuple[Opinions, str]]:
    """Returns the side and the name of every theme that stands on the page."""
    complaints = [one for category in categories for one in category.complaints] + rising
    praise = [one for category in categories for one in category.praise]
    return [
        (side, name)
        for side, listed in zip(sides, (complaints, praise), strict=True)
        for name in dict.fromkeys(one.name for one in listed)
    ]


def _trust(
    model: Predictor,
    inputs: Inputs,
    labels: list[Any],
    categories: list[str],
    reading: ReviewAnalysis,
) -> dict[str, Any]:
    """Returns what the last part of the page shows."""

    def quote(row: int) -> str:
        text = mask(inputs["text"][row])
        about = f"[{text[slice(*inputs['aspect'][row])]}] " if "aspect" in inputs else ""
        return about + (f"{text[:_LONGEST_MISTAKE]}…" if len(text) > _LONGEST_MISTAKE else text)

    given = list({label for label in labels if label is not None})
    checks, corrected = Checks.run(model, inputs, labels) if given else None, None
    if checks and "aspect" not in inputs:
        sides = np.array(reading.class_polarities.of_classes)[class_numbers(given, model.classes)]
        is_negative = dict(zip(given, sides == Polarity.NEGATIVE, strict=True))
        corrected = checks.negative_share(list(map(is_negative.get, labels)), reading.polarities)
    values = {"model": model, "labels": labels, "has_labels": bool(given), "quote": quote}
    accuracies = checks and checks.by_category(categories)
    return values | {"checks": checks, "corrected": corrected, "accuracies": accuracies}


def _strings(language: str, of_aspects: bool) -> dict[str, Any]:
    source = resources.files(__package__).joinpath("strings.toml").read_text("utf-8")
    strings = tomllib.loads(source)[language]
    return strings | (strings["aspects"] if of_aspects else {})
