"""`predict` gives the user's rows back."""

import codecs
import datetime
import json
import os
import signal
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import keras_bam
from keras_bam.core.results import Answers
from keras_bam.core.task import Task
from keras_bam.data import answers, table, writing
from keras_bam.runtime.saved import SavedBam
from tests.files import write, write_workbook
from tests.reviews import reviews

PRAISE = "房间和浴室，还有地毯，非常满意。"
OURS = ["predicted_label", "score", "probability_negative", "probability_positive"]
SUFFIXES = [".csv", ".tsv", ".xlsx", ".parquet", ".jsonl"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_row_comes_back_in_order(run, model, saved, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(table, "BATCH_ROWS", 7)
    texts = [*reviews(30, seed=2)[0], "", 'a "b",\nc\x1b', "NA"]
    rows = [(f"{number:03}", text, "-1") for number, text in enumerate(texts)]
    data = write(tmp_path / "in.csv", [("id", "text", "Label"), *rows], "gb18030")
    run("predict", saved, data, "-o", tmp_path / f"out{suffix}")

    back = keras_bam.read(tmp_path / f"out{suffix}")
    assert list(back.columns) == ["id", "text", "Label", *OURS]
    assert list(zip(back.columns["id"], back.texts, back.labels, strict=True)) == rows
    results = model.classify(texts)
    assert [label or None for label in back.columns["predicted_label"]] == [
        r.label for r in results
    ]
    assert list(map(float, back.columns["score"])) == pytest.approx(
        [r.score for r in results], 1e-5
    )


def test_no_text_becomes_a_formula(run, saved, tmp_path):
    cells = ["=1+1", "+A1", "@SUM(1)", "-2+3", "{=1}", "-1.5"]
    data = write(tmp_path / "in.csv", [("text", "=x"), *((PRAISE, cell) for cell in cells)])
    for name in ("out.csv", "out.xlsx"):
        run("predict", saved, data, "-o", tmp_path / name)

    assert (tmp_path / "out.csv").read_bytes().startswith(codecs.BOM_UTF8)
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)["'=x"].tolist()
    assert written == ["'=1+1", "'+A1", "'@SUM(1)", "'-2+3", "{=1}", "-1.5"]
    assert keras_bam.read(tmp_path / "out.csv").columns["=x"] == cells
    column = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B"]
    assert [(cell.value, cell.data_type) for cell in column] == [(c, "s") for c in ["=x", *cells]]


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_numbers_and_dates_keep_their_types(run, saved, tmp_path, suffix):
    row = [PRAISE, 5, 1.5, True, datetime.datetime(2024, 3, 1, 8)]
    data = write_workbook(tmp_path / "in.xlsx", data=[["text", *"abcd"], row, [PRAISE]])
    run("predict", saved, data, "-o", tmp_path / f"out{suffix}")
    columns = list(keras_bam.read(tmp_path / f"out{suffix}", label_column="a").columns.values())
    assert [(type(column[0]), column[0]) for column in columns[:5]] == [(type(v), v) for v in row]
    assert [column[1] for column in columns[1:5]] == [None] * 4


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_crawlers_leave_in_json_survives(run, saved, tmp_path, suffix):
    records = [{"text": "好\ud83d", "id": 2**62 + 1}, {"text": None, "user": {"tags": [1]}}]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)), "utf-8")
    run("predict", saved, tmp_path / "in.jsonl", "-o", tmp_path / f"out{suffix}")
    columns = keras_bam.read(tmp_path / f"out{suffix}").columns
    assert int(columns["id"][0]) == 2**62 + 1
    assert columns["user.tags"][1] in ([1], "[1]")


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=30, deadline=None)
@given(texts=st.lists(st.text("a好 ,;\t\"'\n\r=@-1_[", min_size=1), min_size=1, max_size=5))
def test_any_text_reads_back_as_it_was(tmp_path_factory, suffix, texts):
    path, classes = tmp_path_factory.mktemp("back") / f"out{suffix}", ["bad", "good"]
    source = table.Table.from_rows("in", ["text"], [[text] for text in texts])
    found = Answers(classes, np.full((len(texts), 2), 0.5, np.float32), np.zeros(len(texts), int))
    batches = (answers.beside(batch, found) for batch in source.batches())
    writing.write_beside(path, source, answers.fields(Task(tuple(classes))), batches)
    back = keras_bam.read(path)
    assert (back.texts, back.labels) == (texts, [None] * len(texts))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_model_is_not_scored_against_its_own_answers(run, saved, tmp_path, suffix):
    output, again = tmp_path / f"out{suffix}", tmp_path / f"again{suffix}"
    data = write(tmp_path / "in.csv", [["text"], *([text] for text in reviews(8, seed=3)[0])])
    run("predict", saved, data, "-o", output)
    run("predict", saved, output, "-o", again)
    for path in (output, again):
        assert "--label-column" in run("evaluate", saved, path, status=1).err
    assert set(keras_bam.read(output, label_column="label").labels) == {"negative", "positive"}


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_inner_objects_stay_inner_objects(run, saved, tmp_path, suffix):
    review = {"text": PRAISE, "user": {"name": "a"}}
    (tmp_path / "in.jsonl").write_text(json.dumps({"review": review}), "utf-8")
    run("predict", saved, tmp_path / "in.jsonl", "-o", tmp_path / f"out{suffix}")
    run("predict", saved, tmp_path / f"out{suffix}", "-o", tmp_path / "again.jsonl")
    assert json.loads((tmp_path / "again.jsonl").read_text("utf-8"))["review"] == review


@pytest.mark.parametrize("classes", [["差", "good"], [0, 1], [False, True]])
def test_a_pipe_gets_the_same_lines_for_few_rows_and_for_many(classes):
    probabilities = np.tile(np.float32([[0.3, 0.7], [1, 1e-9]]), (2_000, 1))
    many = Answers(classes, probabilities, np.tile([1, -1], 2_000))
    few, bulk = (bytes(answers.json_lines(a)).splitlines() for a in (many.take([0, 1]), many))
    assert list(map(json.loads, few)) == list(map(json.loads, bulk[:2]))


def test_a_small_csv_is_read_without_the_libraries_of_other_formats(tmp_path):
    data = write(tmp_path / "in.csv", [["text"], ["fine"]])
    code = (
        "import sys, keras_bam, keras_bam.data.answers; keras_bam.read(sys.argv[1]); "
        "print({'pyarrow', 'xlsxwriter', 'python_calamine', 'chardet'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, data]).strip() == b"set()"


def test_parquet_keeps_its_own_types(run, saved, tmp_path):
    frame = pd.DataFrame({"text": [PRAISE], "kind": pd.Categorical(["a"]), "tags": [[1, 2]]})
    frame.to_parquet(tmp_path / "in.parquet")
    run("predict", saved, tmp_path / "in.parquet", "-o", tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet").iloc[:, :3], frame)


def test_a_null_among_mixed_types_stays_null_in_parquet(run, saved, tmp_path):
    data = tmp_path / "in.jsonl"
    data.write_text(
        "\n".join(json.dumps({"text": "good", "x": x}) for x in (1, None, "a")), "utf-8"
    )
    run("predict", saved, data, "-o", tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["x"].isna().tolist() == [False, True, False]


def test_a_cell_that_excel_would_cut_is_refused(run, saved, tmp_path):
    data = write(tmp_path / "in.csv", [["text"], [PRAISE], [PRAISE * 3_000]])
    assert "in.csv, row 3" in run("predict", saved, data, "-o", tmp_path / "o.xlsx", status=1).err
    assert list(tmp_path.iterdir()) == [data]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_killed_run_leaves_the_old_file_and_no_other(run, saved, tmp_path, monkeypatch, suffix):
    data, output = write(tmp_path / "in.csv", [["text"], [PRAISE]]), tmp_path / f"out{suffix}"
    output.write_bytes(b"old")
    monkeypatch.setattr(SavedBam, "answer", lambda *_: os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(SystemExit):
        run("predict", saved, data, "-o", output)
    assert (sorted(tmp_path.iterdir()), output.read_bytes()) == ([data, output], b"old")
