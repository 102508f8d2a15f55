"""How well a model finds aspects and opinions, by exact match."""

import dataclasses
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from keras_bam.core.aspects import NO_ASPECT, Opinions, Span
from keras_bam.core.evaluation import ClassScores, Evaluation
from keras_bam.core.predictor import AspectPredictor
from keras_bam.core.results import Label
from keras_bam.core.terminal import table
from keras_bam.data.examples import Examples
from keras_bam.data.inputs import as_inputs

type _Truth = Mapping[tuple[str, Span], Label | None]


@dataclasses.dataclass(frozen=True, repr=False)
class AspectEvaluation(Evaluation):
    """The `Evaluation` of the given aspects' labels, and how much is found from the texts alone.

    Attributes:
        extraction: The scores of `"aspects"` and of `"labelled_aspects"`; and, if there are
            opinions, of `"triplets"`: an aspect, an opinion and their label.
    """

    extraction: dict[str, ClassScores] = dataclasses.field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        """Returns every figure, as JSON's types."""
        return super().as_dict() | {"extraction": {k: vars(v) for k, v in self.extraction.items()}}

    def __repr__(self) -> str:
        rows = [["from texts alone", "true", "recall", "precision", "F1"]]
        for name, scores in self.extraction.items():
            shares = (f"{share:.1%}" for share in (scores.recall, scores.precision, scores.f1))
            rows.append([name.replace("_", " "), f"{scores.rows:,}", *shares])
        return f"{super().__repr__()}\n{table(rows)}"


def with_extraction(
    evaluation: Evaluation, model: AspectPredictor, examples: Examples, scored: np.ndarray
) -> AspectEvaluation:
    """Finds the aspects in the texts of the `scored` rows, and adds the scores to `evaluation`.

    An aspect with no label counts among the aspects, and not among those with labels. Triplets
    are scored in the texts that have any.
    """
    texts, truth = _true_aspects(examples, scored)
    found = [
        ((text, (aspect.start, aspect.end)), aspect)
        for text, aspects in zip(texts, model.find_aspects(texts), strict=True)
        for aspect in aspects
    ]
    unlabelled = {key for key, label in truth.items() if label is None}
    scores = {
        "aspects": _match({key for key, _ in found}, truth.keys()),
        "labelled_aspects": _match(
            {(key, aspect.label) for key, aspect in found if key not in unlabelled},
            {(key, label) for key, label in truth.items() if key not in unlabelled},
        ),
    }
    if model.task.finds_opinions and (triplets := _true_triplets(truth, examples.opinions)):
        annotated = {text for (text, _), _, _ in triplets}
        given = {
            (key, (aspect.opinion_start, aspect.opinion_end), str(aspect.label))
            for key, aspect in found
            if aspect.opinion and key[0] in annotated
        }
        scores["triplets"] = _match(given, triplets)
    return AspectEvaluation(**vars(evaluation), extraction=scores)


def _true_aspects(examples: Examples, scored: np.ndarray) -> tuple[list[str], _Truth]:
    """Returns the texts to search, and the label of each of their aspects."""
    texts, spans = examples.inputs["text"], examples.inputs["aspect"]
    truth: dict[tuple[str, Span], Label | None] = {}
    if examples.unlabelled:
        others = as_inputs(examples.unlabelled, ["text", "aspect"], blank_aspects=True)
        truth = dict.fromkeys(zip(others["text"], others["aspect"], strict=True))
    truth |= zip(zip(texts, spans, strict=True), examples.labels, strict=True)
    # If the model was trained on some rows, it may have been on the unlabelled texts too.
    is_all = len(scored) == len(examples)
    wanted = dict.fromkeys([text for text, _ in truth] if is_all else [texts[i] for i in scored])
    return [*wanted], {k: v for k, v in truth.items() if k[0] in wanted and k[1] != NO_ASPECT}


def _true_triplets(truth: _Truth, opinions: Opinions) -> set[tuple[tuple[str, Span], Span, str]]:
    triplets = set()
    for key in opinions.keys() & truth.keys():
        # Where an aspect's opinions agree, its row has their label as the model spells it.
        has_one_label = truth[key] is not None and len(set(opinions[key].values())) == 1
        for span, label in opinions[key].items():
            triplets.add((key, span, str(truth[key] if has_one_label else label)))
    return triplets


def _match(found: Set[Any], truth: Set[Any]) -> ClassScores:
    right = len(found & truth)
    f1 = 2 * right / (len(found) + len(truth) or 1)
    return ClassScores(right / (len(found) or 1), right / (len(truth) or 1), f1, len(truth))
