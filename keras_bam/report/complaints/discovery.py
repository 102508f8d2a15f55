"""Finds themes that the catalogue lacks, by the words that a file's clauses keep coming back to."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from keras_bam.core.characters import fold
from keras_bam.report.complaints.catalogue import cue_words
from keras_bam.report.complaints.pretrained_models import PretrainedModels
from keras_bam.report.complaints.words import content_words

_SAMPLE = 10_000
_MOST_TERMS = 40
_LEAST_CLAUSES, _LEAST_SHARE = 3, 0.004
_LIFT, _COMMON_RATE = 20, 1e-3
"""A term is this many times more frequent here than in general, where it must not be common."""

_ODDS_RATIO = 3
"""And it is this many times more frequent on its side than in the file's other clauses."""

_MAX_POLARITY = 0.6
"""A word that leans further than this by itself, such as "rubbish", names no subject."""


def discover(clauses: Sequence[str], others: Sequence[str], models: PretrainedModels) -> np.ndarray:
    """Returns the name of each clause's theme, or else a blank.

    Args:
        clauses: Those of one side, complaint or praise, that have no sure theme yet.
        others: Those that are not on that side. What they share with `clauses`, such as the
            product's name, is the file's subject and not a theme.
        models: The words' meanings, rates and sentiment.
    """
    words = models.words
    (counts, size), (other_counts, other_size) = _count_terms(clauses), _count_terms(others)

    def stands_out(term: str) -> bool:
        rate, usual = counts[term] / size, min(map(words.rate, term.split()))
        is_new = not {term, term.removesuffix("s")} & cue_words()
        is_special = is_new and usual < _COMMON_RATE and rate > _LIFT * usual
        return is_special and rate > _ODDS_RATIO * other_counts[term] / max(other_size, 1)

    least = max(_LEAST_CLAUSES, _LEAST_SHARE * size)
    frequent = [term for term, count in counts.most_common() if count >= least]
    singles = [term for term in frequent if " " not in term and stands_out(term)]
    singles = list(
        itertools.compress(singles, abs(models.polarity_scores(singles)) < _MAX_POLARITY)
    )[:_MOST_TERMS]
    # "ice" is named "ice machine", if that is how it mostly stands.
    wordings = [
        next(
            (
                t
                for t in frequent
                if t != word and word in t.split() and 2 * counts[t] > counts[word]
            ),
            word,
        )
        for word in singles
    ]
    names = {
        word: _as_name(wordings[first])
        for word, first in zip(singles, words.group(singles), strict=True)
    }
    if not names:
        return np.full(len(clauses), "", object)
    pattern = re.compile(rf"(?<![a-z])(?:{'|'.join(names)})(?![a-z])")
    found = (pattern.findall(fold(clause)) for clause in clauses)
    return np.array(
        [names[max(own, key=counts.__getitem__)] if own else "" for own in found], object
    )


def _count_terms(clauses: Sequence[str]) -> tuple[Counter[str], int]:
    """Returns how many clauses of a sample have each word and each pair; and the sample's size."""
    sample = clauses[:: math.ceil(len(clauses) / _SAMPLE) or 1]
    return Counter(term for clause in sample for term in _terms(clause)), len(sample)


def _terms(clause: str) -> Iterable[str]:
    words = content_words(clause)
    pairs = (" ".join(pair) for pair in itertools.pairwise(words) if all(pair))
    return dict.fromkeys([*filter(None, words), *pairs])


def _as_name(term: str) -> str:
    return term.capitalize() if term.isascii() else term.replace(" ", "")
