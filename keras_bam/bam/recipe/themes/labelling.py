"""Labels clauses by distant supervision: a cue gives the theme, and sentiment the side."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from keras_bam.bam.recipe.corpora import CLASSES, Example
from keras_bam.bam.recipe.themes.cues import Cue, CueFinder, Match
from keras_bam.bam.recipe.training_set import SETTINGS
from keras_bam.core.predictor import Predictor
from keras_bam.report.complaints.catalogue import NO_THEME
from keras_bam.report.complaints.clauses import clause_spans

_PER_CLASS, _WITHOUT_CUE, _WITH_IDLE_CUE = 1_200, 45_000, 10_000
"""The most real clauses that are kept in each language."""

_MOST_WORDS = {"en": 20, "zh": 32}
_MOST_FRAME_WORDS = {"en": 6, "zh": 7}
_MADE_PER_PHRASE, _MOST_MADE = 14, 500
_REVIEW_WEIGHT, _SURE, _CONTRADICTED = 0.8, 0.7, -1.3

type _Frames = dict[tuple[str, int], list[tuple[Match, int]]]
"""For each language and sign of a cue, real clauses with such a cue, and their sides."""


def split_into_clauses(reviews: Sequence[Example]) -> list[Example]:
    """Returns each distinct clause of the sources that are reviews, with its review's label."""
    return list(
        {
            one.text[start:end].lower(): one._replace(text=one.text[start:end])
            for one in reviews
            if one.source not in SETTINGS["not_reviews"]
            for start, end in clause_spans(one.text)
        }.values()
    )


def label_clauses(clauses: Sequence[Example], sentiment: Predictor, seed: int) -> list[Example]:
    """Returns real clauses and made ones, each labelled with a theme or with `NO_THEME`."""
    finder, rng = CueFinder(), random.Random(seed)
    shuffled = rng.sample(clauses, len(clauses))
    probabilities = sentiment.answer([one.text for one in shuffled]).probabilities
    real: dict[tuple[object, ...], list[Example]] = defaultdict(list)
    frames: _Frames = defaultdict(list)
    for one, own in zip(shuffled, probabilities, strict=True):
        if not (match := finder.find(one.text)):
            real[_WITHOUT_CUE, one.language].append(one._replace(label=NO_THEME))
            continue
        side, around = _side(match, own, CLASSES.index(one.label) - 1), sum(map(len, match.frame))
        is_off_topic = one.source in SETTINGS["media"] and not match.cue.is_of_media
        if side is None or is_off_topic or around > _MOST_WORDS[one.language]:
            continue
        label = _class(match.cue, side)
        most = _WITH_IDLE_CUE if label == NO_THEME else _PER_CLASS
        # Things have a share of their own, as they are far more common than faults and merits.
        real[most, one.language, label, abs(match.sign)].append(one._replace(label=label))
        if around <= _MOST_FRAME_WORDS[one.language] and (side or not match.sign):
            frames[one.language, match.cue.sign].append((match, side))
    kept = [one for (most, *_), own in real.items() for one in own[: cast(int, most)]]
    return kept + [one for cue in finder.cues for one in _made_examples(cue, frames, rng)]


def _side(match: Match, probabilities: np.ndarray, review: int) -> int | None:
    """Returns -1 for a complaint, 1 for praise and 0 for neither; or `None`, if there is doubt.

    Args:
        match: The clause's cue.
        probabilities: Of the clause being negative, neutral and positive.
        review: -1, 0 or 1: the label of the review that it is from.
    """
    negative, _, positive = probabilities.tolist()
    if not match.sign:
        side = 1 if positive > negative else -1
        if max(negative, positive) < 0.5:
            return 0
        return side if max(negative, positive) > _SURE and side != -review else None
    agreement = match.sign * (positive - negative + _REVIEW_WEIGHT * review)
    if agreement > 0:
        return match.sign
    return 0 if agreement < _CONTRADICTED and match.sign == match.cue.sign else None


def _class(cue: Cue, side: int) -> str:
    return (cue.complaint, NO_THEME, cue.praise)[side + 1]


def _made_examples(cue: Cue, frames: _Frames, rng: random.Random) -> Iterator[Example]:
    """Puts a cue's phrases in the place of other cues', so that rare ones are learnt too."""
    for language, degree in [("en", "too "), ("zh", "太")]:
        slots = [[p for p in slot if p.isascii() == (language == "en")] for slot in cue.slots]
        if not (all(slots) and (own := frames[language, cue.sign])):
            continue
        for _ in range(min(_MADE_PER_PHRASE * sum(map(len, slots)), _MOST_MADE)):
            match, side = rng.choice(own)
            phrases = (rng.choice(slot).replace("~", degree).rstrip("*") for slot in slots)
            text = " ".join([*match.frame[0], *phrases, *match.frame[1]])
            yield Example(text, _class(cue, side), f"{language}-made")
