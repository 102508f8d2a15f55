"""From a teacher and texts to a trained BAM."""

import dataclasses
import itertools
import os
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from keras_bam.bam.model import BAM, build_bam
from keras_bam.core.hashing import hash_groups
from keras_bam.core.options import ENOUGH_TEXTS
from keras_bam.core.results import Label
from keras_bam.core.task import Task
from keras_bam.data.examples import Examples, as_examples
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
    multi_label: bool | None = None,
    answers: str | os.PathLike[str] | None = None,
    verbose: int = 1,
    **fitting: Any,
) -> BAM:
    """Returns a BAM that has learnt a teacher's probabilities. The texts need no labels.

    The student's `held_out` says how often it agrees with the teacher on other texts.

    Args:
        teacher: A model of whole texts; its `.keras` file; a classifier
            from Hugging Face, as `hf://owner/model` or a folder; or a dict with each class's
            probabilities for `texts`, from anything else.
        texts: Texts like those that the student will be asked about.
        student: By default, `build_bam()`.
        augment_to: With fewer texts than this, the teacher is also asked about their parts.
        label_map: New names for the teacher's classes, as for `keras_bam.read`. Classes that get
            the same name are added up, and one that gets a blank is left out. Of several
            labels, those that get the same name have the highest of their probabilities.
        multi_label: Whether a dict's probabilities are of several labels a text. A model says
            so itself.
        answers: A file to keep the teacher's answers in. A later call goes on from it.
        verbose: 0 for silence.
        **fitting: Passed on to `fit`.
    """
    student = build_bam() if student is None else student
    texts = as_inputs(texts, ["text"])["text"]
    fitting = {"class_weight": {}, "verbose": verbose, **fitting}
    if isinstance(teacher, Mapping):
        given = as_examples(texts, teacher, fields=["text"], multi_label=multi_label)
        task = Task(tuple(teacher), multi_label=given.multi_label, thresholds=(0.5,) * len(teacher))
        table, merged = given.probability_table(task.classes), _merged_classes(task, label_map)
        student.fit(_answered(texts, table, task, merged), **fitting)
        return student

    texts = list(dict.fromkeys(filter(str.strip, texts)))
    if not texts:
        raise ValueError("There are no texts to ask the teacher about.")
    teacher = open_teacher(teacher)
    check_language(teacher, texts)
    task, merged = teacher.task, _merged_classes(teacher.task, label_map)
    if multi_label not in (None, task.multi_label):
        raise ValueError(
            "A student has the same kind of labels as its teacher. Drop `multi_label=`."
        )

    # The split comes first, so that no part of a held-out text is learnt from.
    seed, share = student.options.seed, min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(texts))
    groups = hash_groups(texts)
    kept, held = hold_out(groups, np.zeros(len(texts), int), seed, share)
    training, validation = ([texts[row] for row in rows] for rows in (kept, held))
    parts = augment(training, augment_to - len(texts), seed)
    sources = groups[kept][[*range(len(training)), *parts.values()]]
    training += parts
    table = ask(teacher, training + validation, answers, bar=bool(verbose))
    table, check = np.split(table, [len(training)])
    split: dict[str, Any] = {"validation_split": 0}
    if _has_answer(check, task, merged).any():
        split = {"validation_data": _answered(validation, check, task, merged)}
    examples = _answered(training, table, task, merged)
    # A text and its parts are one source, so a word that only they have is not kept.
    examples = dataclasses.replace(examples, sources=sources[_has_answer(table, task, merged)])
    student.fit(examples, **split | fitting)
    return student


def _has_answer(table: np.ndarray, task: Task, merged: dict[Label, list[int]]) -> np.ndarray:
    kept = slice(None) if task.multi_label else list(itertools.chain(*merged.values()))
    return table[:, kept].sum(axis=1) > 0


def _answered(
    texts: list[str], table: np.ndarray, task: Task, merged: dict[Label, list[int]]
) -> Examples:
    """Returns the texts that have an answer, with the teacher's in the student's classes."""
    rows = np.flatnonzero(_has_answer(table, task, merged))
    texts, table = [texts[row] for row in rows], table[rows]

    def merge(table: np.ndarray, how: Any) -> np.ndarray:
        return np.array([how(table[:, indices], axis=1) for indices in merged.values()])

    if not task.multi_label:
        sums = merge(table, np.sum)
        columns = dict(zip(merged, sums / sums.sum(axis=0), strict=True))
        return as_examples(texts, columns, fields=["text"])
    columns = dict(zip(merged, merge(table, np.max), strict=True))
    chosen = merge(task.answers(table, np.ones(len(table))).chosen, np.any).T
    examples = as_examples(texts, columns, fields=["text"], multi_label=True)
    # The student is scored against the labels that the teacher's own thresholds give.
    return dataclasses.replace(
        examples, labels=[tuple(itertools.compress(merged, c)) for c in chosen]
    )


def _merged_classes(
    task: Task, label_map: str | Mapping[Any, Any] | None
) -> dict[Label, list[int]]:
    """Returns the student's classes, each with the indices of the teacher's that make it up."""
    names = LabelMap(label_map) if label_map else None
    merged = defaultdict(list)
    for place, label in enumerate(task.classes):
        try:
            name = label if names is None else names[str(label)]
        except KeyError:
            raise ValueError(f"The teacher's class {label!r} is not in the label map.") from None
        if name is not None:
            merged[name].append(place)
    if len(merged) < 2:
        raise ValueError("The label map must leave at least two classes.")
    return merged
