"""Reads labelled corpora, each of which is one source."""

import gzip
import json
import os
from pathlib import Path
from typing import NamedTuple

CLASSES = ("negative", "neutral", "positive")
_SUFFIX = ".jsonl.gz"


class Example(NamedTuple):
    """One labelled text.

    Attributes:
        text: The text as it was written.
        label: One of `CLASSES`.
        source: The name of its corpus, which begins with `en-` or `zh-`.
        rated: Whether the label comes from a rating. If so, `neutral` means lukewarm;
            if not, it means factual.
    """

    text: str
    label: str
    source: str
    rated: bool = False

    @property
    def language(self) -> str:
        """`"en"` or `"zh"`."""
        return self.source[:2]


def read_corpora(folder: str | os.PathLike[str]) -> list[Example]:
    """Reads every `en-NAME.jsonl.gz` and `zh-NAME.jsonl.gz` in a folder, in order of name.

    Each line has a `text` and a `label`, and `stars` if the label comes from a rating.
    Blank texts are left out.
    """
    paths = sorted(Path(folder).glob(f"*{_SUFFIX}"))
    if not paths:
        raise FileNotFoundError(f"{folder} has no corpora. Expected files like en-shops{_SUFFIX}.")
    return [example for path in paths for example in _read_corpus(path) if example.text]


def _read_corpus(path: Path) -> list[Example]:
    source = path.name.removesuffix(_SUFFIX)
    if not source.startswith(("en-", "zh-")):
        raise ValueError(f"{path} does not say its language. Begin its name with en- or zh-.")
    examples = []
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for number, line in enumerate(lines, 1):
            try:
                examples += [_example(line, source)] if line.strip() else []
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from error
    return examples


def _example(line: str, source: str) -> Example:
    row = json.loads(line)
    if not isinstance(row, dict) or not isinstance(row.get("text"), str):
        raise ValueError("Expected an object with a `text` and a `label`.")
    if row.get("label") not in CLASSES:
        raise ValueError(f"The label is {row.get('label')!r}. Choose from {', '.join(CLASSES)}.")
    return Example(row["text"].strip(), row["label"], source, "stars" in row)
