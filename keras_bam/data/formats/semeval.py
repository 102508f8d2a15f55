"""The XML of SemEval-2014 task 4, which MAMS has too: a row for each aspect term."""

from defusedxml import DefusedXmlException, ElementTree

from keras_bam.data.decoding import TextFile
from keras_bam.data.table import Table

_HEADER = ["id", "text", "aspect", "start", "end", "label"]


def open_sentences(text: TextFile) -> Table:
    """Returns the aspect terms. By the task's custom, `conflict` is not a class."""
    try:
        sentences = list(ElementTree.fromstring(text.whole().lstrip()).iter("sentence"))
    except ElementTree.ParseError as error:
        raise ValueError(f"{text.name} is not well-formed XML ({error}).") from None
    except DefusedXmlException:
        raise ValueError(f"{text.name} declares XML entities, and none is allowed.") from None
    rows = [
        [sentence.get("id"), sentence.findtext("text")]
        + [term.get(name) for name in ("term", "from", "to", "polarity")]
        for sentence in sentences
        for term in sentence.iter("aspectTerm")
    ]
    if not rows:
        raise ValueError(f"{text.name} has no <aspectTerm>. Only SemEval-2014's XML is read.")
    bare = [s.findtext("text", "") for s in sentences if s.find(".//aspectTerm") is None]
    notes = [f"Sentences with no aspect term, and so no row: {len(bare):,}"] * bool(bare)
    return Table.from_rows(
        text.name, _HEADER, rows, notes=notes, unused_labels=["conflict"], bare_texts=bare
    )
