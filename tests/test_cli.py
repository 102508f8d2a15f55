import csv
import json
import sys

import pytest

import keras_bam
from keras_bam.cli.main import main
from keras_bam.data.tables import read_table
from tests.reviews import reviews

TEXTS, LABELS = reviews(200, seed=1)
PRAISE = "房间和浴室，还有地毯，非常满意。"


def write(path, rows, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "data.csv", [("text", "label"), *zip(TEXTS, LABELS, strict=True)])


def test_train_prints_held_out_figures_and_saves(run, tmp_path):
    rows = [
        ("评论", "mood"),
        *zip(TEXTS, LABELS, strict=True),
        ("no label", ""),
        ("好", "Positive "),
        (" ",),
    ]
    data = write(tmp_path / "data.tsv", rows, delimiter="\t")
    words = write(tmp_path / "words.txt", [["大床房"], []])
    path = tmp_path / "new" / "model.keras"

    out, err = run(
        *("train", data, "-o", path, "--epochs", 2, "--words", words),
        *("--text-column", "评论", "--label-column", "mood"),
    )

    model = keras_bam.load(path)
    assert out == f"Held-out {model.held_out}\n"
    assert model.classes == ["negative", "positive"]
    assert "no label: 1" in err
    assert "epoch 2" in err
    assert "大床房" in model.vocabulary.tokens


def test_evaluate_gives_python_s_figures(run, model, saved, data):
    expected = model.evaluate(TEXTS, LABELS)
    figures = json.loads(run("evaluate", saved, data, "--json").out)
    assert run("evaluate", saved, data).out == f"{expected}\n"
    assert (figures["accuracy"], figures["macro_f1"]) == (expected.accuracy, expected.macro_f1)
    assert list(map(sum, figures["confusion"])) == [80, 120]
    assert figures["by_class"]["negative"]["rows"] == 80


def test_predict_gives_a_pipe_one_line_for_each_row(run, model, saved, tmp_path):
    texts = [PRAISE, "", "The plot, actor and music\nwere very bad.", "NA"]
    data = write(tmp_path / "new.csv", [["Text"], *([text] for text in texts)])
    lines = [json.loads(line) for line in run("predict", saved, data).out.splitlines()]
    assert [line["label"] for line in lines] == ["positive", None, "negative", None]
    assert [line["probabilities"] for line in lines] == [
        r.probabilities for r in model.classify(texts)
    ]


def test_predict_gives_a_terminal_a_table_without_escapes(run, saved, tmp_path, monkeypatch):
    data = write(tmp_path / "new.csv", [["text"], [PRAISE + "\x1b[2J"]])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    header, row = run("predict", saved, data).out.splitlines()
    assert header.split() == ["label", "score", "text"]
    assert row.startswith("positive")
    assert row.endswith(PRAISE + " [2J")


def test_predict_keeps_the_user_s_columns_and_writes_no_formula(run, saved, tmp_path):
    rows = [("id", "text", "label"), ("007", "=1+" + PRAISE, "-1"), ("008", "", "x")]
    data = write(tmp_path / "new.csv", rows)
    for name in ("out.csv", "out.jsonl"):
        run("predict", saved, data, "-o", tmp_path / name)

    table = read_table(tmp_path / "out.csv")
    record = json.loads((tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()[0])
    ours = ["predicted_label", "score", "probability_negative", "probability_positive"]
    assert table.header == list(record) == [*rows[0], *ours]
    assert [row[:4] for row in table.rows] == [
        ["007", "'=1+" + PRAISE, "-1", "positive"],
        ["008", "", "x", ""],
    ]
    assert record["text"] == "=1+" + PRAISE


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('text\tlabel\n"so good\t1\nsaid "no"\t0\n', ['"so good', 'said "no"']),
        ('text\tlabel\n"said ""no"""\t0\n', ['said "no"']),
        ('text\tlabel\n"two\nlines"\t0\n', ["two\nlines"]),
    ],
)
def test_a_tsv_may_or_may_not_quote_its_cells(tmp_path, content, texts):
    (tmp_path / "data.tsv").write_text(content, encoding="utf-8")
    assert read_table(tmp_path / "data.tsv").column("text", "") == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"text,label\n", "no row with a label"),
        (b"review,label\ngood,1\n", "--text-column"),
        (b"text,label\ngood,1\nwell, no,0\n", "row 3: found 3 cells"),
        (b'text,label\n"good,1\nbad,0\n', "quote that is not closed"),
        ("text,label\n很好,1\n".encode("gbk"), "not UTF-8"),
        (b"text,label\ngood,1\nfine,1\n", "only one class"),
    ],
)
def test_a_bad_file_gets_a_message_and_no_model(run, tmp_path, content, message):
    (tmp_path / "data.csv").write_bytes(content)
    out, err = run("train", tmp_path / "data.csv", "-o", tmp_path / "m.keras", "-q", status=1)
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert not (tmp_path / "m.keras").exists()


def test_a_bad_output_is_refused_before_any_work(run, saved, data):
    before = data.read_bytes()
    assert "is the input" in run("predict", saved, data, "-o", data, status=1).err
    assert "must end in .keras" in run("train", data, "-o", "model.h5", status=1).err
    assert "cannot be written" in run("train", data, "-o", data / "m.keras", status=1).err
    assert data.read_bytes() == before
