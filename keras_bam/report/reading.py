"""What a model makes of some reviews: the sentiment of each, and their complaints and praise."""

from typing import cast

import numpy as np

from keras_bam.core.aspects import label_aspects
from keras_bam.core.characters import language_of
from keras_bam.core.polarity import Polarity
from keras_bam.core.predictor import AspectPredictor, Predictor
from keras_bam.core.results import Aspect
from keras_bam.core.task import Inputs
from keras_bam.report.complaints.from_aspects import AspectThemes
from keras_bam.report.complaints.from_clauses import ClauseThemes
from keras_bam.report.complaints.opinions import Opinions, number_themes
from keras_bam.report.complaints.own_themes import OwnThemes
from keras_bam.report.complaints.pretrained_models import PretrainedModels
from keras_bam.report.options import ComplaintOptions
from keras_bam.report.polarity import ClassPolarities, polarity_of


class ReviewAnalysis:
    """Some reviews, as a model sees them.

    Attributes:
        texts: The rows' texts.
        is_review: Whether each row counts as a review. Where aspects are given, the rows of one
            text are one review, and the first stands for it.
        language: The language of the themes' names.
        class_polarities: The polarity of each of the model's classes.
        polarities: Each row's `Polarity`.
    """

    def __init__(
        self, model: Predictor, inputs: Inputs, options: ComplaintOptions, models: PretrainedModels
    ) -> None:
        task = model.task  # A `Client` asks its server each time.
        task.require_one_label("A report or a list of complaints")
        if "parent" in task.fields:
            raise ValueError(
                "This needs a model that gives one sentiment to a whole text, or to each aspect. "
                "The ready-made model does."
            )
        self.texts = texts = inputs["text"]
        self.language = options.language or language_of(texts)
        self.class_polarities = sides = ClassPolarities.find(
            task.classes, options.negative, options.neutral, options.positive
        )
        self._models, self._own = models, OwnThemes.read(options.themes)
        self.is_review = np.ones(len(texts), bool)
        self._themes: AspectThemes | ClauseThemes
        if "aspect" in task.fields:
            self._themes = AspectThemes(texts, self._aspects(model, inputs), sides, models)
            probabilities = self._themes.probabilities
        else:
            answers = model.answer(texts)
            probabilities = sides.by_polarity(answers.probabilities)
            probabilities[answers.numbers < 0] = 0
            self._themes = ClauseThemes(texts, probabilities[:, 2] - probabilities[:, 0], models)
        is_read = probabilities.any(axis=1)
        self.polarities = np.where(is_read, polarity_of(probabilities), Polarity.UNREAD)

    def opinions(self, is_praise: bool) -> Opinions:
        """Returns all the complaints, or all the praise."""
        has_polarity = self.polarities == (Polarity.POSITIVE if is_praise else Polarity.NEGATIVE)
        found = number_themes(*self._themes.spans(is_praise, self._own, self.language))
        return Opinions(is_praise, self.texts, has_polarity, self._models.words, *found)

    def _aspects(self, model: Predictor, inputs: Inputs) -> list[list[Aspect]]:
        """Returns each row's aspects: those that the model finds, unless they are given."""
        if "aspect" not in inputs:
            return cast(AspectPredictor, model).find_aspects(self.texts)
        firsts: dict[str, int] = {}
        spans: list[set[tuple[int, int]]] = [set() for _ in self.texts]
        for row, (text, span) in enumerate(zip(self.texts, inputs["aspect"], strict=True)):
            spans[firsts.setdefault(text, row)].add(span)
            self.is_review[row] = firsts[text] == row
        found = label_aspects(self.texts, list(map(sorted, spans)), model.answer)
        return [[aspect for aspect in own if aspect.label is not None] for own in found]
