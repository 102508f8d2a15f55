"""Finds which of a table's columns holds the texts, and which the labels."""

import re
from collections.abc import Mapping, Sequence

from keras_bam.core.limits import MAX_CLASSES
from keras_bam.data import names
from keras_bam.data.columns import Columns, find_column, quote_names
from keras_bam.data.labels import is_number, is_stars, label_key
from keras_bam.data.marks import find_marks
from keras_bam.data.options import ReadOptions
from keras_bam.data.own_answers import answer_columns
from keras_bam.data.table import Batch, Table, as_strings

_SAMPLE = 2_000
_LONGEST_LABEL = 30
_DATE_WORD = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)"
    r"(?:[a-z]*(?:day|ary|ber)|ch|il|e|y|ust|t)?|utc|gmt|[pmce][sd]t|[ap]m|st|nd|rd|th|[年月日时分秒]"
)
_NOT_PROSE = re.compile(
    rf"[\d\W]*|[!-~]*[\d@/_][!-~]*|(?=.*\d)(?:[\d\W]|{_DATE_WORD})++", re.IGNORECASE
)

_Samples = Mapping[int, list[str]]


def detect_columns(table: Table, options: ReadOptions, labelled: bool = True) -> Columns:
    """Finds each field by the name given for it, by its usual names, or by its cells.

    Args:
        table: An open table.
        options: What the user says of it.
        labelled: Whether to look for labels.
    """
    header, sample, named = table.header, _sample(table), options.columns
    samples = [_sample_cells(sample, index) for index in range(len(header))]
    indices = {field: find_column(table.name, header, field, name) for field, name in named.items()}
    listed = options.label_columns if labelled and options.label_columns else ()
    marks = sorted({find_column(table.name, header, "label", str(name)) for name in listed})
    labelled = labelled and not marks
    answers = answer_columns(header, samples) - set(marks)
    if answers & set(indices.values()):  # The user has asked for them.
        answers -= {p for p in answers if header[p].endswith(("aspect", "start", "end"))}

    def free() -> _Samples:
        taken = {*indices.values(), *marks, *answers}
        return {index: cells for index, cells in enumerate(samples) if index not in taken}

    for field in ("aspect", "parent", "text", "label", "start", "end"):
        is_wanted = {"label": labelled, "start": "aspect" in indices, "end": "start" in indices}
        if field in indices or not is_wanted.get(field, True):
            continue
        found = _candidates(field, header, free())
        if len(found) == 1:
            indices[field] = found[0]
        elif field == "text" or (found and field in ("label", "aspect")):
            raise ValueError(
                f"{table.name}: {'each' if found else 'none'} of the columns "
                f"{quote_names(header, found or range(len(samples)))} could be the {field}. "
                f"Name the one to use with `{field}_column=`."
            )

    hints = []
    if unused := sorted(answers - set(indices.values())):
        hints.append(f"Not taking a model's answers: {quote_names(header, unused)}")
    if labelled and "label" not in indices:
        marks = find_marks(header, sample, list(free()), options.multi_label)
        few = [index for index, cells in free().items() if looks_like_labels(cells)]
        few = [index for index in few if len(set(samples[index])) > 1]
        if few and not marks:
            shown = quote_names(header, few)
            hints.append(f"Taking no label. To take one of {shown}, give `label_column=`")
    return Columns(table, indices, marks, hints)


def looks_like_labels(cells: Sequence[str]) -> bool:
    """Says whether `cells`, none blank, are a few short values that repeat or name classes."""
    keys = {label_key(cell) for cell in set(cells)}
    if not 0 < len(keys) <= MAX_CLASSES or max(map(len, keys)) > _LONGEST_LABEL:
        return False
    return 2 * len(keys) <= len(cells) or keys <= names.CLASSES | {"-1", "0", "1"}


def are_class_names(cells: Sequence[str]) -> bool:
    """Says whether most of the distinct `cells` are usual names of classes, or stars."""
    keys = {label_key(cell) for cell in set(cells)}
    return 2 * sum(names.is_class(key) or is_stars(key) for key in keys) > len(keys)


def _sample(table: Table) -> Batch:
    """Returns some rows, from all over the first batch."""
    first = next(table.batches(), Batch([], [[] for _ in table.header]))
    step = len(first.numbers) // _SAMPLE + 1
    return Batch(first.numbers[::step], [first.values(p)[::step] for p in range(len(table.header))])


def _sample_cells(sample: Batch, index: int) -> list[str]:
    """Returns a column's cells that are not blank."""
    # An underscore stands for a list or an object, as it is neither prose nor a class.
    values = ["_" if isinstance(value, list | dict) else value for value in sample.values(index)]
    return [cell for cell in as_strings(values) if cell.strip()]


def _candidates(field: str, header: Sequence[str], free: _Samples) -> list[int]:
    tiers = {p: tier for p in free if (tier := names.tier_of(header[p], field)) is not None}
    for tier in sorted(set(tiers.values())):
        found = [index for index in tiers if tiers[index] == tier]
        if field == "parent" or (field == "text" and tier > 0):
            # Crawlers also call a count "comments", and shops call a class "评价".
            found = [p for p in found if not free[p] or _is_prose(free[p])]
            found = [p for p in found if not are_class_names(free[p])]
        if found:
            return found
    if field == "text":
        return list(free) if len(header) == 1 else _texts_by_cells(header, free)
    return _labels_by_cells(header, free) if field == "label" else []


def _texts_by_cells(header: Sequence[str], free: _Samples) -> list[int]:
    prose = [index for index, cells in free.items() if _is_prose(cells)]
    prose = [index for index in prose if names.field_of(header[index]) != "label"]
    varied = [index for index in prose if not looks_like_labels(free[index])]
    if varied and all(names.is_reply(header[index]) for index in varied):
        # The reviews may be the same few words, beside replies that all differ.
        return [index for index in prose if index in varied or not are_class_names(free[index])]
    named = [index for index in free if names.field_of(header[index]) == "text"]
    return varied or named or prose


def _labels_by_cells(header: Sequence[str], free: _Samples) -> list[int]:
    """A few short values are not enough: they may as well be shops or countries."""
    found = []
    for index, cells in free.items():
        name = header[index]
        if not cells or names.is_prediction(name):
            continue
        has_numbers = names.is_unnamed(name) and 10 * sum(map(is_number, cells)) > 7 * len(cells)
        is_hinted = has_numbers or names.mentions_labels(name)
        if are_class_names(cells) or (is_hinted and looks_like_labels(cells)):
            found.append(index)
    # A file that is sorted by label may show only one in its first rows.
    return [index for index in found if len(set(free[index])) > 1] or found


def _is_prose(cells: Sequence[str]) -> bool:
    """Says whether a fair part of `cells` are words, and not numbers, dates, ids or links."""
    return 3 * sum(not _NOT_PROSE.fullmatch(cell.strip()[:100]) for cell in cells) > len(cells)
