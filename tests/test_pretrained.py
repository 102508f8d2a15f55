"""The ready-made model, and the commands that use it when no model is named."""

import json
import zipfile

import numpy as np
import pytest

import keras_bam
from benchmarks import probes
from keras_bam.runtime.saved import READY_MADE
from tests.files import write
from tests.reviews import reviews

ANSWERS = {
    "The room was lovely and the staff were kind": "positive",
    "It broke after two days. A waste of money.": "negative",
    "The staff were never rude": "positive",
    "I can't recommend this kettle": "negative",
    "The room was nice but the food was awful": "negative",
    "The parcel came on Tuesday": "neutral",
    "没有任何问题": "positive",
    "房间一点也不脏": "positive",
    "早餐太差了": "negative",
    "螢幕很清楚，鍵盤手感也不錯！": "positive",
    "会议定在星期三下午": "neutral",
    "😍": "positive",
    "😡😡": "negative",
    "Das Essen war sehr schlecht und kalt": None,
    "Еда была ужасной": None,
    "": None,
}


@pytest.fixture
def reviews_csv(tmp_path):
    path = tmp_path / "reviews.csv"
    rows = ["评论,标签", "房间很干净，下次还来,好评", "隔音太差了,差评", "The bed was awful,差评"]
    path.write_text("\n".join(rows), "utf-8")
    return path


def test_it_answers_both_languages_and_emoji_and_no_other_language():
    results = keras_bam.pretrained().classify(list(ANSWERS))

    assert dict(zip(ANSWERS, (result.label for result in results), strict=True)) == ANSWERS


def test_it_carries_negation_and_contrast_over_to_words_that_its_made_examples_lack():
    def classify(texts):
        return [result.label for result in keras_bam.pretrained().classify(texts)]

    right = probes.accuracies(classify, probes.read_probes("development"))

    assert min(right["en", "all"], right["zh", "all"]) > 0.85


@pytest.mark.parametrize("phrase", ["never rude", "not bad", "不脏", "没有问题"])
def test_a_denied_fault_speaks_for_the_positive(phrase):
    subject = "The staff were " if phrase.isascii() else "房间"

    (explanation,) = keras_bam.pretrained().explain([subject + phrase])

    own = [word.contribution for word in explanation.words if word.start >= len(subject)]
    assert explanation.label == "positive"
    assert sum(own) > 1


def test_its_file_is_small_and_holds_no_hash_of_a_text():
    with zipfile.ZipFile(READY_MADE) as archive:
        tokens = json.loads(archive.read("config.json"))["config"]["vocabulary"]["tokens"]

    assert READY_MADE.stat().st_size < 12e6
    assert not len(keras_bam.pretrained().seen.hashes)
    assert not len(keras_bam.load(READY_MADE).seen.hashes)
    assert max(map(len, tokens)) < 25


def test_the_runtime_answers_as_keras_does():
    texts = list(ANSWERS)

    np.testing.assert_allclose(
        keras_bam.pretrained().predict(texts), keras_bam.load(READY_MADE).predict(texts), atol=1e-4
    )


def test_commands_use_it_when_no_model_is_named(run, reviews_csv, tmp_path):
    lines = run("predict", reviews_csv).out.splitlines()
    assert [json.loads(line)["label"] for line in lines] == ["positive", "negative", "negative"]

    assert "100.0%" in run("evaluate", reviews_csv).out
    assert "positive" in run("explain", "The staff were never rude").out

    run("report", reviews_csv, "-o", tmp_path / "report.html")
    assert "隔音" in (tmp_path / "report.html").read_text("utf-8")


def test_its_phone_export_is_small(run, tmp_path):
    run("export", "--format", "tflite", "-o", tmp_path / "phone")

    assert 1e5 < sum(path.stat().st_size for path in (tmp_path / "phone").iterdir()) < 10e6


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_to_label_writes_the_least_sure_rows_once_each_ready_to_be_labelled(run, tmp_path, suffix):
    texts = [text for text, label in ANSWERS.items() if label]
    least_sure = {
        texts[row] for row in np.argsort(keras_bam.pretrained().answer(texts).margins)[:3]
    }
    data = write(tmp_path / "all.csv", [("text", "shop"), *((t, "A") for t in [*ANSWERS] * 2)])

    run("predict", data, "--to-label", 3, "-o", output := tmp_path / f"next{suffix}")

    rows = keras_bam.read(output, labelled=False)
    assert sorted(rows.texts) == sorted(least_sure)
    assert (list(rows.columns["shop"]), any(rows.columns["label"])) == (["A"] * 3, False)


def test_to_label_passes_over_rows_that_are_labelled_or_learnt(run, saved, tmp_path):
    rows = [(reviews(600)[0][0], ""), ("The plot was good", "positive"), ("The plot was so so", "")]
    data = write(tmp_path / "all.csv", [("text", "label"), ("The plot was good", ""), *rows])

    run("predict", saved, data, "--to-label", 10, "-o", tmp_path / "next.csv")

    lines = (tmp_path / "next.csv").read_text("utf-8-sig").replace('"', "").splitlines()
    assert lines == ["text,label", "The plot was so so,"]
