"""The right column is taken, no class is invented, and no row is lost."""

import pytest

from tests.files import reader

TEXTS = ["The lamp is bright", "It died in a week", "Easy to set up", "The switch is loose"] * 2
TEXTS = [f"{text} {'!' * number}".strip() for number, text in enumerate(TEXTS)]
LABELS = ["positive", "negative"] * 4


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)


def table(header, row="{text},{label}", labels=LABELS):
    pairs = enumerate(zip(TEXTS, labels, strict=True))
    lines = [row.format(n=n, text=text, label=label) for n, (text, label) in pairs]
    return "\n".join([header, *lines] if header else lines) + "\n"


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("label,score,probability_a,probability_b", "a,0.9,0.9,0.1"),
        ("label,score", "a,0.9"),
        ("LABEL,SCORE,PROBABILITY_A,PROBABILITY_B", "a,0.9,0.9,0.1"),
        ("probability_a,probability_b,label", "0.9,0.1,a"),
        ("aspect,start,end,label,score,probability_a,probability_b", "The,0,3,a,0.9,0.9,0.1"),
    ],
)
def test_a_models_answers_are_taken_only_when_asked_for(read, names, cells):
    rows = read(table(f"text,sentiment,{names}", "{text},{label}," + cells))
    assert (rows.inputs, rows.labels) == ({"text": TEXTS}, LABELS)
    alone = table(f"text,{names}", "{text}," + cells)
    assert read(alone).labels == [None] * 8
    asked = read(alone, label_column="label")
    assert (asked.labels, "aspect" in asked.inputs) == (["a"] * 8, "aspect" in names)


def test_a_label_beside_a_score_of_stars_is_the_users(read):
    assert read(table("text,label,score", "{text},{label},5")).labels == LABELS


@pytest.mark.parametrize("reply", ["reply", "回复", "Owner Response", "Antwort", "reply.text"])
def test_a_reply_is_not_taken_for_the_review(read, reply):
    row = "Thank you guest {n},{text},{label}"
    for review in ("评价", "Opinion", "review"):
        assert read(table(f"{reply},{review},label", row)).texts == TEXTS
    with pytest.raises(ValueError, match=f"'{reply}', 'Q1' could be the text"):
        read(table(f"{reply},Q1,label", row))
    assert read(table(f"{reply},label")).texts == TEXTS


@pytest.mark.parametrize(("name", "values"), [("shop", ["East", "West"]), ("verified", "01")])
def test_a_short_column_is_not_a_label_for_that_alone(read, name, values):
    content = table(f"review,{name}", labels=values * 4)
    assert read(content).labels == [None] * 8
    assert f"To take one of '{name}', give `label_column=`" in str(read(content))
    assert read(content, label_column=name).labels == list(values * 4)


@pytest.mark.parametrize(
    "content",
    [
        table("text,verdict"),
        table("text,"),
        table("0,1"),
        table("Weekly report,\n,"),
        table(",0,1", "{n},{text},{label}"),
        table("", "{label},{n},Tue Mar 1{n} 08:10:05 UTC 2021,NO_QUERY,user{n},{text}"),
        table("", "{n} September 2021,{text},{label}"),
        table("text,label", "{text},['{label}']"),
        table("text,label\n评论,标签"),
        table("ID,Comments,Rating\n,Open-Ended Response,Response", "{n},{text},{label}"),
        table(
            'id,text,label\nID,Why?,How was it?\n"{""ImportId"":""a""}",b,c', "{n},{text},{label}"
        ),
        table("text,label") + "Total,8\n",
        table("text,label") + "Total,\n",
        table("text,label") + "合计：,8\n平均分,0.5\n",
        table("id,text,label", "{n},{text},{label}") + "Grand Total,,8\n",
        table("text,positive,negative", labels=["1,0", "0,1"] * 4),
        table("text,verified,positive,negative", labels=["1,TRUE,", "1,,TRUE"] * 4),
    ],
)
def test_these_tables_have_the_same_rows(read, content):
    rows = read(content)
    assert (rows.texts, rows.labels) == (TEXTS, LABELS)


@pytest.mark.parametrize(
    ("content", "row"),
    [
        (table("text,label") + "Checked by Ann,8\n", 10),
        (table("text,label", labels="01" * 4) + "All,800\n", 10),
        (table("text,label\nWhat did you think?,Points", labels="15" * 4), 2),
        (table("text,label\nWhat did you think?,How was your stay?"), 2),
    ],
)
def test_an_unknown_heading_or_footer_is_named(read, content, row):
    with pytest.raises(ValueError, match=f"row {row}: the label .* is unlike all the others"):
        read(content)


@pytest.mark.parametrize(
    ("name", "labels", "classes"),
    [
        ("label", ["1.1", "1.10"], None),
        ("label", ["FOOD#QUALITY", "FOOD#PRICES"], None),
        ("label", ["positive", "very positive"], None),
        ("label", ["1,0", "0,0"], ["1", "0"]),
        ("rating", ["4,5", "4"], ["4.5", "4"]),
    ],
)
def test_these_are_single_classes(read, name, labels, classes):
    rows = read(table(f"text;{name}", "{text};{label}", labels * 4))
    assert rows.labels == (classes or labels) * 4


def test_a_label_map_makes_one_class_of_joined_labels(read):
    content = table("text,label", labels=["good", "good/bad", "bad", "bad"] * 2)
    assert read(content, label_map="good=a,bad=b,good/bad=c").labels == list("acbb") * 2


@pytest.mark.parametrize("row", ["Average,neutral", "Average,", "Total disaster,awful"])
def test_a_last_review_that_sounds_like_a_total_is_kept(read, row):
    assert read(table("text,label") + row).texts == [*TEXTS, row.partition(",")[0]]


def test_a_total_under_one_hot_labels_is_named(read):
    rows = table("", labels=["1,0", "0,1"] * 4) * 2
    with pytest.raises(ValueError, match="row 18: expected 0 or 1 under each of 'joy', 'fear'"):
        read(f"text,joy,fear\n{rows}Total,8,8\n")


def test_a_first_row_with_a_missing_label_is_not_a_header(read):
    rows = read(table("", labels=["NA", *["0", "1.0E+00"] * 3, "0"]))
    assert (rows.texts, rows.labels) == (TEXTS, [None, *"0101010"])


def test_a_text_that_is_a_usual_name_is_not_a_header(read):
    texts = [*TEXTS[:2], "Comment", TEXTS[2]]
    assert read("\n".join(texts)).texts == texts
    assert read("Week 3\n\nComment\nFine\n").texts == ["Fine"]


@pytest.mark.parametrize("lines", [["5 stars, bright", "1 star, dead"], ["5 星 很亮", "1 分 坏了"]])
def test_a_count_of_stars_stays_in_its_text(read, lines):
    rows = read("\n".join(lines * 3) + "\n", "a.txt")
    assert (rows.texts, rows.labels) == (lines * 3, [None] * 6)


@pytest.mark.parametrize("mark", [" .@", " . ||| ", " .###"])
def test_a_label_after_its_sentence(read, mark):
    rows = read(table("", "Well, {text}" + mark + "{label}"), "a.txt")
    assert (rows.texts, rows.labels) == ([f"Well, {text} ." for text in TEXTS], LABELS)
    assert read("Thanks @ann\nHello @bob\n", "a.txt").texts == ["Thanks @ann", "Hello @bob"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('text,label\n"Great,good\nPoor,bad\nIt is 5",bad\nNice,good\n', "row 2: a quote starts"),
        ('id,text\n7,"Great\n8,Poor\n9,It is 5"\n10,Nice\n', "row 2: a quote starts"),
        ("label,text,note\n1,nice,a\n0,nice, but dirty,\n1,ok,b\n", "row 3: found 4 cells"),
        ("text,label,note\nnice,1,a\nnice,but dirty,0,\nok,1,b\n", "row 3: found 4 cells"),
    ],
)
def test_a_stray_quote_or_comma_is_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_numbered_list_in_a_text_is_not_rows(read):
    text = "Good:\n1,cheap\n2,quiet"
    assert read(f'rating,text\n2,"{text}"\n1,Bad\n').texts == [text, "Bad"]
