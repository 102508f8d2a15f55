"""Several labels for a text, in each form that files have."""

import json

import pandas as pd
import pytest

import keras_bam
from tests.files import reader

TEXTS = [f"Review number {word} is here" for word in "one two three four five six".split()]
SETS = [("price",), ("price", "taste"), ("wait",), ("taste",), ("taste", "wait"), ("price",)]


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)


def table(cells, header="text\tlabels"):
    return "\n".join([header, *map("\t".join, zip(TEXTS, cells, strict=True))]) + "\n"


def marks(yes="1", no="0", more=""):
    names = ("price", "taste", "wait")
    cells = ["\t".join(yes if name in own else no for name in names) + more for own in SETS]
    return table(cells, "\t".join(["text", *names, *(["verified"] if more else [])]))


def records(key):
    return "\n".join(json.dumps({"text": t, key: s}) for t, s in zip(TEXTS, SETS, strict=True))


def label_studio(*annotators):
    def answer(labels):
        return {"result": [{"from_name": "about", "value": {"choices": labels}}]}

    rows = zip(TEXTS, *annotators, strict=True)
    return json.dumps([{"data": {"text": t}, "annotations": [*map(answer, a)]} for t, *a in rows])


FASTTEXT = "".join(
    "".join(f"__label__{label} " for label in own) + f"{text}\n"
    for text, own in zip(TEXTS, SETS, strict=True)
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.tsv", table(map(mark.join, SETS))) for mark in [*",;|#、，；", ", ", " | "]),
        ("a.tsv", table(str(list(own)) for own in SETS)),
        ("a.tsv", table(str(list(own)).replace(",", "") for own in SETS)),
        ("a.tsv", marks()),
        ("a.tsv", marks().replace("\n", "\t\t\n")),
        ("a.tsv", marks("TRUE", "")),
        ("a.tsv", marks("1.0", "0.0")),
        ("a.jsonl", records("labels")),
        ("a.jsonl", records("label")),
        ("a.json", label_studio(SETS, [own[::-1] for own in SETS])),
        ("a.txt", FASTTEXT),
    ],
    ids=lambda value: value[-12:],
)
def test_these_files_have_the_same_labels(read, name, content):
    rows = read(content, name)
    assert (rows.texts, rows.labels) == (TEXTS, SETS)
    assert "several labels" in str(rows)


def test_lists_in_parquet(tmp_path):
    pd.DataFrame({"text": TEXTS, "labels": SETS}).to_parquet(tmp_path / "a.parquet")
    assert keras_bam.read(tmp_path / "a.parquet").labels == SETS


def test_numbers_that_are_joined(read):
    rows = read(table(["1", "2", "1,20"] * 2), "a.tsv")
    assert rows.labels == [("1",), ("2",), ("1", "20")] * 2


def test_a_blank_is_not_labelled_yet_but_an_empty_list_is_no_label(read):
    rows = read(table(["a,b", "", "[]", "a", "b", "B "]), "a.tsv")
    assert rows.labels == [("a", "b"), None, (), ("a",), ("b",), ("b",)]
    assert rows.clean().unlabelled["text"] == [TEXTS[1]]


@pytest.mark.parametrize("joined", ["joy/fear", "joy and fear", "joy+fear", "joy,surely"])
def test_a_cell_that_may_be_one_name_needs_the_user_s_word(read, joined):
    content = table(["joy", "fear", joined] * 2)
    with pytest.raises(ValueError, match=r"row 4: .* may be several labels.*multi_label=True"):
        read(content, "a.tsv")
    assert read(content, "a.tsv", multi_label=False).labels[2] == joined
    assert len(read(content, "a.tsv", multi_label=True).labels[2]) == 2


def test_one_row_of_two_labels_among_hundreds_may_be_a_slip(read):
    lines = [f"Text {n}\t{['joy', 'fear'][n % 2]}\n" for n in range(300)]
    with pytest.raises(ValueError, match=r"row 302: .* If it is a slip"):
        read("".join(["text\tlabel\n", *lines, "Last\tjoy,fear\n"]), "a.tsv")


def test_annotators_who_disagree_are_not_several_labels(read):
    with pytest.raises(ValueError, match="row 1: the label is a list"):
        read(label_studio([["good"]] * 6, [["bad"]] * 6), "a.json")


def test_label_columns_leave_out_a_flag(read):
    rows = read(marks(more="\t1"), "a.tsv", label_columns=["price", "taste", "wait"])
    assert rows.labels == SETS


def test_a_label_map_joins_and_drops_labels(read):
    rows = read(records("labels"), "a.jsonl", label_map="price=cost,taste=,wait=cost")
    assert rows.labels == [("cost",)] * 3 + [()] + [("cost",)] * 2


def test_several_labels_are_refused_where_one_is_expected(read):
    with pytest.raises(ValueError, match=r"row 2: .* is several labels, where one is expected"):
        read(records("labels"), "a.jsonl", multi_label=False)
