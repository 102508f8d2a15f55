"""Finding aspects in raw text, through each interface."""

import csv
import json
import sys

import numpy as np
import pytest
from pyarrow import parquet

import keras_bam
from keras_bam.bdpt.tagger import BEGINS, CONTINUES, NO_TAG, OUTSIDE, AspectTagger
from keras_bam.deploy.server import serving
from tests.berts import aspect_rows
from tests.exports import LINKED_OPS, SERVER_PYTHON, ops_of, run_as_the_server_does
from tests.files import write

MIXED = "The seafood was good but the wine was bad."
TEXTS = [MIXED, "", "屏幕很差，但是电池很好", "is it true ?", "🦖"]
FOUND = [
    [("seafood", 4, 11, "positive"), ("wine", 29, 33, "negative")],
    [],
    [("屏幕", 0, 2, "negative"), ("电池", 7, 9, "positive")],
    [],
    [],
]


def brief(found):
    return [[(a.text, a.start, a.end, a.label) for a in own] for own in found]


@pytest.fixture(scope="module")
def finder(bert):
    rows, labels = aspect_rows(300)
    rows = {role: [x.replace("food", "seafood") for x in column] for role, column in rows.items()}
    labels = [{"good": "positive", "bad": "negative"}[label] for label in labels]
    for n in range(120):
        things, verdicts = ["屏幕", "电池"][:: 1 - n % 2 * 2], "好差"[:: 1 - n // 2 % 2 * 2]
        tail = " ".join("abcdefgh"[int(digit)] for digit in f"{n // 4:o}")
        rows["text"] += [f"{things[0]}很{verdicts[0]}，但是{things[1]}很{verdicts[1]} {tail}"] * 2
        rows["aspect"] += things
        labels += [{"好": "positive", "差": "negative"}[verdict] for verdict in verdicts]
    bare = [f"is it true ? {a} {b}" for a in "abcdefgh" for b in "abcdefgh"]
    model = keras_bam.build_bdpt(bert, syntax=False)
    model.fit(rows, labels, unlabelled={"text": bare, "aspect": [None] * 64}, epochs=10, verbose=0)
    return model


@pytest.fixture(scope="module")
def path(finder, tmp_path_factory):
    finder.save(path := tmp_path_factory.mktemp("finder") / "m.keras")
    return path


def test_it_finds_whole_words_and_labels_them_as_classify_does(finder):
    found = finder.find_aspects(TEXTS)
    assert brief(found) == FOUND
    (given,) = finder.classify({"text": MIXED, "aspect": "wine"})
    assert found[0][1].probabilities == pytest.approx(given.probabilities, abs=1e-5)
    assert brief(finder.find_aspects(MIXED)) == FOUND[:1]
    assert finder.find_aspects([]) == []


def test_a_saved_model_finds_the_same(path):
    assert brief(keras_bam.load(path).find_aspects(TEXTS)) == FOUND


def test_rows_of_one_text_get_the_same_answers_together_or_apart(finder):
    rows, _ = aspect_rows(20, seed=2)
    order = np.random.default_rng(0).permutation(40)
    shuffled = {role: [column[i] for i in order] for role, column in rows.items()}
    np.testing.assert_allclose(finder.predict(shuffled), finder.predict(rows)[order], atol=1e-5)


def test_a_row_is_tagged_with_all_aspects_of_its_text(finder):
    rows = {"text": ["seafood wine is good"] * 2 + ["it is"], "start": [0, 8, 0], "end": [7, 12, 0]}
    tags = [row[:, -1].tolist() for row in finder._extractor.tagged(rows)]
    assert tags[0] == tags[1] == [NO_TAG, BEGINS, CONTINUES, BEGINS, OUTSIDE, OUTSIDE, NO_TAG]
    assert tags[2] == [NO_TAG, OUTSIDE, OUTSIDE, NO_TAG]


def test_the_tagger_s_loss_is_the_mean_over_the_tagged_tokens():
    states, layer = np.random.default_rng(0).normal(size=(1, 3, 4)).astype("f"), AspectTagger()
    chances = np.array(layer(states, np.array([[NO_TAG, BEGINS, OUTSIDE]])))[0]
    expected = -np.log([chances[1, BEGINS], chances[2, OUTSIDE]]).mean()
    assert float(layer.losses[0]) == pytest.approx(3 * expected, rel=1e-5)


def test_what_cannot_find_aspects_says_so(bert, finder):
    control = keras_bam.build_bdpt(bert, "bert")
    with pytest.raises(ValueError, match="learns nothing from unlabelled"):
        control.fit(*aspect_rows(10), unlabelled=["food"])
    control.fit(*aspect_rows(10), epochs=1, verbose=0)
    with pytest.raises(ValueError, match="cannot find aspects"):
        control.find_aspects(TEXTS)
    with pytest.raises(ValueError, match="call `find_aspects`"):
        finder.classify(TEXTS)
    with pytest.raises(ValueError, match='"aspect"'):  # They would be taken to have no aspects.
        keras_bam.build_bdpt(bert).fit(*aspect_rows(10), unlabelled=["food is good"])


def test_a_row_that_waits_for_its_aspects_does_not_teach_that_it_has_none(tmp_path):
    rows = [(MIXED, "wine", "bad"), (MIXED, "seafood", ""), ("The food is good", "", "")]
    read = keras_bam.read(write(tmp_path / "a.csv", [("text", "aspect", "label"), *rows]))
    assert read.clean().unlabelled == {"text": [MIXED], "aspect": ["seafood"]}


def test_predict_finds_aspects_where_the_file_names_none(run, path, tmp_path):
    data = write(tmp_path / "in.csv", [("text", "start"), *zip(TEXTS, "abcde", strict=True)])
    lines = [json.loads(line)["aspects"] for line in run("predict", path, data).out.splitlines()]
    assert [[tuple(a.values())[:4] for a in own] for own in lines] == FOUND

    for suffix in ("csv", "parquet", "xlsx", "jsonl"):
        run("predict", path, data, "-o", tmp_path / f"out.{suffix}")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = [(r["start"], r["aspect"], r["predicted_start"]) for r in csv.DictReader(file)]
    assert rows[:4] == [
        ("a", "seafood", "4"),
        ("a", "wine", "29"),
        ("b", "", ""),
        ("c", "屏幕", "0"),
    ]
    ends = parquet.read_table(tmp_path / "out.parquet")["end"].to_pylist()
    assert ends == [11, 33, None, 2, 9, None, None]


def test_a_client_and_a_bare_session_find_the_same(finder, tmp_path):
    version = finder.export(tmp_path / "aspects")
    with serving(version.parent, port=0, rest_port=0) as server:
        client = keras_bam.Client(server.address, model="aspects", batch_size=2)
        assert brief(client.find_aspects(TEXTS)) == FOUND
        assert client.find_aspects([]) == []
    assert ops_of(version) - LINKED_OPS == set()
    python = SERVER_PYTHON or sys.executable
    outputs = run_as_the_server_does(python, version, {"text": TEXTS[:2]}, "aspects")
    assert outputs == {"start": [[4, 29], [0, 0]], "end": [[11, 33], [0, 0]]}


def test_a_report_ranks_aspects_by_complaints_and_by_praise(finder):
    other = "The service was bad but the wine was good."
    report = finder.report([MIXED] * 3 + [other, "is it true ?"])
    (category,) = report.categories
    counts = [
        [(one.name, one.rows) for one in listed]
        for listed in (category.complaints, category.praise)
    ]
    assert counts == [
        [("wine", [0, 1, 2]), ("service", [3])],
        [("seafood", [0, 1, 2]), ("wine", [3])],
    ]
    assert report.overall.counts == [0, 0, 0, 4, 1]
    (complaint,) = finder.complaints([MIXED])
    assert (complaint.name, complaint.spans) == ("wine", [(29, 33)])


def test_a_report_takes_the_aspects_and_labels_that_a_file_has(run, path, tmp_path):
    rows = [
        ("text", "aspect", "label"),
        (MIXED, "seafood", "positive"),
        (MIXED, "wine", "positive"),
    ]
    run("report", path, write(tmp_path / "in.csv", rows), "-o", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<p>1 reviews." in page
    assert "50% of 2 aspects" in page
    assert f"[wine] {MIXED}" in page
