"""Several labels for a text, from `fit` to every way of answering."""

import json
import random
import runpy

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import accuracy_score, f1_score

import keras_bam
from keras_bam.core.evaluation import evaluate_answers
from keras_bam.core.task import Task
from keras_bam.data.examples import as_examples
from keras_bam.deploy.server import serving
from keras_bam.deploy.spark import classify_udf
from keras_bam.training.calibration import choose_thresholds, fit_platt_scaling
from tests.reviews import THEMES, themed_reviews
from tests.servers import call_rest

TEXTS, LABELS = themed_reviews(60, seed=1)
BOTH = "The battery, and then the plot."


@pytest.fixture(scope="module")
def model():
    model = keras_bam.build_bam()
    model.fit(*themed_reviews(500), epochs=4, verbose=0)
    return model


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("several") / "themes.keras")
    return path


def labels_of(results):
    return [result.labels for result in results]


def test_a_text_gets_each_label_that_reaches_its_threshold(model):
    assert model.classes == sorted(THEMES)
    assert {0, 1, 2} <= set(map(len, LABELS))
    assert labels_of(model.classify(TEXTS)) == LABELS
    passes = model.predict(TEXTS) >= list(model.thresholds.values())
    np.testing.assert_array_equal(model.answer(TEXTS).chosen, passes)
    assert model.held_out.micro_f1 > 0.95


def test_a_text_that_is_not_read_gets_no_labels(model):
    assert [(r.labels, r.label) for r in model.classify(["", "Привет"])] == [([], None)] * 2


def test_each_label_is_explained_by_its_own_word(model):
    def strongest(explanation):
        return [word.text for word in explanation.strongest(1)]

    (both,) = model.explain([BOTH])
    assert (both.explained, set(strongest(both)[:2])) == (["film", "phone"], {"battery", "plot"})
    assert strongest(model.explain([BOTH], label="film")[0])[0] == "plot"
    assert strongest(model.explain([BOTH], label="phone")[0])[0] == "battery"
    absent = model.explain([BOTH], label="meal")
    assert "not meal" in repr(absent)
    assert "not meal" in absent._repr_html_()
    with pytest.raises(ValueError, match="no label 'price'"):
        model.explain([BOTH], label="price")


def test_the_saved_model_answers_alike_with_tensorflow_and_without(model, saved):
    expected = [word.contribution for word in model.explain([BOTH], "film")[0].words]
    for opened in keras_bam.load(saved), keras_bam.load_predictor(saved):
        assert (opened.thresholds, opened.held_out) == (model.thresholds, model.held_out)
        np.testing.assert_allclose(opened.predict(TEXTS), model.predict(TEXTS), atol=1e-5)
        words = opened.explain([BOTH], "film")[0].words
        np.testing.assert_allclose([word.contribution for word in words], expected, atol=1e-4)


def test_the_commands(run, saved, tmp_path):
    data, output = tmp_path / "data.txt", tmp_path / "out.csv"
    rows = [(text, own) for text, own in zip(TEXTS, LABELS, strict=True) if own]
    lines = ["".join(f"__label__{label} " for label in own) + text for text, own in rows]
    data.write_text("\n".join(lines), "utf-8")
    expected = [own for _, own in rows]

    assert [
        json.loads(x)["labels"] for x in run("predict", saved, data).out.splitlines()
    ] == expected
    figures = json.loads(run("evaluate", saved, data, "--json").out)
    assert (figures["micro_f1"], figures["macro_f1"]) == (1, 1)
    assert run("explain", saved, BOTH, "--label", "film").out.startswith("film (")
    assert "gives several" in run("report", saved, data, "-o", tmp_path / "r.html", status=1).err

    run("predict", saved, data, "-o", output)
    assert list(map(list, keras_bam.read(output, label_column="labels").labels)) == expected


def test_the_server_spark_and_the_phone_give_the_same_labels(model, tmp_path):
    model.export(tmp_path / "themes")
    with serving(tmp_path / "themes", port=0, rest_port=0) as server:
        with keras_bam.Client(server.address, model="themes") as client:
            assert labels_of(client.classify([*TEXTS, ""])) == [*LABELS, []]

        _, answer = call_rest(server.url, {"instances": [BOTH]})
    assert answer["predictions"][0]["labels"] == ["film", "", "phone", ""]

    # This is the function that a Spark worker calls.
    (frame,) = classify_udf(tmp_path / "themes").func(iter([pd.Series([*TEXTS, None])]))
    assert list(map(list, frame["labels"])) == [*LABELS, []]

    folder = model.export(tmp_path / "phone", "tflite")
    phone = runpy.run_path(str(folder / "predict.py"))["Classifier"](folder)
    assert [phone.classify(text)["labels"] for text in [*TEXTS, ""]] == [*LABELS, []]


def test_a_later_fit_keeps_the_kind_of_labels_and_learns_a_correction(saved):
    model = keras_bam.load(saved)
    with pytest.raises(ValueError, match="keeps the `multi_label`"):
        model.fit(TEXTS, LABELS, multi_label=False)
    with pytest.raises(ValueError, match="threshold does the work"):
        model.fit(TEXTS, LABELS, class_weight={"film": 2})
    texts = ["The popcorn, and the actor.", "Then the popcorn and the script."]
    model.fit(texts, [["film", "meal"]] * 2, epochs=1, verbose=0)
    assert labels_of(model.classify(texts)) == [["film", "meal"]] * 2
    assert model.evaluate(TEXTS, LABELS).micro_f1 > 0.95


def test_bdpt_learns_several_labels_and_teaches_them_to_a_bam(bert):
    rng, things = random.Random(0), ["food", "service", "wine"]
    labels = [sorted(rng.sample(things, rng.randrange(3))) for _ in range(600)]
    texts = [
        " ".join(rng.sample([*own, *rng.choices("abcdefgh", k=4)], 4 + len(own))) for own in labels
    ]
    teacher = keras_bam.build_bdpt(bert, syntax=False, learning_rate=0.005)
    teacher.fit(texts[50:], labels[50:], epochs=5, verbose=0)
    assert teacher.evaluate(texts[:50], labels[:50]).micro_f1 > 0.9
    (wine,) = teacher.explain(["a food b wine c d"], label="wine")
    assert wine.strongest(1)[0].text == "wine"

    student = keras_bam.build_bam(pretrained=False, topics=0)
    names = "food=meal,wine=meal,service=service"
    keras_bam.distil(
        teacher, texts[50:], student=student, label_map=names, augment_to=0, epochs=3, verbose=0
    )
    merged = [{"service" if label == "service" else "meal" for label in own} for own in labels[:50]]
    assert student.evaluate(texts[:50], merged).micro_f1 > 0.9

    with pytest.raises(ValueError, match="An aspect has one label"):
        keras_bam.build_bdpt(bert).fit(
            {"text": ["food"] * 2, "aspect": ["food"] * 2}, [["a"], ["b"]]
        )


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([["b", "a"], [], {"a"}], [("a", "b"), (), ("a",)]),
        ([[3, 1], [2, 1], [1, 4]], [(1, 3), (1, 2), (1, 4)]),
        (np.array([[1, 1], [0, 0], [1, 0]]), [(0, 1), (), (0,)]),
        ({"a": [1, 0, 1], "b": [1, 0, 0]}, [("a", "b"), (), ("a",)]),
        ([[0, 1], [1, 0], [1, 0]], [1, 0, 0]),
        (np.array([["a"], ["b"], ["a"]]), ["a", "b", "a"]),
    ],
)
def test_the_forms_of_labels_in_python(labels, expected):
    assert as_examples(list("xyz"), labels, fields=["text"]).labels == expected


def test_lists_among_plain_labels_are_refused():
    with pytest.raises(TypeError, match="Some labels are lists, but 'a' is not"):
        as_examples(list("xy"), [["a", "b"], "a"], fields=["text"])


def test_the_scores_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    probabilities, weights = rng.random((200, 3)), rng.random(200)
    truth = rng.random((200, 3)) < probabilities
    task = Task(tuple("abc"), multi_label=True, thresholds=(0.2, 0.5, 0.7))
    answers = task.answers(probabilities, np.ones(200))
    result, given = evaluate_answers(answers, truth, weights), (truth, answers.chosen)
    assert result.micro_f1 == pytest.approx(
        f1_score(*given, average="micro", sample_weight=weights)
    )
    assert result.macro_f1 == pytest.approx(
        f1_score(*given, average="macro", sample_weight=weights)
    )
    assert result.accuracy == pytest.approx(accuracy_score(*given, sample_weight=weights))


def test_each_label_is_calibrated_and_a_hard_one_gets_a_lower_threshold():
    rng, weights = np.random.default_rng(0), np.ones(20_000)
    true = expit(rng.normal(-3, [5, 1], (20_000, 2)))
    targets = (rng.random(true.shape) < true).astype(float)
    distorted = expit((logit(true) - [1, -0.5]) / [2, 0.5])
    factors, offsets = fit_platt_scaling(distorted, targets, weights)
    np.testing.assert_allclose([factors, offsets], [[2, 0.5], [1, -0.5]], atol=0.15)
    easy, hard = choose_thresholds(true, targets, weights)
    assert hard + 0.1 < easy < 0.5
