"""Finding aspects in raw text, through each interface."""

import csv
import json
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import keras_bam
from keras_bam.bdpt.recipe import read_splits
from keras_bam.bdpt.tagger import NO_TAG, SpanTagger, to_spans
from keras_bam.bdpt.tagging import with_tags
from keras_bam.deploy.server import serving
from keras_bam.text.features import to_features
from keras_bam.text.tags import BEGINS, OUTSIDE, tagged_spans
from keras_bam.training.dataset import EncodedDataset
from tests.berts import aspect_rows
from tests.exports import LINKED_OPS, SERVER_PYTHON, ops_of, run_as_the_server_does
from tests.files import write

MIXED = "The seafood was good but the wine was bad."
TEXTS = [MIXED, "", "屏幕很差，但是电池很好", "is it true ?", "🦖"]
FOUND = [
    [("seafood", 4, 11, "positive", "good"), ("wine", 29, 33, "negative", "bad")],
    [],
    [("屏幕", 0, 2, "negative", "差"), ("电池", 7, 9, "positive", "好")],
    [],
    [],
]


def brief(found):
    return [[(a.text, a.start, a.end, a.label, a.opinion) for a in own] for own in found]


def brief_lines(printed):
    names = "text", "start", "end", "label", "opinion"
    lines = (json.loads(line)["aspects"] for line in printed.splitlines())
    return [[tuple(map(aspect.get, names)) for aspect in own] for own in lines]


@pytest.fixture(scope="module")
def finder(bert):
    rows, labels = aspect_rows(300)
    rows = {role: [x.replace("food", "seafood") for x in column] for role, column in rows.items()}
    rows["opinion"] = list(labels)
    labels = [{"good": "positive", "bad": "negative"}[label] for label in labels]
    for n in range(120):
        things, verdicts = ["屏幕", "电池"][:: 1 - n % 2 * 2], "好差"[:: 1 - n // 2 % 2 * 2]
        tail = " ".join("abcdefgh"[int(digit)] for digit in f"{n // 4:o}")
        rows["text"] += [f"{things[0]}很{verdicts[0]}，但是{things[1]}很{verdicts[1]} {tail}"] * 2
        rows["aspect"] += things
        rows["opinion"] += verdicts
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


def test_a_row_is_tagged_with_all_aspects_of_its_text_and_with_its_own_opinions(finder):
    text, spans = "seafood wine is good", [(0, 7), (8, 12), (0, 0)]
    inputs = {"text": [text, text, "it is"], "aspect": spans}
    ids = finder.tokenizer.encode(to_features(finder.task, inputs), with_spans=True)
    dataset = EncodedDataset(ids, {}, np.zeros(3), np.ones(3), np.arange(3), False)
    dataset = with_tags(dataset, inputs, {(text, (8, 12)): {(16, 20): "positive"}})
    tags = [["".join("OBC-"[tag] for tag in own) for own in row.T[-2:]] for row in dataset.ids]
    assert tags == [["-BCBOO-", "-OOOOO-"], ["-BCBOO-", "-OOOOB-"], ["-OO-", "-OO-"]]
    assert dataset.group_ids.tolist() == [0, 0, 1]
    assert dataset.features["tag_weights"].tolist() == [[0.75, 1.5], [0.75, 1.5], [1.5, 0]]


@pytest.fixture(scope="module")
def spans_in_graph():
    specs = tf.RaggedTensorSpec([None, None, 8], tf.int32, 1), tf.TensorSpec([None, 3])
    return tf.function(to_spans, input_signature=specs)


PIECES = st.tuples(st.sampled_from([0, 1, 9]), st.integers(0, 2), st.booleans(), st.integers(0, 2))


@given(st.lists(st.lists(PIECES, max_size=8), min_size=2, max_size=2))
def test_a_device_reads_spans_from_tags_as_the_graph_does(spans_in_graph, rows):
    tokens, tags = [], [np.eye(3, dtype="f")[[tag for *_, tag in row]] for row in rows]
    for row in rows:
        ends = np.cumsum([gap + size for gap, size, _, _ in row]).tolist()
        tokens.append([[0] * 5 + [e - p[1], e, int(p[2])] for e, p in zip(ends, row, strict=True)])
    flat = np.array(tokens[0] + tokens[1], np.int32).reshape(-1, 8)
    ragged = tf.RaggedTensor.from_row_lengths(flat, np.array(list(map(len, rows))))
    expected = [list(map(list, tagged_spans(*pair))) for pair in zip(tokens, tags, strict=True)]
    assert spans_in_graph(ragged, np.concatenate(tags)).to_list() == expected


def test_evaluate_scores_aspects_and_triplets(finder, run, path, tmp_path):
    def opinion(aspect, words, polarity):
        return {"aspect": aspect, "opinion": words, "polarity": polarity}

    # Of three true triplets, the model finds the first. It also finds "bad" for the wine.
    truth = [opinion([4, 11], [16, 20], "positive"), opinion([4, 11], [21, 24], "positive")]
    truth += [opinion([29, 33], [38, 41], "positive"), opinion(None, [0, 3], "negative")]
    records = [{"text": MIXED, "opinions": truth}, {"text": TEXTS[2], "opinions": []}]
    data = tmp_path / "a.jsonl"
    data.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    evaluation = finder.evaluate(keras_bam.read(data))
    scores = {name: (own.precision, own.recall) for name, own in evaluation.extraction.items()}
    assert scores == {
        "aspects": (0.5, 1),
        "labelled_aspects": (0.25, 0.5),
        "triplets": (0.5, pytest.approx(1 / 3)),
    }
    assert evaluation.as_dict()["extraction"]["triplets"]["f1"] == pytest.approx(0.4)
    last = run("evaluate", path, data).out.splitlines()[-1]
    assert last.split() == ["triplets", "3", "33.3%", "50.0%", "40.0%"]


def test_opinions_are_read_from_triplets_and_a_wrong_one_is_named(bert, tmp_path):
    line = "The wine was good but dear####[([1], [3], 'POS'), ([1], [5], 'NEG')]\n"
    (data := tmp_path / "a.txt").write_text(line, "utf-8")
    assert keras_bam.read(data).opinions == {
        ("The wine was good but dear", (4, 8)): {(13, 17): "positive", (22, 26): "negative"}
    }
    record = {"text": "wine", "opinions": [{"aspect": [0, 4], "opinion": [5, 9], "polarity": "a"}]}
    (data := tmp_path / "a.json").write_text(json.dumps([record]), "utf-8")
    with pytest.raises(ValueError, match=r"a\.json, row 1: the opinion \[5, 9\] is not a"):
        keras_bam.read(data)
    rows = {"text": [MIXED] * 2, "aspect": ["seafood", "wine"], "opinion": [None, "dear"]}
    with pytest.raises(ValueError, match="index 1: the opinion 'dear' is not in its text"):
        keras_bam.build_bdpt(bert).fit(rows, [0, 1])


def test_the_recipe_keeps_each_sentence_to_one_split(tmp_path):
    corpora = {
        "en-a": {"wine is good": "train", "Wine is bad!": "train", "wine is it": "dev"},
        "en-b": {"wine is bad": "test", "WINE is good": "train", "wine is it": "train"},
    }
    opinions = [{"aspect": [0, 4], "opinion": [8, 10], "polarity": "positive"}]
    for name, texts in corpora.items():
        lines = (
            json.dumps({"text": t, "split": s, "opinions": opinions}) for t, s in texts.items()
        )
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines), "utf-8")
    splits = read_splits(sorted(tmp_path.iterdir()))
    assert {name: [rows.texts for rows in own] for name, own in splits.items()} == {
        "train": [["wine is good"], []],
        "dev": [["wine is it"], []],
        "test": [[], ["wine is bad"]],
    }
    assert [*splits["train"][0].opinions] == [("wine is good", (0, 4))]


def test_a_tflite_export_finds_the_same_without_tensorflow(finder, run, tmp_path):
    folder = finder.export(tmp_path / "lite", "tflite")
    lite = keras_bam.load_predictor(folder)
    assert brief(lite.find_aspects(TEXTS)) == FOUND
    assert lite.find_aspects([]) == []
    rows = {"text": [MIXED, "🦖", MIXED, TEXTS[2]], "aspect": ["wine", "🦖", "seafood", "电池"]}
    np.testing.assert_allclose(lite.predict(rows), finder.predict(rows), atol=0.02)
    assert lite.classify(rows)[1].label is None
    with pytest.raises(ValueError, match="cannot explain"):
        lite.explain(rows)

    command = [sys.executable, "-I", folder / "find_aspects.py"]
    script = subprocess.run(
        command, input="\n".join(TEXTS).encode(), capture_output=True, check=True
    )
    data = write(tmp_path / "in.csv", [("text", "id"), *zip(TEXTS, "abcde", strict=True)])
    for printed in script.stdout, run("predict", folder, data).out:
        assert brief_lines(printed) == FOUND


def test_the_tagger_s_loss_is_the_mean_over_the_tagged_tokens():
    states, layer = np.random.default_rng(0).normal(size=(1, 3, 4)).astype("f"), SpanTagger()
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
    assert brief_lines(run("predict", path, data).out) == FOUND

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
    table = parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert table["end"] == [11, 33, None, 2, 9, None, None]
    assert table["opinion_end"] == [20, 41, None, 4, 11, None, None]
    assert keras_bam.read(tmp_path / "out.csv", labelled=False).inputs.keys() == {"text"}


def test_a_client_and_a_bare_session_find_the_same(finder, tmp_path):
    version = finder.export(tmp_path / "aspects")
    with serving(version.parent, port=0, rest_port=0) as server:
        client = keras_bam.Client(server.address, model="aspects", batch_size=2)
        assert brief(client.find_aspects(TEXTS)) == FOUND
        assert client.find_aspects([]) == []
    assert ops_of(version) - LINKED_OPS == set()
    python = SERVER_PYTHON or sys.executable
    outputs = run_as_the_server_does(python, version, {"text": TEXTS[:2]}, "aspects")
    assert outputs == {
        "start": [[4, 29], [0, 0]],
        "end": [[11, 33], [0, 0]],
        "opinion_start": [[16, 38], [0, 0]],
        "opinion_end": [[20, 41], [0, 0]],
    }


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
    assert (complaint.name, complaint.spans) == ("wine", [(29, 41)])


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
