"""Adds what the taggers should answer to the rows that BDPT is trained on."""

import dataclasses
from collections import defaultdict

import numpy as np

from keras_bam.bdpt.tagger import to_tags
from keras_bam.core.aspects import NO_ASPECT, Opinions
from keras_bam.core.task import Inputs
from keras_bam.text.subwords import CHANNELS, ID
from keras_bam.training.dataset import EncodedDataset


def with_tags(dataset: EncodedDataset, inputs: Inputs, opinions: Opinions) -> EncodedDataset:
    """Takes rows whose tokens have their spans, and puts two channels of tags in their place.

    The first marks all aspects of the row's text, and the second the opinions of its own aspect.
    A text for which no opinion is given is taken to be not yet annotated, and teaches none.
    """
    rows = list(zip(inputs["text"], inputs["aspect"], strict=True))
    aspects = defaultdict(set)
    for text, span in rows:
        aspects[text].add(span)
    ids = [
        np.column_stack(
            [
                tokens[:, :CHANNELS],
                to_tags(tokens, aspects[text]),
                to_tags(tokens, opinions.get((text, span), {})),
            ]
        )
        for tokens, (text, span) in zip(dataset.ids, rows, strict=True)
    ]

    # The encoder reads a text once for all of its aspects, so its rows stay together.
    numbers: dict[bytes, int] = {}
    group_ids = np.array(
        [numbers.setdefault(row[:, ID].tobytes(), len(numbers)) for row in ids], int
    )
    annotated = {text for text, _ in opinions}
    has_opinions = [text in annotated and span != NO_ASPECT for text, span in rows]
    weights = np.column_stack([1 / np.bincount(group_ids)[group_ids], has_opinions])
    weights *= len(rows) / np.maximum(weights.sum(axis=0), 1)
    features = {"tag_weights": weights.astype(np.float32)}
    return dataclasses.replace(dataset, ids=ids, features=features, group_ids=group_ids)
