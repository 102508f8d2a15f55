"""Tables as people save them give the clean file's rows, or a message that names the cause."""

import bz2
import csv
import gzip
import json
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_bam
from tests.files import reader, write, write_workbook

ROWS = [
    ("房間很乾淨，服務也很好，下次還會再來", "positive"),
    ('Slow, "rude"; and\ncold', "negative"),
    ("早餐太差了，而且晚上很吵", "negative"),
    ("NA", "positive"),
    ("null", "negative"),
    ("007", "positive"),
]
HEADER = ("text", "label")


def pairs(path, **options):
    rows = keras_bam.read(path, **options).labelled()
    return list(zip(rows.texts, rows.labels, strict=True))


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gb18030", "big5"]
)
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "top",
    [[HEADER], [], [["Reviews"], [], ["", ""], ["評論", "情感"]], [["Week 3", ""], ["a", "b"]]],
)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, encoding, delimiter, top):
    path = write(tmp_path / "data.csv", [*top, *ROWS, []], encoding, delimiter=delimiter)
    assert pairs(path) == ROWS


@pytest.mark.parametrize("ending", ["\n", "\r", "\r\r\n"])
def test_any_line_end_will_do(tmp_path, ending):
    dialect = {"lineterminator": ending, "quoting": csv.QUOTE_ALL}
    assert pairs(write(tmp_path / "data.csv", [HEADER, *ROWS], **dialect)) == ROWS


@given(
    texts=st.lists(st.text(st.sampled_from('ab 好,;\t"\n\x85\u2028=')), min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t"),
)
def test_any_text_comes_back(tmp_path_factory, texts, delimiter):
    rows = [HEADER, *((text, "good") for text in texts)]
    path = write(tmp_path_factory.mktemp("any") / "data.csv", rows, delimiter=delimiter)
    assert keras_bam.read(path).texts == texts


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.xlsx", lambda frame, path: frame.to_excel(path, startrow=2, startcol=1)),
        ("a.parquet", lambda frame, path: frame.to_parquet(path)),
        ("a.jsonl", lambda frame, path: frame.to_json(path, orient="records", lines=True)),
        ("a.json", lambda frame, path: frame.to_json(path, orient="records", lines=True)),
        *[
            ("a.json", lambda frame, path, orient=orient: frame.to_json(path, orient=orient))
            for orient in ("records", "columns", "index", "split", "values", "table")
        ],
        (
            "a.json",
            lambda frame, path: path.write_text(json.dumps(frame.to_dict("list"), indent=1)),
        ),
        ("a.csv.gz", lambda frame, path: frame.to_csv(path)),
        ("a.csv.zip", lambda frame, path: frame.to_csv(path)),
        ("a.csv.tar.xz", lambda frame, path: frame.to_csv(path)),
        ("no-suffix", lambda frame, path: frame.to_parquet(path)),
    ],
)
def test_every_format_gives_the_same_rows(tmp_path, name, save):
    save(pd.DataFrame(ROWS, columns=["Review Text", "Sentiment"]), tmp_path / name)
    assert pairs(tmp_path / name) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "texts", "labels"),
    [
        (
            "a.txt",
            "good, cheap\n\nbad, slow\x85cold",
            ["good, cheap", "", "bad, slow\x85cold"],
            None,
        ),
        ("a.txt", "[心碎] 难过\n1 star\n", ["[心碎] 难过", "1 star"], None),
        ("a.txt", "1 good\n2 bad\n3 fine\n", ["1 good", "2 bad", "3 fine"], None),
        ("a.txt", "1 a\n-1  b\n1 c\n-1 d\n", list("abcd"), ["1", "-1", "1", "-1"]),
        ("a.txt", "__label__1 , a b\nc __label__0\n", ["a b", "c"], ["1", "0"]),
        ("a.txt", '"so good\t1\nsaid "no"\t0\n', ['"so good', 'said "no"'], ["1", "0"]),
        ("a.csv", "text\ngood, cheap\n\nbad, slow\n", ["good, cheap", "", "bad, slow"], None),
        ("a.csv", "good one\nbad, very\nfine\n", ["good one", "bad, very", "fine"], None),
        ("a.csv", 'label, text\n1, "a, b"\n0, c\n', ["a, b", "c"], ["1", "0"]),
        ("a.csv", "text,label,note\na,1\nb,0,x,,\n", ["a", "b"], ["1", "0"]),
        ("a.csv", "nice,1\ncomment,0\nbad,0\n", ["nice", "comment", "bad"], ["1", "0", "0"]),
        ("a.csv", "text,label\na,1\ntext,label\nb,0\n", ["a", "b"], ["1", "0"]),
        ("a.json", '["a", "b"]', ["a", "b"], None),
        ("a.json", '[[["a", 2], ["b", 5]]]', ["a", "b"], ["sad", "happy"]),
        ("a.jsonl", '{"text": "a"}\n\n{"text": 7, "label": 1}', ["a", "7"], [None, "1"]),
    ],
)
def test_plain_forms(read, name, content, texts, labels):
    rows = read(content, name)
    assert (rows.texts, rows.labels) == (texts, labels or [None] * len(texts))


def test_western_text_and_an_encoding_that_shows_late(read):
    assert read("text\nIt’s a “café”\n".encode("cp1252")).texts == ["It’s a “café”"]
    late = "text\n" + "plain ascii\n" * 50_000 + ROWS[2][0]
    assert read(late.encode("gb18030")).texts[-1] == ROWS[2][0]
    assert read("text\nхорошо".encode("koi8-r"), encoding="koi8-r").texts == ["хорошо"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ROWS[0][0], "utf-8"),
        (ROWS[0][0], "gb18030"),
        (ROWS[0][0], "big5"),
        ("It’s a café", "utf-8"),
    ],
)
def test_a_damaged_byte_is_never_read_as_another_character(read, text, encoding):
    lines = [b"text", *[text.encode(encoding)] * 5]
    lines[3] = lines[3][:-1]
    with pytest.raises(ValueError, match=r"data\.csv: its encoding is not clear.*`encoding=`"):
        read(b"\n".join(lines))
    with pytest.raises(ValueError, match=r"data\.csv, line 4: it has bytes that are not"):
        read(b"\n".join(lines), encoding=encoding)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("방이 아주 깨끗했어요 직원들이 친절했어요", "euc-kr"),
        ("Номер был очень чистый и тихий", "cp1251"),
    ],
)
def test_other_languages_are_not_read_as_chinese(read, text, encoding):
    assert read(f"text\n{text}".encode(encoding)).texts == [text]


def test_an_encoding_that_is_not_tried_is_asked_for(read):
    content = "text\n部屋はとてもきれいで、スタッフも親切でした。".encode("shift_jis")
    with pytest.raises(ValueError, match=r"its encoding is not clear.*`encoding=`"):
        read(content)
    assert read(content, encoding="shift_jis").texts[0].startswith("部屋")


def test_an_older_chardet_is_believed_only_where_it_is_sure(read, monkeypatch):
    guess = {"encoding": "GB2312", "confidence": 0.99}
    monkeypatch.setattr("chardet.__version__", "5.2.0")
    monkeypatch.setattr("chardet.detect", lambda _: guess)
    content = "text\n房间很干净"
    assert read(content.encode("gbk")).texts == read(content.encode()).texts == ["房间很干净"]
    for encoding, confidence in ("windows-1251", 0.3), ("ISO-8859-1", 0.73):
        guess.update(encoding=encoding, confidence=confidence)
        with pytest.raises(ValueError, match="its encoding is not clear"):
            read(content.encode("gbk"))


def test_a_doubtful_encoding_is_said_to_be_so(read):
    assert "gb18030, which is not certain" in str(read("text\n很好".encode("gbk")))


@pytest.mark.parametrize("level", [1, 9])
def test_bzip2_opens_at_any_level(read, level):
    assert read(bz2.compress(b"text\nfine", level), "a.csv.bz2").texts == ["fine"]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["Positive", "positive ", "positive", "NEG."], ["positive"] * 3 + ["NEG."]),
        (["1", "1.0", "+1", "0e+00", "NA", " "], ["1", "1", "1", "0", None, None]),
        (["none", "joy"], ["none", "joy"]),
    ],
)
def test_spellings_of_a_class_are_one(read, labels, classes):
    assert read("text,label\n" + "".join(f"a,{label}\n" for label in labels)).labels == classes


def test_stars_become_classes(read):
    content = "review,rating\na,1\nb,2.0\nc,3 stars\nd,4.5\ne,★★★★★\n"
    assert read(content, label_map="stars").labels == [
        *["negative"] * 2,
        "neutral",
        *["positive"] * 2,
    ]
    assert read(content, label_map="1-2=差，3=，4-5=好").labels == ["差", "差", None, "好", "好"]
    with pytest.raises(ValueError, match="row 4: the label '3 stars' is not in the label map"):
        read(content, label_map={1: 0, 2: 0})


@pytest.mark.parametrize(
    ("header", "options", "taken"),
    [
        ("id,when,what,how", {}, "the text from 'what'\n"),
        ("id,when,what,gold_label", {}, "the text from 'what', the label from 'gold_label'"),
        ("comments,日期,评论内容,情感", {}, "the text from '评论内容', the label from '情感'"),
        ("id,review,text,label", {}, "the text from 'text', the label from 'label'"),
        (
            "a,b,c,d",
            {"text_column": "B", "label_column": 1},
            "the text from 'b', the label from 'a'",
        ),
    ],
)
def test_columns_are_found_and_named(read, header, options, taken):
    body = "".join(f"{n},2024-01-0{n} 10:00,word {'x' * n},{'ab'[n % 2]}\n" for n in range(1, 9))
    assert f"Taking {taken}" in str(read(f"{header}\n{body}", **options))


def test_the_sheet_with_the_reviews_is_taken(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", notes=[["Made on Monday"]], data=[HEADER, *ROWS])
    assert pairs(path) == ROWS
    write_workbook(path, may=[HEADER, *ROWS], june=[HEADER, ROWS[0]])
    assert pairs(path, sheet="June") == ROWS[:1]
    with pytest.raises(ValueError, match=r"\['may', 'june'\]. Name one with `sheet=`"):
        keras_bam.read(path)


def test_cleaning_says_what_it_set_aside(read):
    rows = read("text,label\n ,1\na,\n好,1\n好!,1\n好,0\nso-so,1\nSo-so,0\n差,0\n").clean()
    assert (rows.texts, rows.labels, rows.numbers) == (["好", "差"], ["1", "0"], [4, 9])
    assert str(rows).endswith(
        "Set aside: 1 with a blank text, 1 with a blank label, 3 with conflicting labels, "
        "1 duplicates"
    )


ENTITY = '<?xml version="1.0"?><!DOCTYPE s [<!ENTITY a "aa">]><sentences>&a;</sentences>'
BAD_FILES = {
    "is empty": ("a.csv", ""),
    "each of the columns 'review', 'content'.*`text_column=`": ("a.csv", "review,content\na,b\n"),
    "'emotion', 'polarity'.*`label_column=`": ("a.csv", "text,emotion,polarity\na,b,c\n"),
    "line 3: a quote is not closed": ("a.csv", 'text,label\na,1\n"b,0\nc,1\nd,0\n'),
    "row 3: found 1 cells": ("a.csv", "text,label\na,1\nb\nc,0\n"),
    "row 2: the text has 100,001 characters": ("a.csv", "text\n" + "a" * 100_001),
    "line 2: it is longer than the limit": ("a.csv", "text\n" + "a" * 3_000_000),
    "line 2, character 10: this is not JSON": ("a.jsonl", '{"text": "a"}\n{"text": }\n'),
    "too deep": ("a.json", "[" * 100_000),
    "declares XML entities": ("a.xml", ENTITY),
    "not well-formed XML.*line 1": ("a.xml", "<sentences><a></sentences>"),
    "damaged Parquet": ("a.parquet", "PAR1 cut short"),
    "cannot be unpacked": ("a.csv.gz", gzip.compress(b"text\nabc")[:-6]),
    "cannot be read as a workbook.*password": ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(100)),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(read, message):
    name, content = BAD_FILES[message]
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(content, name)


def test_an_archive_that_unpacks_past_the_limit_is_refused(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", bytes(101 * 2**20))
    for content in (tmp_path / "a.zip").read_bytes(), gzip.compress(bytes(101 * 2**20)):
        with pytest.raises(ValueError, match="unpacks to over 100 MB"):
            read(content)
