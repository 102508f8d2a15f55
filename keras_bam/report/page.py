"""Gathers what the page shows, and fills in its template."""

import base64
import dataclasses
import hashlib
import html
import os
import random
import tomllib
from importlib import resources
from typing import Any, cast

from keras_bam.core import pages
from keras_bam.core.characters import language_of
from keras_bam.core.predictor import Predictor, TopicPredictor
from keras_bam.core.privacy import mask
from keras_bam.core.task import Inputs
from keras_bam.data.inputs import as_column
from keras_bam.report.checks import Checks
from keras_bam.report.groups import category_names, groups, members
from keras_bam.report.opinions import Opinion
from keras_bam.report.options import ReportOptions
from keras_bam.report.periods import periods
from keras_bam.report.polarity import SURE, ClassPolarities, Polarity
from keras_bam.report.reading import Reading, read

_LONGEST_TEXT = 300


@dataclasses.dataclass(frozen=True)
class Category:
    """A category's name, size, complaints and praise. With no categories, its name is blank."""

    name: str
    reviews: int
    complaints: list[Opinion]
    praise: list[Opinion]


class Report:
    """A page about some reviews. See `model.report`.

    Attributes:
        categories: What people complain about and praise.
        overall: How many reviews have each polarity.
        html: The page.
    """

    def __init__(
        self, model: Predictor, inputs: Inputs, labels: Any, options: ReportOptions
    ) -> None:
        if not any(map(str.strip, inputs["text"])):
            raise ValueError("There are no texts to report on.")
        language = options.language or language_of(inputs["text"])
        strings = _strings(language, of_aspects := "aspect" in model.task.fields)
        polarities = ClassPolarities.find(
            model.classes, options.negative, options.neutral, options.positive
        )
        names, dates, labels = (
            [] if values is None else as_column(values, name, len(inputs["text"]))
            for name, values in [
                ("categories", options.categories),
                ("dates", options.dates),
                ("labels", labels if tuple(inputs) == model.task.fields else None),
            ]
        )
        names, times = category_names(names, strings["other"]), periods(dates)

        reading, rows = read(model, inputs, polarities)
        texts, names = (column and [column[i] for i in rows] for column in (inputs["text"], names))
        times = times and [times[i] for i in rows]
        (self.overall,) = groups([""] * len(texts), reading.polarities)
        self.categories = [
            Category(name, len(own), *reading.opinions(own, name))
            for name, own in members(names or [""] * len(texts)).items()
        ]
        script = pages.source("search.js")
        self.html = pages.render(
            "report.html",
            t=strings,
            language=language,
            title=mask(options.title),
            report=self,
            rows=len(texts),
            sure=SURE,
            of_aspects=of_aspects,
            has_neutral=Polarity.NEUTRAL in polarities.of_classes,
            by_category=groups(names, reading.polarities),
            by_topic=groups(_topic_names(model, texts), reading.polarities),
            by_period=sorted(groups(times, reading.polarities), key=lambda group: group.name),
            undated=times.count(None),
            table=_table(reading, texts, names),
            model=model,
            **_trust(model, inputs, labels),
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


def _topic_names(model: Predictor, texts: list[str]) -> list[str | None]:
    """Returns the name of each text's largest topic, if the model has topics."""
    if not model.topics():
        return []
    summary = (model := cast(TopicPredictor, model)).topic_summary
    names = [*summary.names.values(), None]
    return [names[n] for n in summary.leaders(model.topic_mixtures(texts))]


def _table(reading: Reading, texts: list[str], names: list[str]) -> list[tuple[Any, str, str, int]]:
    """Returns a sample of the reviews, each with its text as shown, category and polarity."""
    rows = list(range(len(texts)))
    if len(rows) > reading.table_rows:
        rows = random.Random(0).sample(rows, reading.table_rows)
    return [
        (line, _quoted(texts[row]), names[row] if names else "", reading.polarities[row])
        for line, row in zip(reading.lines(rows), rows, strict=True)
    ]


def _trust(model: Predictor, inputs: Inputs, labels: list[Any]) -> dict[str, Any]:
    """Returns what the last part of the page shows."""

    def shown(row: int) -> str:
        text = inputs["text"][row]
        about = f"[{mask(text)[slice(*inputs['aspect'][row])]}] " if "aspect" in inputs else ""
        return about + _quoted(text)

    has_labels = any(label is not None for label in labels)
    checks = Checks.run(model, inputs, labels) if has_labels else None
    mistakes = [
        (shown(row), labels[row], *rest) for row, *rest in (checks.mistakes if checks else ())
    ]
    return {"checks": checks, "has_labels": has_labels, "mistakes": mistakes}


def _strings(language: str, of_aspects: bool) -> dict[str, Any]:
    languages = tomllib.loads(
        resources.files(__package__).joinpath("strings.toml").read_text("utf-8")
    )
    if language not in languages:
        raise ValueError(f"`language` must be one of {list(languages)}, but is {language!r}.")
    return languages[language] | (languages[language]["aspects"] if of_aspects else {})


def _quoted(text: str) -> str:
    """Masks and cuts a text, and moves none of its characters."""
    shown = mask(text[: 2 * _LONGEST_TEXT])[:_LONGEST_TEXT]
    return f"{shown}…" if len(text) > _LONGEST_TEXT else shown
