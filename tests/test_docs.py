"""The manual's Python examples run, and its tables of options are whole."""

import dataclasses
import re
from pathlib import Path

import pytest

import keras_bam
from keras_bam.bam.schedule import FromScratch
from keras_bam.core.options import BamOptions, BdptOptions
from tests.berts import aspect_rows
from tests.files import write
from tests.reviews import reviews

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", *sorted(f"docs/{p.name}" for p in ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, model, bert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, (texts, labels) = (ROOT / page).read_text("utf-8"), reviews(60)
    write(tmp_path / "reviews.csv", [("text", "label"), *zip(texts, labels, strict=True)])
    names = {"texts": texts, "labels": labels, "model": model, "teacher": model}
    names["more_texts"] = reviews(20, seed=1)[0]
    if "aspects" in page:
        pytest.importorskip("en_core_web_sm")
        rows, labels = aspect_rows(10)
        names = {"texts": rows["text"], "terms": rows["aspect"], "labels": labels, "backbone": bert}
    # Training is tested elsewhere. Here it need only run.
    monkeypatch.setitem(BamOptions.PRESETS, "default", {"pretrained": False, "context_size": 0})
    monkeypatch.setattr(FromScratch, "stopping", lambda *_: (1, []))
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_the_links_lead_to_a_page_and_a_heading(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8")):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize(("options", "page"), [(BamOptions, "training"), (BdptOptions, "aspects")])
def test_every_option_is_in_the_manual(options, page):
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    assert [f.name for f in dataclasses.fields(options) if f"| `{f.name}` |" not in text] == []


@pytest.mark.parametrize(("options", "name"), [(BamOptions, "bam"), (BdptOptions, "bdpt")])
def test_every_option_is_in_the_docstring(options, name):
    text = getattr(keras_bam, f"build_{name}").__doc__
    assert [f.name for f in dataclasses.fields(options) if f.name not in text] == []


def test_the_api_page_has_every_public_name_and_no_other(model):
    text = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in keras_bam.__all__ if f"`{name}" not in text] == []
    members = text.partition("## A model")[2].partition("## Results")[0]
    cells = [line.split("|")[1] for line in members.splitlines() if line.startswith("| `")]
    names = re.findall(r"`(\w+)", " ".join(cells))
    assert [n for n in names if not (hasattr(model, n) or hasattr(keras_bam.BDPT, n))] == []
