"""Sentences with their aspect terms, in the text formats of PyABSA and ASTE."""

import ast
import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from keras_bam.core.aspects import Span
from keras_bam.data.decoding import TextFile
from keras_bam.data.table import Table

_HEADER = ["id", "text", "aspect", "start", "end", "label"]
_CONFLICT = "conflict"
_POLARITIES = {"POS": "positive", "NEG": "negative", "NEU": "neutral"}
_MARKED_TERM = re.compile(r"\[(?:B-)?ASP\](.*?)\[(?:E-)?ASP\]")
_LABEL_MARK = re.compile(r"\$LABEL\$|!sent!")
_TAGGED_TOKEN = re.compile(r"(.*?)[ \t]+(O|[BI]-ASP)[ \t]+(\S+)\s*")
_CHINESE = re.compile("[\u4e00-\u9fff]")


class Term(NamedTuple):
    """An aspect term, where it is in its sentence, its label, and the words that judge it."""

    text: str
    start: int | str
    end: int | str
    label: str
    opinion: Span | None = None


class Sentence(NamedTuple):
    """A text with any number of aspect terms."""

    text: str
    terms: list[Term]
    id: str | None = None
    triplets: Sequence[Term] = ()

    @classmethod
    def from_triplets(cls, text: str, triplets: Sequence[Term]) -> "Sentence":
        """Takes a term for each opinion, so that an aspect may stand more than once."""
        return cls(text, distinct(triplets), triplets=triplets)


def table(name: str, sentences: Sequence[Sentence]) -> Table:
    """Returns a row for each term. By SemEval's custom, `conflict` is not a class."""
    rows = [
        [sentence.id or str(number), sentence.text, *term[:4]]
        for number, sentence in enumerate(sentences, 1)
        for term in sentence.terms
    ]
    opinions: dict[tuple[str, Span], dict[Span, str]] = {}
    for text, _, _, triplets in sentences:
        for _, start, end, label, opinion in triplets:
            if opinion:
                opinions.setdefault((text, (int(start), int(end))), {})[opinion] = label
    bare = [sentence.text for sentence in sentences if not sentence.terms]
    notes = [f"Sentences with no aspect term, and so no row: {len(bare):,}"] if bare else []
    notes += [f"Opinions of the aspects: {sum(map(len, opinions.values())):,}"] if opinions else []
    more = {"unused_labels": [_CONFLICT], "bare_texts": bare, "opinions": opinions}
    return Table.from_rows(name, _HEADER, rows, notes=notes, **more)


def distinct(terms: Iterable[Term]) -> list[Term]:
    """Returns each term once. One whose opinions disagree is labelled `conflict`."""
    found: dict[tuple[Any, ...], Term] = {}
    for term in terms:
        if found.setdefault(term[:3], term).label != term.label:
            found[term[:3]] = term._replace(label=_CONFLICT)
    return list(found.values())


def open_aspects(text: TextFile) -> Table | None:
    """Returns the terms in `text`; or `None`, if it is in none of these formats."""
    parse: Callable[[list[str]], Sentence]
    top = [line.strip() for line in text.start().split(text.newline) if line.strip()][:3]
    if len(top) == 3 and "$T$" in top[0] and "$T$" not in top[1] + top[2]:
        form, parse, size = "a sentence with $T$, its aspect and its label", _three_lines, 3
    elif top and re.search(r"####\s*\[", top[0]):
        form, parse, size = "a sentence, #### and a list of triplets", _triplets, 1
    elif top and _MARKED_TERM.search(top[0]) and not _is_in_table(top[0]):
        form, parse, size = "a sentence with a label for each [B-ASP]", _marked, 1
    elif len(top) > 1 and all(map(_TAGGED_TOKEN.fullmatch, top)):
        # Some files mark "no label" with -1, which is a class in others.
        matches = map(_TAGGED_TOKEN.fullmatch, text.start().split(text.newline)[:-1])
        outside = {match[3] for match in matches if match and match[2] == "O"}
        parse = functools.partial(_tagged, no_label=outside | {"-100", "-999"})
        form, size = "a token, its tag and its label on each line", 0
    else:
        return None
    return table(text.name, list(_sentences(text, form, parse, size)))


def _is_in_table(line: str) -> bool:
    return "\t" in _LABEL_MARK.split(line)[0].strip()


def _sentences(
    text: TextFile, form: str, parse: Callable[[list[str]], Sentence], size: int
) -> Iterator[Sentence]:
    """Parses each `size` lines; or, for a size of 0, the lines between two empty ones."""
    lines = enumerate((line.rstrip("\r\n") for line in text.lines()), 1)
    if size:
        filled = [line for line in lines if line[1].strip()]
        records = [filled[start : start + size] for start in range(0, len(filled), size)]
    else:
        runs = itertools.groupby(lines, lambda line: bool(line[1].strip()))
        records = [list(run) for is_filled, run in runs if is_filled]
    for record in records:
        try:
            yield parse([line for _, line in record])
        except (ValueError, LookupError, TypeError, SyntaxError, RecursionError, MemoryError):
            raise ValueError(f"{text.name}, line {record[0][0]:,}: expected {form}.") from None


def _three_lines(lines: list[str]) -> Sentence:
    sentence, term, label = map(str.strip, lines)
    start = sentence.index("$T$")
    if "$T$" in term + label:
        raise ValueError
    return Sentence(sentence.replace("$T$", term), [Term(term, start, start + len(term), label)])


def _marked(lines: list[str]) -> Sentence:
    sentence, *rest = _LABEL_MARK.split(lines[0], maxsplit=1)
    parts = _MARKED_TERM.split(sentence.strip())
    ends = list(itertools.accumulate(map(len, parts)))
    indices = range(1, len(parts), 2)
    labels = rest[0].split(",") if rest else [""] * len(indices)
    terms = []
    for index, label in zip(indices, labels, strict=True):
        term = parts[index].strip()
        start = ends[index - 1] + parts[index].index(term)
        terms.append(Term(term, start, start + len(term), label.strip()))
    return Sentence("".join(parts), terms)


def _triplets(lines: list[str]) -> Sentence:
    sentence, _, triplets = lines[0].rpartition("####")
    words = list(re.finditer(r"\S+", sentence))
    terms = []
    for *indices, polarity in ast.literal_eval(triplets.strip()):
        (start, end), opinion = (
            own and (words[own[0]].start(), words[own[-1]].end()) for own in indices
        )
        label = _POLARITIES.get(polarity, polarity)
        terms.append(Term(sentence[start:end], start, end, label, opinion or None))
    return Sentence.from_triplets(sentence.rstrip(), terms)


def _tagged(lines: list[str], no_label: set[str]) -> Sentence:
    """A sentence is repeated for each of its terms, and only that one has a label."""
    matches = [match for line in lines if (match := _TAGGED_TOKEN.fullmatch(line))]
    if len(matches) < len(lines):
        raise ValueError
    tokens = [match[1] for match in matches]
    space = "" if _CHINESE.search("".join(tokens)) else " "
    text = space.join(tokens)
    terms: list[Term] = []
    start, previous = 0, None
    for token, tag, label in (match.groups() for match in matches):
        end = start + len(token)
        if tag != "O":
            own = "" if label in no_label else label
            continues = tag == "I-ASP" and previous == (start - len(space), own)
            first = int(terms.pop().start) if continues else start
            terms.append(Term(text[first:end], first, end, own))
            previous = end, own
        start = end + len(space)
    return Sentence(text, [term for term in terms if term.label] or terms)
