"""Records that each hold a `text`, and a list of its `opinions`.

An opinion is `{"aspect": [4, 9], "opinion": [13, 22], "polarity": "positive"}`. Either span may be
null. One with no aspect, as in "Yum!", gives no row.
"""

from typing import Any

from keras_bam.core.aspects import find_aspect
from keras_bam.data.formats import aspects
from keras_bam.data.table import Table

_KEYS = {"aspect", "opinion", "polarity"}


def by_aspect(table: Table) -> Table | None:
    """Returns a row for each aspect; or `None`, if `table` does not hold such records."""
    if not {"text", "opinions"} <= set(table.header) or "label" in table.header:
        return None
    text, opinions = map(table.header.index, ("text", "opinions"))
    top = next((batch.values(opinions) for batch in table.batches()), [])
    if not any(isinstance(cell, list) and any(map(_is_opinion, cell)) for cell in top):
        return None
    sentences = [
        _sentence(f"{table.name}, row {number:,}", *cells)
        for batch in table.batches()
        for number, *cells in zip(
            batch.numbers, batch.texts(text), batch.values(opinions), strict=True
        )
    ]
    return aspects.table(table.name, sentences)


def _is_opinion(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and value.keys() >= _KEYS
        and all(isinstance(value[key], list | str | None) for key in ("aspect", "opinion"))
    )


def _sentence(row: str, text: Any, opinions: Any) -> aspects.Sentence:
    if not (isinstance(opinions, list) and all(map(_is_opinion, opinions))):
        raise ValueError(f"{row}: expected a list of opinions, each with {sorted(_KEYS)}.")
    terms = []
    for own in opinions:
        if own["aspect"]:
            start, end = find_aspect(text, own["aspect"], row)
            words = find_aspect(text, own["opinion"], row, "opinion") if own["opinion"] else None
            label = "" if own["polarity"] is None else str(own["polarity"])
            terms.append(aspects.Term(text[start:end], start, end, label, words))
    return aspects.Sentence.from_triplets(text, terms)
