import io
import json
import random
import re
import signal
import string
import sys
import time
from unittest.mock import ANY

import pytest

import keras_bam
from tests.files import write
from tests.reviews import reviews

TEXTS, LABELS = reviews(200, seed=1)
PRAISE = "房间和浴室，还有地毯，非常满意。"


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "data.csv", [("text", "label"), *zip(TEXTS, LABELS, strict=True)])


def test_train_prints_held_out_figures_and_saves(run, tmp_path):
    rows = [
        ("意见", "mood"),
        *zip(TEXTS, LABELS, strict=True),
        ("no label", ""),
        ("好", "Positive "),
        (" ",),
        (TEXTS[0].upper(), LABELS[0]),
    ]
    data = write(tmp_path / "data.tsv", rows, delimiter="\t")
    words = write(tmp_path / "words.txt", [["大床房"], []])
    path = tmp_path / "new" / "model.keras"

    out, err = run(
        *("train", data, "-o", path, "--epochs", 2, "--words", words),
        *("--text-column", "意见", "--label-column", "mood"),
    )

    model = keras_bam.load(path)
    assert out == f"Held-out {model.held_out}\n"
    assert model.classes == ["negative", "positive"]
    assert "the text from '意见', the label from 'mood'" in err
    assert "Set aside: 1 with a blank label, 4 duplicates" in err
    assert "epoch 2" in err
    assert "大床房" in model.vocabulary.tokens


def test_evaluate_gives_python_s_figures(run, model, saved, data):
    expected = model.evaluate(TEXTS, LABELS, skip_learnt=True)
    figures = json.loads(run("evaluate", saved, data, "--json").out)
    assert run("evaluate", saved, data).out == f"{expected}\n"
    assert (figures["accuracy"], figures["macro_f1"]) == (expected.accuracy, expected.macro_f1)
    figures = json.loads(run("evaluate", saved, data, "--json", "--all-rows").out)
    assert list(map(sum, figures["confusion"])) == [80, 120]
    assert figures["by_class"]["negative"]["rows"] == 80


def test_predict_gives_a_pipe_one_line_for_each_row(run, model, saved, tmp_path):
    texts = [PRAISE, "", "The plot, actor and music\nwere very bad.", "NA"]
    data = write(tmp_path / "new.csv", [["Text"], *([text] for text in texts)])
    lines = [json.loads(line) for line in run("predict", saved, data).out.splitlines()]
    assert [line["label"] for line in lines] == ["positive", None, "negative", ANY]
    for line, result in zip(lines, model.classify(texts), strict=True):
        assert line["probabilities"] == pytest.approx(result.probabilities, abs=1e-6)


def test_predict_gives_a_terminal_a_table_without_escapes(run, saved, tmp_path, monkeypatch):
    data = write(tmp_path / "new.csv", [["text"], [PRAISE + "\x1b[2J"], ["Хорошо"]])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    header, row, unread = run("predict", saved, data).out.splitlines()
    assert unread.split() == ["Хорошо"]
    assert header.split() == ["label", "score", "text"]
    assert row.startswith("positive")
    assert row.endswith(PRAISE + " [2J")


def test_predict_reads_standard_input(run, saved, monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(f"{PRAISE}\r\n\r\n{PRAISE}".encode("gb18030")), "utf-8")
    monkeypatch.setattr(sys, "stdin", stream)
    lines = run("predict", saved, "-").out.splitlines()
    assert [json.loads(line)["label"] for line in lines] == ["positive", None, "positive"]


def test_evaluate_on_the_training_file_gives_the_held_out_figures(run, model, saved, tmp_path):
    rows = dict(zip(*reviews(600), strict=True))
    data = write(tmp_path / "train.csv", [("text", "label"), *rows.items()])
    figures = json.loads(run("evaluate", saved, data, "--json").out)
    assert (figures["rows"], figures["skipped"]) == (
        model.held_out.rows,
        len(rows) - figures["rows"],
    )
    assert f"trained on {figures['skipped']} of these rows" in run("evaluate", saved, data).out


def test_evaluate_on_the_training_file_cannot_see_noise_that_was_learnt(run, tmp_path):
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(1500)]
    rows = [(" ".join(rng.sample(words, 8)), rng.choice("ab")) for _ in range(600)]
    data = write(tmp_path / "noise.csv", [("text", "label"), *rows])
    run("train", data, "-o", tmp_path / "m.keras", "--epochs", 1, "--no-pretrained")

    def accuracy(*flags):
        return json.loads(run("evaluate", tmp_path / "m.keras", data, "--json", *flags).out)[
            "accuracy"
        ]

    assert accuracy() < 0.7 < 0.8 < accuracy("--all-rows")


def test_train_scores_a_test_file_without_the_rows_that_it_shares(run, data, tmp_path):
    rows = [("text", "label"), (TEXTS[0] + "!", LABELS[0]), (PRAISE, "POSITIVE")]
    test = write(tmp_path / "test.csv", rows)
    out, err = run(
        "train", data, "-o", tmp_path / "m.keras", "--epochs", 1, "--no-pretrained", "--test", test
    )
    assert "1 also in training" in err
    assert re.search(r"Test accuracy .* on 1 rows", out)


def test_train_refuses_a_test_file_that_has_no_new_row(run, data, tmp_path):
    err = run("train", data, "-o", tmp_path / "m.keras", "--test", data, status=1).err
    assert "every row is also in training" in err
    assert not (tmp_path / "m.keras").exists()


class Finalised:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)


def turned_into_another_error():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise SystemError("initialization failed") from None


@pytest.mark.parametrize("interrupt", [Finalised, turned_into_another_error])
def test_ctrl_c_ends_a_command_quietly_wherever_it_arrives(run, data, monkeypatch, interrupt):
    def read(*_, **__):
        interrupt()
        time.sleep(10)

    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)
    monkeypatch.setattr(keras_bam, "read", read, raising=False)
    assert run("train", data, "-o", data.with_suffix(".keras"), status=130).err == ""


def test_evaluate_names_a_row_whose_label_the_model_lacks(run, saved, tmp_path):
    data = write(tmp_path / "new.csv", [("text", "label"), ("好", "positive"), ("差", "so-so")])
    assert "new.csv, row 3: the label 'so-so'" in run("evaluate", saved, data, status=1).err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "data.csv: No such file"),
        (b"text,label\n", "no row with both a text and a label"),
        (b"text,label\ngood,1\nwell, no,0\n", "row 3: found 3 cells"),
        (b"text,label\ngood,1\nfine,1\n", "data.csv: There is only one class"),
    ],
)
def test_a_bad_file_gets_a_message_and_no_model(run, tmp_path, content, message):
    if content:
        (tmp_path / "data.csv").write_bytes(content)
    out, err = run("train", tmp_path / "data.csv", "-o", tmp_path / "m.keras", "-q", status=1)
    assert out == ""
    assert message in err.splitlines()[-1]
    assert not (tmp_path / "m.keras").exists()


def test_a_bad_output_is_refused_before_any_work(run, saved, data):
    before = data.read_bytes()
    assert "is the input" in run("predict", saved, data, "-o", data, status=1).err
    assert "is the input" in run("predict", saved, data.parent, "-o", data, status=1).err
    assert "must end in .keras" in run("train", data, "-o", "model.h5", status=1).err
    assert "cannot be written" in run("train", data, "-o", data / "m.keras", status=1).err
    assert data.read_bytes() == before
