"""Starts a BAM from the ready-made model, whatever the user's classes are."""

import functools
import warnings
from typing import Any

import keras
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from keras_bam.bam.network import BamNetwork
from keras_bam.runtime.batches import run_batches
from keras_bam.runtime.engine import Engine
from keras_bam.runtime.saved import READY_MADE
from keras_bam.text.tokenizer import Tokens

_ROWS_FOR_THE_HEAD = 20_000
_INVERSE_PENALTY = 0.3


@functools.cache
def ready_made() -> Any:
    """Returns the ready-made model as a Keras `BAM`. Its weights are only ever copied."""
    return keras.saving.load_model(READY_MADE, compile=False)


def start_head(
    network: BamNetwork,
    engine: Engine,
    ids: list[np.ndarray],
    targets: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Sets the head on the ready-made model's output, by logistic regression.

    With few labels, an epoch has too few steps to learn it. Where the classes have nothing to do
    with sentiment, it leans on the word vectors, which tell what a text is about.

    Args:
        network: A new network.
        engine: What runs it.
        ids: Each training text's ids.
        targets: Each one's probability of each class.
        weights: Each one's weight in the loss.
    """
    step = len(ids) // _ROWS_FOR_THE_HEAD + 1
    features = run_batches(engine, "pretrained", Tokens.from_rows(ids[::step]))["features"]
    # A row stands once for each class that it may have, weighted by that probability.
    weighted = targets[::step] * weights[::step, np.newaxis]
    rows, classes = np.nonzero(weighted > 0.01 * weighted.mean())
    if len(set(classes)) < 2:
        return
    regression = LogisticRegression(C=_INVERSE_PENALTY)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        regression.fit(features[rows], classes, weighted[rows, classes] / weights.mean())
    table = np.vstack([regression.coef_.T, regression.intercept_])
    if table.shape[1] == 1:  # For two classes, scikit-learn gives the difference of the logits.
        table = table * [-0.5, 0.5]
    head = np.zeros((len(table), targets.shape[1]))
    head[:, regression.classes_] = table
    network.pretrained_head.set_weights([head[:-1], head[-1]])
