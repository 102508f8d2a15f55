"""Keeps a BAM's word counts in step with the rows that it has been given."""

import dataclasses
from typing import Self

import numpy as np

from keras_bam.bam import counting
from keras_bam.bam.evidence import NgramEvidence
from keras_bam.core.seen import SeenExamples
from keras_bam.runtime.counts import count_columns, count_weights, length_weights
from keras_bam.text.tokenizer import Tokens
from keras_bam.training.splits import Split

_PSEUDO_LABEL_WEIGHT = 0.5
_MOST_PSEUDO_WEIGHT = 6
"""All pseudo-labels together weigh at most this many times as much as all labels."""


def own_counts(
    rows: Split, tokens: Tokens, seen: SeenExamples, scale: float | None, multi_label: bool
) -> np.ndarray:
    """Returns what each row adds to the counts. Duplicates count once, with their mean."""
    columns = count_columns(rows.targets, multi_label)
    if not rows:
        return columns
    weights = rows.weights * length_weights(tokens.lengths, seen.is_format_1)
    counts = count_weights(columns, weights, scale)
    _, text, copies = np.unique(rows.hashes, return_inverse=True, return_counts=True)
    means = np.zeros((len(copies), counts.shape[1]), np.float32)
    np.add.at(means, text, counts / copies[text, np.newaxis])
    return means[text]


def count_new_rows(
    evidence: NgramEvidence | None,
    hashes: np.ndarray,
    ids: list[np.ndarray],
    weights: np.ndarray,
    seen: SeenExamples,
) -> None:
    """Adds `weights` to the counts, once for each distinct row that is not in them yet."""
    distinct, firsts = np.unique(hashes, return_index=True)
    new = firsts[~seen.has(distinct)]
    counting.count(evidence, [ids[row] for row in new], weights[new])


@dataclasses.dataclass(frozen=True)
class PseudoLabels:
    """The unlabelled texts that are in the counts, under the model's own probabilities.

    Pseudo-labels give counts to words that appear only in unlabelled texts.

    Attributes:
        hashes: Those texts' hashes.
        scale: The length weight that counts as one text.
    """

    hashes: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, np.uint64))
    scale: float = 0

    def adding(
        self,
        evidence: NgramEvidence | None,
        hashes: np.ndarray,
        tokens: Tokens,
        probabilities: np.ndarray,
        labelled: int,
    ) -> Self:
        """Counts more texts, for a model that has so many `labelled` ones."""
        weight = min(_PSEUDO_LABEL_WEIGHT, _MOST_PSEUDO_WEIGHT * labelled / len(hashes))
        scale = self.scale or float(length_weights(tokens.lengths).mean()) / weight
        counts = count_weights(probabilities, length_weights(tokens.lengths), scale)
        counting.count(evidence, tokens.rows(), counts)
        return type(self)(np.union1d(self.hashes, hashes), scale)

    def removing(
        self,
        evidence: NgramEvidence | None,
        hashes: np.ndarray,
        tokens: Tokens,
        probabilities: np.ndarray,
    ) -> Self:
        """Takes texts out again. The present `probabilities` stand in for the old ones."""
        counts = count_weights(probabilities, length_weights(tokens.lengths), self.scale)
        counting.count(evidence, tokens.rows(), -counts)
        return type(self)(np.setdiff1d(self.hashes, hashes), self.scale)
