"""The complaints that the ready-made models find, in Python and on the command line."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_bam
from keras_bam.bam.recipe.corpora import Example
from keras_bam.bam.recipe.themes.labelling import label_clauses, split_into_clauses
from keras_bam.report.complaints.catalogue import NO_THEME, known_themes
from keras_bam.report.complaints.clauses import clause_spans
from keras_bam.runtime.ready_made import READY_MADE, THEME_MODEL, WORD_VECTORS, pretrained_models
from tests.files import write
from tests.processes import python

REVIEWS = [
    "Lovely colour, but the delivery took forever. Slow shipping!",
    "",
    "It stopped working after two days and they refused to give me a refund.",
    "Very slow delivery.",
    "Great value, and the staff were never rude.",
    "Awful.",
]


@pytest.fixture
def ready():
    return keras_bam.pretrained()


def rows(complaints):
    return {one.name: one.rows for one in complaints}


def test_a_complaint_holds_its_rows_and_the_words_that_make_it(ready):
    found = ready.complaints(REVIEWS)
    assert rows(found) == {
        "Slow delivery": [0, 3],
        "Broke or stopped working": [2],
        "Refund or return refused": [2],
    }
    assert [one.count for one in found] == [2, 1, 1]
    assert REVIEWS[3][slice(*found[0].spans[1])] == "Very slow delivery"
    assert "Very slow delivery" in found[0].quotes
    assert found.uncovered == 1
    assert list(pd.DataFrame(found)["count"]) == [2, 1, 1]


@pytest.mark.parametrize(
    "text",
    [
        "性价比高",
        "没有排队",
        "没有色差",
        "一点都不卡",
        "The room was not dirty at all",
        "No delays",
    ],
)
def test_merits_and_denied_faults_are_no_complaints(ready, text):
    assert not ready.complaints([text])


def test_praise_is_listed_apart(ready):
    texts = ["物流很快，但是苹果太小了", "发货速度快"]
    assert rows(ready.complaints(texts, praise=True)) == {"送货快": [0, 1]}
    assert list(rows(ready.complaints(texts)).values()) == [[0]]


def test_a_complaint_has_one_name_in_a_file_of_two_languages(ready):
    texts = ["快递太慢了", "The shipping was very slow"]
    assert rows(ready.complaints(texts, language="en")) == {"Slow delivery": [0, 1]}
    assert rows(ready.complaints(texts, language="zh")) == {"送货慢": [0, 1]}


def test_a_subject_that_the_catalogue_lacks_is_discovered(ready):
    frames = ["The {} is terrible", "I hate the {}", "Awful {}", "The worst {} ever"]
    texts = [frame.format("compass") for frame in frames] + ["A lovely tent"] * 5
    assert rows(ready.complaints(texts)) == {"Compass": [0, 1, 2, 3]}


def test_users_add_themes_and_rename_them(ready, tmp_path):
    path = tmp_path / "themes.txt"
    lines = "# Ours\n\nNo ice: ice machine is broken; out of ice\n物流：slow delivery\n"
    path.write_text(lines, "utf-8-sig")
    texts = ["Their ice machine was broken again", "Very slow delivery.", "I love the ice machine"]
    assert rows(ready.complaints(texts, themes=path)) == {"No ice": [0], "物流": [1]}
    path.write_text("No ice\n")
    with pytest.raises(ValueError, match="line 1: expected a name and its phrases"):
        ready.complaints(texts, themes=path)


def test_quotes_are_masked(ready):
    (one,) = ready.complaints(["very slow delivery to li@example.com"])
    assert "example" not in " ".join(one.quotes)


def test_the_order_of_the_reviews_changes_no_count(ready):
    texts = REVIEWS * 3 + ["房间太脏了，隔音也差"]
    shuffled = random.Random(0).sample(texts, len(texts))
    first, second = ([(c.name, c.count) for c in ready.complaints(x)] for x in (texts, shuffled))
    assert first == second


@given(st.text("ab 1.,，!但是好\n😀", max_size=400))
def test_clauses_are_in_order_and_lose_no_letter(text):
    spans = list(clause_spans(text))
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    kept = "".join(text[start:end] for start, end in spans)
    assert [*filter(str.isalnum, kept)] == [*filter(str.isalnum, text)]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_the_command_counts_rows_as_the_file_has_them(run, tmp_path, suffix):
    data = write(tmp_path / "a.csv", [("id", "text"), *enumerate(REVIEWS)])
    output = tmp_path / f"out{suffix}"
    listed = json.loads(run("complaints", data, "--json", "--top", 1, "-o", output).out)
    assert [(one["name"], one["count"], one["rows"]) for one in listed] == [
        ("Slow delivery", 2, [0, 3])
    ]
    reader = {".csv": pd.read_csv, ".xlsx": pd.read_excel, ".parquet": pd.read_parquet}[suffix]
    names = reader(output)["complaints"].fillna("").tolist()
    assert names == ["Slow delivery", "", "", "Slow delivery", "", ""]


def test_the_command_prints_a_table(run, tmp_path):
    data = write(tmp_path / "a.csv", [("text",), *zip(REVIEWS[2:], strict=True)])
    assert "1 of the 3 negative reviews say none of these." in run("complaints", data).out
    assert "Good value" in run("complaints", data, "--praise").out


def test_complaints_need_no_tensorflow():
    code = """
import sys, keras_bam
keras_bam.pretrained().report(["房间太脏了"] * 200)
print(sorted({"tensorflow", "keras", "sklearn"} & set(sys.modules)))
"""
    assert python(code).strip() == "[]"


def test_the_shipped_model_knows_the_catalogue_and_is_small():
    assert set(pretrained_models().themes.classes) == {NO_THEME, *known_themes()}
    assert len(pretrained_models().words.vectors) == len(
        pretrained_models().themes.tokenizer.vocabulary.tokens
    )
    files = [READY_MADE.with_name(name) for name in (THEME_MODEL, WORD_VECTORS)]
    assert np.sum([path.stat().st_size for path in files]) < 20e6


def test_the_recipe_labels_a_clause_by_its_cue_and_its_side(ready):
    reviews = [
        Example("The shipping was slow. We have a dog", "negative", "en-shop"),
        Example("The shipping was not slow at all", "positive", "en-shop"),
    ]
    labelled = label_clauses(split_into_clauses(reviews), ready, seed=0)
    assert {one.text: one.label for one in labelled if one.source == "en-shop"} == {
        "The shipping was slow": "Slow delivery",
        "We have a dog": NO_THEME,
        "The shipping was not slow at all": "Fast delivery",
    }
