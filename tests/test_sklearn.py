"""BAM among scikit-learn's tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

from keras_bam.sklearn import BAMClassifier
from tests.reviews import reviews, themed_reviews

QUICK = {"pretrained": False, "topics": 0, "context_size": 0, "epochs": 2}


def test_a_clone_has_the_options_and_is_not_fitted():
    original = BAMClassifier(topics=4, words=["wifi"], epochs=2).set_params(seed=3, batch_size=8)
    copy = clone(original)
    assert is_classifier(copy)
    assert copy.get_params() == original.get_params()
    assert repr(copy) == "BAMClassifier(batch_size=8, epochs=2, seed=3, topics=4, words=['wifi'])"
    with pytest.raises(NotFittedError):
        copy.predict(["good"])
    with pytest.raises(ValueError, match="Invalid parameter 'topcs'"):
        copy.set_params(topcs=1)


def test_a_grid_search_over_a_pipeline_finds_the_option_that_works():
    texts, labels = reviews(200)
    frame, folds = pd.DataFrame({"review": texts}), [(np.arange(0, 200, 2), np.arange(1, 200, 2))]
    bam = BAMClassifier(**QUICK, learning_rate=1e-6, class_weight="balanced")
    pipeline = Pipeline([("column", FunctionTransformer(np.squeeze)), ("bam", bam)])
    search = GridSearchCV(pipeline, {"bam__evidence": [False, True]}, cv=folds, scoring="roc_auc")
    search.fit(frame, pd.Series(labels))
    assert search.best_params_ == {"bam__evidence": True}

    copy = pickle.loads(pickle.dumps(search.best_estimator_["bam"]))
    assert copy.classes_.tolist() == ["negative", "positive"]
    np.testing.assert_allclose(copy.predict_proba(texts), search.predict_proba(frame), atol=1e-6)
    assert copy.predict(["very bad", "very good", ""]).tolist() == ["negative", *["positive"] * 2]


def test_several_labels_come_as_a_matrix():
    texts, labels = themed_reviews(400)
    table = MultiLabelBinarizer().fit_transform(labels)
    folds = [(np.arange(300), np.arange(300, 400))]
    bam = BAMClassifier(**QUICK, learning_rate=0.02)
    assert cross_val_score(bam, texts, table, cv=folds, scoring="f1_macro")[0] > 0.9
