"""The manual's Python examples run, and its table of options is whole."""

import dataclasses
import re
from pathlib import Path

import pytest

from keras_bam.options import BamOptions
from tests.reviews import reviews

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", ["README.md", "docs/training.md", "docs/architecture.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = dict(zip(["texts", "labels"], reviews(100), strict=True))
    for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        exec(code, names)
    assert names["model"].built


def test_every_option_is_in_the_manual():
    page = (ROOT / "docs/training.md").read_text("utf-8")
    assert [f.name for f in dataclasses.fields(BamOptions) if f"| `{f.name}` |" not in page] == []
