"""Whether the words that `explain` names are those that the answer rests on, beside LIME's."""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np
from lime.lime_text import LimeTextExplainer

import keras_bam
from benchmarks.measuring import markdown_table
from benchmarks.models import trained

NAMES = ("hotel", "waimai", "sst2")
TEXTS = 200
LIME_SAMPLES = 5_000  # Its default.
HEADER = ["", "ours", "LIME", "random", "ours ÷ random", "ours, ms a text", "LIME, ms a text"]


def without(text: str, words: Sequence, gone: Sequence[int]) -> str:
    """Returns `text` with a space in the place of each of the words at `gone`."""
    for place in sorted(gone, reverse=True):
        text = f"{text[: words[place].start]} {text[words[place].end :]}"
    return text


def lime_weights(predict: Callable, text: str, words: Sequence, label: int) -> np.ndarray:
    """Runs LIME's sampling and regression over our own words, so that both rank the same."""
    rng, base = np.random.default_rng(0), LimeTextExplainer(random_state=0).base
    removed = rng.integers(1, len(words) + 1, (LIME_SAMPLES, 1))
    kept = rng.random((LIME_SAMPLES, len(words))).argsort(axis=1) >= removed
    kept[0] = True
    pieces = np.array(
        [
            text[a.start : b]
            for a, b in zip(words, [w.start for w in words[1:]] + [None], strict=True)
        ],
        object,
    )
    probabilities = predict(["".join(row) for row in np.where(kept, pieces, " ")])
    distances = 100 * (1 - np.sqrt(kept.mean(axis=1)))
    _, found, *_ = base.explain_instance_with_data(
        1.0 * kept, probabilities, distances, label, len(words), "none"
    )
    return np.array([weight for _, weight in sorted(found)])


def measure(model: keras_bam.BAM, texts: list[str]) -> list[str]:
    """Returns the mean fall in the predicted class's probability when a tenth of the words go."""
    texts = [one.text for one in model.explain(texts) if len(one.words) >= 5][:TEXTS]
    start = time.perf_counter()
    words = [one.words for one in model.explain(texts)]
    ours = time.perf_counter() - start
    before = model.predict(texts)
    labels = before.argmax(axis=1)
    start = time.perf_counter()
    lime = [lime_weights(model.predict, *row) for row in zip(texts, words, labels, strict=True)]
    theirs = time.perf_counter() - start

    def fall(weights: Sequence[np.ndarray]) -> float:
        tops = [np.argsort(-own)[: math.ceil(len(own) / 10)] for own in weights]
        after = model.predict(list(map(without, texts, words, tops)))
        return float((before - after)[np.arange(len(texts)), labels].mean())

    rng = np.random.default_rng(0)
    top = fall([np.array([word.contribution for word in own]) for own in words])
    chance = np.mean([fall([rng.random(len(own)) for own in words]) for _ in range(10)])
    times = (f"{1000 * seconds / len(texts):.2f}" for seconds in (ours, theirs))
    return [f"{top:.3f}", f"{fall(lime):.3f}", f"{chance:.3f}", f"{top / chance:.1f}", *times]


def main() -> None:
    """Prints a row for each corpus, on its first fold's test texts."""
    rows = ([n, *measure(trained(n).model, trained(n).texts(2 * TEXTS))] for n in NAMES)
    print(markdown_table(HEADER, rows))
