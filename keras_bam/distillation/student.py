"""From a teacher and texts to a trained BAM."""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from keras_bam.bam.model import BAM, build_bam
from keras_bam.core.hashing import hash_groups
from keras_bam.core.options import ENOUGH_TEXTS
from keras_bam.core.results import Label
from keras_bam.data.examples import as_examples
from keras_bam.data.inputs import as_inputs
from keras_bam.data.labels import LabelMap
from keras_bam.data.splits import hold_out
from keras_bam.distillation.augmentation import augment
from keras_bam.distillation.teacher_cache import ask
from keras_bam.distillation.teachers import check_language, open_teacher

_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT = 5_000


def distil(
    teacher: Any,
    texts: Any,
    *,
    student: BAM | None = None,
    augment_to: int = ENOUGH_TEXTS,
    label_map: str | Mapping[Any, Any] | None = None,
    answers: str | os.PathLike[str] | None = None,
    verbose: int = 1,
    **fitting: Any,
) -> BAM:
    """Returns a BAM that has learnt a teacher's probabilities. The texts need no labels.

    The student's `held_out` says how often it agrees with the teacher on other texts.

    Args:
        teacher: A model of whole texts; its `.keras` file; a BERT or DistilBERT classifier
            from Hugging Face, as `hf://owner/model` or a folder; or a dict with each class's
            probabilities for `texts`, from anything else.
        texts: Texts like those that the student will be asked about.
        student: By default, `build_bam()`.
        augment_to: With fewer texts than this, the teacher is also asked about their parts.
        label_map: New names for the teacher's classes, as for `keras_bam.read`. Classes that get
            the same name are added up, and one that gets a blank is left out.
        answers: A file to keep the teacher's answers in. A later call goes on from it.
        verbose: 0 for silence.
        **fitting: Passed on to `fit`.
    """
    student = build_bam() if student is None else student
    texts = as_inputs(texts, ["text"])["text"]
    fitting = {"class_weight": {}, "verbose": verbose, **fitting}
    if isinstance(teacher, Mapping):
        table = as_examples(texts, teacher, fields=["text"]).probability_table(list(teacher))
        student.fit(*_answered(texts, table, _merged_classes(list(teacher), label_map)), **fitting)
        return student

    texts = list(dict.fromkeys(filter(str.strip, texts)))
    if not texts:
        raise ValueError("There are no texts to ask the teacher about.")
    teacher = open_teacher(teacher)
    check_language(teacher, texts)
    merged = _merged_classes(teacher.classes, label_map)

    # The split comes first, so that no part of a held-out text is learnt from.
    seed, share = student.options.seed, min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(texts))
    groups = hash_groups(texts)
    kept, held = hold_out(groups, np.zeros(len(texts), int), seed, share)
    training, validation = ([texts[row] for row in rows] for rows in (kept, held))
    parts = augment(training, augment_to - len(texts), seed)
    sources = groups[kept][[*range(len(training)), *parts.values()]]
    training += parts
    table = ask(teacher, training + validation, answers, bar=bool(verbose))
    check = _answered(validation, table[len(training) :], merged)
    split: dict[str, Any] = {"validation_data": check} if check[0] else {"validation_split": 0}
    table = table[: len(training)]
    examples = as_examples(*_answered(training, table, merged), fields=["text"])
    # A text and its parts are one source, so a word that only they have is not kept.
    examples = dataclasses.replace(examples, sources=sources[_has_answer(table, merged)])
    student.fit(examples, **split | fitting)
    return student


def _has_answer(table: np.ndarray, merged: dict[Label, list[int]]) -> np.ndarray:
    return table[:, [index for indices in merged.values() for index in indices]].sum(axis=1) > 0


def _answered(
    texts: list[str], table: np.ndarray, merged: dict[Label, list[int]]
) -> tuple[list[str], dict[Label, np.ndarray]]:
    """Returns the texts that have an answer, and their probabilities in the student's classes."""
    rows = np.flatnonzero(_has_answer(table, merged))
    table = np.column_stack([table[:, indices].sum(axis=1) for indices in merged.values()])
    columns = table[rows].T / table[rows].sum(axis=1)
    return [texts[row] for row in rows], dict(zip(merged, columns, strict=True))


def _merged_classes(
    classes: Sequence[Label], label_map: str | Mapping[Any, Any] | None
) -> dict[Label, list[int]]:
    """Returns the student's classes, each with the indices of the teacher's that make it up."""
    names = LabelMap(label_map) if label_map else None
    merged = defaultdict(list)
    for place, label in enumerate(classes):
        try:
            name = label if names is None else names[str(label)]
        except KeyError:
            raise ValueError(f"The teacher's class {label!r} is not in the label map.") from None
        if name is not None:
            merged[name].append(place)
    if len(merged) < 2:
        raise ValueError("The label map must leave at least two classes.")
    return merged
