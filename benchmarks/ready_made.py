"""The ready-made model beside other tools that need no labels: on new sources, and on probes.

The sources are files like the recipe's, in the folder that `KERAS_BAM_UNSEEN` names. No setting
is ever chosen on them.
"""

import os
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import transformers
from sklearn.metrics import balanced_accuracy_score, f1_score, recall_score
from snownlp import SnowNLP
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import keras_bam
from benchmarks import probes
from benchmarks.measuring import markdown_table
from keras_bam.bam.recipe.corpora import Example, read_corpora

SOURCES = {
    "en": ("trustpilot", "druglib", "vader-tweets", "vader-amazon", "dynasent-r2"),
    "zh": ("maoyan", "mooc", "jd-phones2018"),
}
_SLOW_ROWS = 500
_VADER_NEUTRAL = 0.05  # As its authors advise.


class Tool(NamedTuple):
    """What gives each text's label and its leaning, which is above zero for positive."""

    answer: Callable[[list[str]], tuple[list[str | None], np.ndarray]]
    languages: tuple[str, ...]
    most_rows: int | None = None


def tools() -> dict[str, Tool]:
    """Loads each tool, with its defaults."""
    model, vader = keras_bam.pretrained(), SentimentIntensityAnalyzer()
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    pipeline = transformers.pipeline("sentiment-analysis", name, truncation=True)

    def ours(texts: list[str]) -> tuple[list[str | None], np.ndarray]:
        answers, labels = model.answer(texts), np.array([*model.classes, None])
        return labels[answers.numbers].tolist(), answers.probabilities @ [-1, 0, 1]

    def signed(
        polarity_scores: list[float], neutral: float = 0
    ) -> tuple[list[str | None], np.ndarray]:
        labels = np.where(np.array(polarity_scores) > 0, "positive", "negative")
        return np.where(np.abs(polarity_scores) < neutral, "neutral", labels).tolist(), np.array(
            polarity_scores
        )

    def lexicon(texts: list[str]) -> tuple[list[str | None], np.ndarray]:
        return signed([vader.polarity_scores(t)["compound"] for t in texts], _VADER_NEUTRAL)

    return {
        "keras_bam": Tool(ours, ("en", "zh")),
        "VADER": Tool(lexicon, ("en",)),
        "SnowNLP": Tool(lambda x: signed([SnowNLP(t).sentiments - 0.5 for t in x]), ("zh",)),
        "DistilBERT": Tool(
            lambda x: signed([(a["label"] == "POSITIVE") - 0.5 for a in pipeline(x)]),
            ("en",),
            _SLOW_ROWS,
        ),
    }


def scores(tool: Tool, rows: list[Example]) -> dict[str, float]:
    """Returns a tool's figures on one source. Those about `neutral` need a source that has it."""
    rows = rows[: tool.most_rows]
    truth = np.array([row.label for row in rows])
    answers, polarity_scores = tool.answer([row.text for row in rows])
    labels, polar = np.array([str(label) for label in answers]), truth != "neutral"
    three = {"labels": ["negative", "neutral", "positive"], "average": "macro"}
    return {
        "Balanced accuracy, positive against negative": balanced_accuracy_score(
            truth[polar] == "positive", polarity_scores[polar] > 0
        ),
        "Macro-F1 over three classes": np.nan if polar.all() else f1_score(truth, labels, **three),
        "Recall of neutral": np.nan if polar.all() else recall_score(~polar, labels == "neutral"),
        "Error in the negative share": abs(
            np.mean(labels == "negative") - np.mean(truth == "negative")
        ),
    }


def main() -> None:
    """Prints the tables."""
    examples, everyone = read_corpora(os.environ["KERAS_BAM_UNSEEN"]), tools()
    random.Random(0).shuffle(examples)
    for language, names in SOURCES.items():
        own = {title: tool for title, tool in everyone.items() if language in tool.languages}
        sources = [[one for one in examples if one.source == f"{language}-{n}"] for n in names]
        found = {title: [scores(tool, rows) for rows in sources] for title, tool in own.items()}
        for measure in found["keras_bam"][0]:
            values = {title: [100 * one[measure] for one in row] for title, row in found.items()}
            lines = [
                [title, *("" if np.isnan(v) else f"{v:.1f}" for v in [*row, np.nanmean(row)])]
                for title, row in values.items()
            ]
            print(markdown_table([measure, *names, "mean"], lines), end="\n\n")

        final = [probe for probe in probes.read_probes("final") if probe.language == language]
        lines = []
        for title, tool in own.items():
            right = probes.accuracies(lambda x, tool=tool: tool.answer(x)[0], final)
            shares = (f"{100 * share:.0f}" for share in right.values())
            lines.append([title, *shares])
        kinds = (kind for _, kind in right)
        print(markdown_table(["Probes", *kinds], lines), end="\n\n", flush=True)
