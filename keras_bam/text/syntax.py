"""Syntax blocks and tree distances, from spaCy's dependency parse.

A parser cannot run in a graph, so the parse goes in as a string with one mark for each
character of the text. The graph gives each word piece the mark of its first character.
"""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from keras_bam.core import extras
from keras_bam.core.characters import without_surrogates
from keras_bam.core.explanation import BLOCKS
from keras_bam.core.task import Syntax

KINDS = len(BLOCKS) + 1
MAX_DISTANCE = 14
FIRST_CODE = ord("0")
"""A mark is the character `FIRST_CODE + KINDS * distance + block`, with blocks counted from 1."""

DEFAULT_PARSERS = {"en": "en_core_web_sm", "zh": "zh_core_web_sm"}

_SUBJECT, _PREDICATE, _OBJECT, _OTHER = range(1, KINDS)
# spaCy's English pipelines use ClearNLP's labels, and its Chinese ones Stanford's.
_OPENS = {
    _SUBJECT: "nsubj nsubjpass csubj csubjpass expl nsubj:xsubj nmod:topic",
    _PREDICATE: "ccomp advcl relcl parataxis advcl:loc parataxis:prnmod",
    _OBJECT: "dobj obj iobj dative attr acomp oprd nmod:range",
    _OTHER: "punct",
}
_BLOCK_OPENED_BY = {label: block for block, labels in _OPENS.items() for label in labels.split()}
_PART_OF_PREDICATE = set(
    """
    aux auxpass neg prt advmod xcomp conj cop aux:asp aux:ba aux:modal aux:prtmod advmod:dvp
    advmod:rcomp compound:vc
    """.split()
)
_SENTENCE_GAP = 2
_UNUSED_PIPES = ("tagger", "attribute_ruler", "lemmatizer", "ner", "senter")


def syntax_marks(
    syntax: Syntax, texts: Sequence[str], spans: Sequence[tuple[int, int]] | None
) -> list[str]:
    """Returns each row's marks. Each distinct text is parsed once."""
    rows = defaultdict(list)
    for row, text in enumerate(texts):
        rows[text].append(row)
    marks = [""] * len(texts)
    docs = load_parser(syntax.parser).pipe(map(without_surrogates, rows), batch_size=128)
    for (text, own_rows), doc in zip(rows.items(), docs, strict=True):
        tree = _Tree(doc, len(text))
        for row in own_rows:
            marks[row] = tree.marks(spans[row] if spans and syntax.from_aspect else (0, 0))
    return marks


@functools.cache
def load_parser(parser: str) -> Any:
    """Returns the pipeline. One that was given as a folder may be installed by name instead."""
    extras.require("spacy", "bdpt")
    import spacy

    name = re.sub(r"-[\d.]+$", "", os.path.basename(parser))
    if name.startswith("zh"):
        extras.require("spacy_pkuseg", "bdpt")
    # spaCy would import any package that a file or a server named here.
    is_folder = Path(parser, "config.cfg").is_file()
    if not is_folder and name not in spacy.util.get_installed_models():
        raise extras.MissingExtraError(
            f"This needs spaCy's parser {name}. Run: python -m spacy download {name}"
        )
    pipeline = spacy.load(Path(parser) if is_folder else name, exclude=_UNUSED_PIPES)
    if not pipeline.has_pipe("parser"):
        raise ValueError(f"The spaCy pipeline {parser} has no dependency parser.")
    return pipeline


class _Tree:
    def __init__(self, doc: Any, length: int) -> None:
        words = list(doc)
        # A word's mark also covers the spaces after it.
        self._starts = [word.idx if word.i else 0 for word in words] + [length]
        self._ends = [word.idx + len(word) for word in words]
        # A root's label is not always ROOT.
        self._roots = [word.i for word in words if word.head.i == word.i]
        self._links: list[list[int]] = [[] for _ in words]
        for word in words:
            if word.head.i != word.i:
                self._links[word.head.i].append(word.i)

        self._blocks = [_PREDICATE] * len(words)
        from_the_top = list(self._roots)
        for head in from_the_top:
            for child in self._links[head]:
                self._blocks[child] = _block(words[child].dep_, self._blocks[head])
                from_the_top.append(child)
        for word in words:
            self._links[word.i].append(word.head.i)

    def marks(self, span: tuple[int, int]) -> str:
        """Returns the marks, with distances from the words in `span`, or else from the roots."""
        words = range(len(self._ends))
        inside = [i for i in words if self._starts[i] < span[1] and self._ends[i] > span[0]]
        distances = self._spread(dict.fromkeys(inside or self._roots, 0))
        # Other sentences hang from their own roots, a little beyond this one's.
        beyond = _SENTENCE_GAP + min(
            (distances[i] for i in self._roots if i in distances), default=0
        )
        distances |= self._spread({i: beyond for i in self._roots if i not in distances})
        return "".join(
            chr(FIRST_CODE + KINDS * min(distances[i], MAX_DISTANCE) + self._blocks[i])
            * (self._starts[i + 1] - self._starts[i])
            for i in words
        )

    def _spread(self, distances: dict[int, int]) -> dict[int, int]:
        reached = list(distances)
        for word in reached:
            for neighbour in self._links[word]:
                if neighbour not in distances:
                    distances[neighbour] = distances[word] + 1
                    reached.append(neighbour)
        return distances


def _block(label: str, heads_block: int) -> int:
    if label in _BLOCK_OPENED_BY:
        return _BLOCK_OPENED_BY[label]
    return _OTHER if heads_block == _PREDICATE and label not in _PART_OF_PREDICATE else heads_block
