"""The threads of RumourEval 2017: a row for each tweet, with the tweet that it answers."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from keras_bam.data.sources import File
from keras_bam.data.table import Table

_HEADER = ["id", "thread", "text", "parent", "label", "part", "source_post", "depth"]


def has_threads(files: Sequence[File]) -> bool:
    """Says whether `files` are laid out as RumourEval's."""
    return any(file.index.parent.name == "source-tweet" for file in files)


def open_threads(name: str, files: Sequence[File]) -> Table:
    """Returns the tweets, labelled from any file with `subtaskA` in its name.

    A tweet whose parent has no file answers its nearest ancestor that has one.
    """
    labels: dict[str, tuple[str, str]] = {}
    threads: defaultdict[PurePosixPath, dict[str, str]] = defaultdict(dict)
    structures = {}
    for file in (file for file in files if file.index.suffix == ".json"):
        if file.index.parent.name in ("source-tweet", "replies"):
            threads[file.index.parent.parent][file.index.stem] = _load(file).get("text", "")
        elif file.index.name == "structure.json":
            structures[file.index.parent] = _load(file)
        elif "subtaska" in file.index.name.lower():
            part = "".join(re.findall("train|dev|test", str(file.index))[-1:])
            labels |= {tweet: (label, part) for tweet, label in _load(file).items()}

    rows = []
    for folder, texts in threads.items():
        parents = dict(_parents(structures.get(folder, {}), texts))
        source = texts.get(folder.name, "")
        for tweet, text in texts.items():
            parent, depth = ("", 0) if tweet == folder.name else parents.get(tweet, ("", 1))
            inputs = text, parent or (source if depth else "")
            label = labels.get(tweet, ("", ""))
            rows.append([tweet, folder.name, *inputs, *label, source, str(depth)])
    return Table.from_rows(name, _HEADER, rows)


def _parents(
    tree: Any, texts: dict[str, str], above: str = "", depth: int = 0
) -> Iterator[tuple[str, tuple[str, int]]]:
    for tweet, replies in tree.items() if isinstance(tree, dict) else ():
        yield tweet, (above, depth)
        yield from _parents(replies, texts, texts.get(tweet, above), depth + 1)


def _load(file: File) -> dict[str, Any]:
    try:
        return dict(json.loads(file.path.read_bytes()))
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{file.name} is not a JSON object ({error}).") from None
