"""Nested records, workbooks, web pages and the formats of aspects become plain rows."""

import json
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

import keras_bam
from tests.files import reader, write_workbook

ROWS = [("Clean & quiet", "positive"), ("Cold coffee", "negative"), ("Fine view", "positive")]
REVIEWS = [{"text": text, "label": label} for text, label in ROWS]


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)


def pairs(rows):
    return list(zip(rows.texts, rows.labels, strict=True))


def task(text, label):
    result = [{"from_name": "q", "type": "choices", "value": {"choices": [label]}}]
    skipped = {"was_cancelled": True, "result": [{"from_name": "q", "value": {"choices": ["x"]}}]}
    return {"data": {"text": text}, "annotations": [{"result": result}] * 2 + [skipped]}


RECORDS = {
    "inner": [{"id": 1, "review": {**review, "author": {"name": "Ann"}}} for review in REVIEWS],
    "reply": [
        {"content": {"message": text}, "reply": {"text": "Thank you"}, "label": label}
        for text, label in ROWS
    ],
    "by place": [
        {"name": "Inn", "label": "hotel", "reviews": REVIEWS[:2]},
        {"name": "Spa", "label": "hotel", "reviews": REVIEWS[2:]},
    ],
    "by city": [{"city": "Rome", "hotels": [{"name": "Inn", "reviews": REVIEWS}]}],
    "doccano": [{"data": text, "label": [label], "Comments": []} for text, label in ROWS],
}


@pytest.mark.parametrize("shape", RECORDS)
def test_nested_records_become_columns(read, tmp_path, shape):
    records = RECORDS[shape]
    assert pairs(read(json.dumps({"code": 0, "data": {"list": records}}), "a.json")) == ROWS
    assert pairs(read("\n".join(map(json.dumps, records)), "a.jsonl")) == ROWS
    parquet.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    assert pairs(keras_bam.read(tmp_path / "a.parquet")) == ROWS


def test_the_fields_around_a_list_of_reviews_are_kept(read):
    rows = read(json.dumps([{"name": "Inn", "rating": 4, "reviews": ["Good", "Bad"]}]), "a.json")
    assert pairs(rows) == [("Good", None), ("Bad", None)]
    assert rows.columns["group.name"] == ["Inn", "Inn"]


def test_label_studio_gives_the_annotators_choice(read):
    tasks = [*(task(*row) for row in ROWS), {"data": {"text": "New"}, "annotations": []}]
    assert pairs(read(json.dumps(tasks), "a.json")) == [*ROWS, ("New", None)]


def test_an_object_that_is_null_in_some_rows(read):
    rows = read('{"content": null}\n{"content": {"message": "Good"}}', "a.jsonl")
    assert rows.columns == {"content.message": [None, "Good"]}


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{"text": ["The", "room"]}], "row 1: the text is a list"),
        ([{"text": "Good"}, {"text": {"en": "Bad"}}], "row 2: the text is a list or an object"),
        ([{"text": "Good", "label": [[0, 4, "POS"]]}], "row 1: the label is a list"),
    ],
)
def test_structure_is_never_read_as_a_text_or_a_class(read, records, message):
    with pytest.raises(ValueError, match=message):
        read(json.dumps(records), "a.json")


def test_an_old_workbook():
    rows = keras_bam.read(Path(__file__).parent / "fixtures/reviews.xls")
    assert (len(rows), pairs(rows)[1]) == (8, ("用了三天就不亮了", "negative"))


def cells(row_form, cell_form):
    rows = [("text", "label"), *ROWS]
    rows = (row_form.format("".join(map(cell_form.format, row))) for row in rows)
    return "".join(rows).replace("&", "&amp;")


def test_an_open_document(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = cells("<table:table-row>{}</table:table-row>", cell)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    assert pairs(keras_bam.read(tmp_path / "a.ods")) == ROWS


@pytest.mark.parametrize(
    "content",
    [
        f"<html><body><table>{cells('<tr>{}</tr>', '<td><b>{}</b></td>')}</table></body></html>",
        f"<table><tr><td>Menu</table><TABLE>{cells('<TR>{}', '<TD> {} ')}</TABLE>",
        '<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">'
        f"<Worksheet>{cells('<Row>{}</Row>', '<Cell><Data>{}</Data></Cell>')}</Worksheet>"
        "</Workbook>",
    ],
)
def test_markup_that_is_saved_as_xls(read, content):
    assert pairs(read(content, "a.xls")) == ROWS


def test_merged_cells_label_each_of_their_rows(read, tmp_path):
    expected = [("a", "good"), ("b\nc", "good"), ("d", "bad")]
    book = openpyxl.Workbook()
    for row in [(), (None, "label", "text"), *((None, label, text) for text, label in expected)]:
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "a.xlsx")
    assert pairs(keras_bam.read(tmp_path / "a.xlsx")) == expected
    page = "<table><tr><th>label<th>text<tr><td rowspan=2>good<td>a<tr><td>b<br>c<tr><td>bad<td>d"
    assert pairs(read(page, "a.html")) == expected


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", data=ROWS)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", bytes(101 * 2**20))
    with pytest.raises(ValueError, match="unpacks to over 100 MB"):
        keras_bam.read(path)


SENTENCE = "The desk lamp is bright but the cord is short"


def tagged(first, second, none):
    tags = {"desk": f"B-ASP {first}", "lamp": f"I-ASP {first}", "cord": f"B-ASP {second}"}
    return "".join(f"{word} {tags.get(word, f'O {none}')}\n" for word in SENTENCE.split()) + "\n"


def opinion(target, start, end, polarity):
    return f'<Opinion target="{target}" polarity="{polarity}" from="{start}" to="{end}"/>'


@pytest.mark.parametrize(
    "content",
    [
        "The $T$ is bright but the cord is short\ndesk lamp\npositive\n"
        "The desk lamp is bright but the $T$ is short\ncord\nnegative\n",
        "The [B-ASP]desk lamp[E-ASP] is bright but the [B-ASP]cord[E-ASP] is short "
        "$LABEL$ positive, negative",
        "The [ASP]desk lamp[ASP] is bright but the cord is short !sent! positive\n"
        "The desk lamp is bright but the [ASP]cord[ASP] is short !sent! negative\n",
        tagged("positive", "-100", "-100") + tagged("-100", "negative", "-100"),
        tagged("positive", "negative", "-1"),
        SENTENCE + "####[([1, 2], [4], 'POS'), ([1, 2], [3], 'POS'), ([7], [9], 'NEG')]",
        f"<Reviews><sentence><text>{SENTENCE}</text>"
        + opinion("desk lamp", 4, 13, "positive") * 2
        + opinion("cord", 32, 36, "negative")
        + opinion("NULL", 0, 0, "negative")
        + "</sentence></Reviews>",
    ],
)
def test_every_format_of_aspects_gives_the_same_rows(read, content):
    rows = read(content, "a.txt")
    assert rows.inputs == {"text": [SENTENCE] * 2, "aspect": [(4, 13), (32, 36)]}
    assert rows.labels == ["positive", "negative"]


def test_a_term_with_opposite_opinions_has_no_label(read):
    rows = read("Nice slow app####[([2], [0], 'POS'), ([2], [1], 'NEG')]\nHm####[]", "a.txt")
    assert rows.unlabelled == {"text": ["Hm", "Nice slow app"], "aspect": ["", (10, 13)]}


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("The $T$ is good\nlamp\n1\nThe $T$ is bad\n-1\nThe $T$ is fine\ncord\n1\n", 4),
        ("Good lamp####[([1], [0], 'POS')]\nBad####[([5], [0], 'NEG')]\n", 2),
        ("[B-ASP]a[E-ASP] and [B-ASP]b[E-ASP] $LABEL$ positive\n", 1),
    ],
)
def test_a_broken_record_of_aspects_is_named(read, content, line):
    with pytest.raises(ValueError, match=f"line {line}: expected a sentence"):
        read(content, "a.txt")
