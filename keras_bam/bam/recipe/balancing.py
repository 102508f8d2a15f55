"""Caps the large sources, and weighs the classes so that no source's style tells a label."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np

from keras_bam.bam.recipe.corpora import Example

_MAX_WEIGHT = 3.0


def cap(examples: Sequence[Example], limit: int, seed: int = 0) -> list[Example]:
    """Returns, shuffled, at most `limit` examples of each class of each source."""
    taken: Counter[tuple[str, str]] = Counter()
    kept = []
    for example in random.Random(seed).sample(examples, len(examples)):
        taken[example.source, example.label] += 1
        if taken[example.source, example.label] <= limit:
            kept.append(example)
    return kept


def class_weights(examples: Sequence[Example], neutral_weight: float = 1.0) -> np.ndarray:
    """Returns a weight for each example, which evens out the classes within its source.

    Args:
        examples: Real examples.
        neutral_weight: A further factor on those that state a fact, as few sources have any.
    """
    counts = Counter((example.source, example.label) for example in examples)
    weights = {}
    for (source, label), count in counts.items():
        polar = (counts[source, "negative"] + counts[source, "positive"]) / 2
        weights[source, label] = min(_MAX_WEIGHT, (polar or count) / count)
    evened = np.array([weights[example.source, example.label] for example in examples], np.float32)
    evened[[one.label == "neutral" and not one.rated for one in examples]] *= neutral_weight
    return evened
