"""`predict` gives the user's rows back."""

import codecs
import datetime
import json
import os
import signal

import openpyxl
import pandas as pd
import pytest

import keras_bam
from keras_bam.data import table
from keras_bam.training.classifier import TextClassifier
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
    written = keras_bam.read(tmp_path / "out.csv").columns["'=x"]
    assert written == ["'=1+1", "'+A1", "'@SUM(1)", "'-2+3", "{=1}", "-1.5"]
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
    assert columns["user"][1] in ({"tags": [1]}, '{"tags": [1]}')


def test_parquet_keeps_its_own_types(run, saved, tmp_path):
    frame = pd.DataFrame({"text": [PRAISE], "kind": pd.Categorical(["a"]), "tags": [[1, 2]]})
    frame.to_parquet(tmp_path / "in.parquet")
    run("predict", saved, tmp_path / "in.parquet", "-o", tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet").iloc[:, :3], frame)


def test_a_cell_that_excel_would_cut_is_refused(run, saved, tmp_path):
    data = write(tmp_path / "in.csv", [["text"], [PRAISE], [PRAISE * 3_000]])
    assert "in.csv, row 3" in run("predict", saved, data, "-o", tmp_path / "o.xlsx", status=1).err
    assert list(tmp_path.iterdir()) == [data]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_killed_run_leaves_the_old_file_and_no_other(run, saved, tmp_path, monkeypatch, suffix):
    data, output = write(tmp_path / "in.csv", [["text"], [PRAISE]]), tmp_path / f"out{suffix}"
    output.write_bytes(b"old")
    monkeypatch.setattr(TextClassifier, "answer", lambda *_: os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(SystemExit):
        run("predict", saved, data, "-o", output)
    assert (sorted(tmp_path.iterdir()), output.read_bytes()) == ([data, output], b"old")
