"""What keeps a later `fit` on a few rows from undoing what the model knew."""

import contextlib
from collections.abc import Iterator, Sequence

import keras
import numpy as np

from keras_bam.bam import counting
from keras_bam.bam.network import BamNetwork
from keras_bam.core.task import Task
from keras_bam.runtime.batches import run_batches
from keras_bam.runtime.counts import count_columns
from keras_bam.runtime.engine import Engine
from keras_bam.text.tokenizer import Tokens
from keras_bam.training.splits import Split

_ROUNDS = 12
_GROWTH = 3
_SURE_ENOUGH = 0.6


@contextlib.contextmanager
def averaging_with_present(variables: Sequence[keras.Variable], share: float) -> Iterator[None]:
    """Keeps only `share` of the change that the block makes to `variables`.

    The result is the mean of the old model and the new one, each weighted by its number of rows.
    """
    before = [variable.numpy() for variable in variables]
    yield
    for variable, old in zip(variables, before, strict=True) if share < 1 else ():
        variable.assign(old + share * (variable.numpy() - old))


def learn_corrections(
    network: BamNetwork, engine: Engine, task: Task, given: Split, ids: list[np.ndarray]
) -> None:
    """Counts the texts that are still answered wrongly again and again, until they are right.

    The extra counts go almost only to the rare words and pairs of each text, so the answers for
    other texts hardly move.
    """
    evidence = network.evidence
    assert evidence
    rarity = [1 / np.maximum(evidence.total(c.value), 1)[:, 0] ** 2 for c in evidence.counts]
    rows = np.flatnonzero(given.weights > 0)
    for number in range(_ROUNDS):
        tokens = Tokens.from_rows([ids[row] for row in rows])
        probabilities = run_batches(engine, "predict", tokens)["probabilities"]
        truth = given.truth[rows]
        is_wrong = (task.answers(probabilities, tokens.lengths).chosen != truth).any(axis=1)
        is_unsure = (truth & (probabilities < _SURE_ENOUGH)).any(axis=1)
        rows = rows[is_wrong | (is_unsure & (number > 0))]
        if not len(rows):
            return
        weights = count_columns(given.targets[rows], task.multi_label) * _GROWTH**number
        counting.count(evidence, [ids[row] for row in rows], weights, rarity)
