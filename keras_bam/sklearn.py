"""BAM as a scikit-learn classifier."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import check_is_fitted

from keras_bam.bam.model import build_bam
from keras_bam.core.options import BamOptions
from keras_bam.core.results import Label


class BAMClassifier(ClassifierMixin, BaseEstimator):
    """A BAM over raw texts, for `Pipeline`, `cross_val_score`, `GridSearchCV` and the like.

    Args:
        preset: As for `keras_bam.build_bam`.
        epochs: As for `BAM.fit`.
        batch_size: The same.
        class_weight: The same; or `"balanced"`, as in scikit-learn.
        verbose: The same.
        **options: Any option of `keras_bam.build_bam`. Each can be searched over.

    Attributes:
        classes_: The labels, sorted. For several labels a text, the numbers of `y`'s columns.
        model_: The fitted `keras_bam.BAM`, to explain, save or export.
    """

    def __init__(
        self,
        preset: str = "default",
        *,
        epochs: int | None = None,
        batch_size: int | None = None,
        class_weight: Mapping[Label, float] | Literal["balanced"] | None = None,
        verbose: int = 0,
        **options: Any,
    ) -> None:
        self.preset = preset
        self.epochs = epochs
        self.batch_size = batch_size
        self.class_weight = class_weight
        self.verbose = verbose
        self._options = options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Returns the constructor's arguments, with those options that were given."""
        return super().get_params(deep) | self._options

    def set_params(self, **params: Any) -> Self:
        """Sets any of the constructor's arguments."""
        names = params.keys() & BamOptions.__dataclass_fields__
        self._options = self._options | {name: params.pop(name) for name in sorted(names)}
        return super().set_params(**params)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Trains a new model.

        Args:
            X: Texts: a list, an array, or one column.
            y: A label for each. For several labels a text, a matrix of 0 and 1.
            sample_weight: The weight of each text.
        """
        check_classification_targets(y)
        multi_label = bool(is_multilabel(y))
        y = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
        weights = self.class_weight
        if isinstance(weights, str):
            classes = np.unique(y)
            values = compute_class_weight(weights, classes=classes, y=y.ravel())
            weights = dict(zip(classes.tolist(), values, strict=True))
        model = build_bam(self.preset, **self._options)
        model.fit(
            X,
            y,
            self.batch_size,
            self.epochs,
            self.verbose,
            class_weight=weights,
            sample_weight=sample_weight,
            multi_label=multi_label,
        )
        self.model_, self.classes_ = model, np.array(model.classes)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Returns calibrated probabilities, with a column for each of `classes_`."""
        check_is_fitted(self)
        return self.model_.predict(X)

    def predict(self, X: Any) -> np.ndarray:
        """Returns each text's label; or, for several labels a text, a matrix of 0 and 1.

        scikit-learn has no blank label, so a text that cannot be read gets the commonest class.
        """
        check_is_fitted(self)
        answers = self.model_.answer(X)
        if self.model_.task.multi_label:
            return answers.chosen.astype(int)
        return self.classes_[answers.probabilities.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags
