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
    fit = _fit_each_label if network.sizes.multi_label else _fit_classes
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        head = fit(features, targets[::step], weights[::step] / weights.mean())
    network.pretrained_head.set_weights([head[:-1], head[-1]])
    if network.sizes.multi_label:  # The intercepts now hold each label's share.
        network.classifier.bias.assign(np.where(head[-1], 0, network.classifier.bias.numpy()))


def _fit_each_label(features: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Returns what `_fit_classes` does, with each label set against its absence."""
    heads = [_fit_classes(features, np.column_stack([1 - own, own]), weights) for own in targets.T]
    return np.hstack([np.diff(head) for head in heads])


def _fit_classes(features: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Returns a column for each class: its weight on each feature, and then its intercept."""
    head = np.zeros((features.shape[1] + 1, targets.shape[1]))
    # A row stands once for each class that it may have, weighted by that probability.
    weighted = targets * weights[:, np.newaxis]
    rows, classes = np.nonzero(weighted > 0.01 * weighted.mean())
    if len(set(classes)) < 2:
        return head
    # Scaling the weights does what `C` does, whose name differs between scikit-learn's versions.
    regression = LogisticRegression()
    regression.fit(features[rows], classes, _INVERSE_PENALTY * weighted[rows, classes])
    table = np.vstack([regression.coef_.T, regression.intercept_])
    if table.shape[1] == 1:  # For two classes, scikit-learn gives the difference of the logits.
        table = table * [-0.5, 0.5]
    head[:, regression.classes_] = table
    return head
