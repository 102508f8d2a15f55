"""A file's rows in memory, and which of them are fit to learn from."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from keras_bam.core.aspects import Opinions
from keras_bam.core.hashing import hash_groups, hash_rows
from keras_bam.core.results import Label
from keras_bam.core.terminal import printable
from keras_bam.data.classes import as_label_set
from keras_bam.data.columns import find_column, inputs_for
from keras_bam.data.labels import label_key

_CLASSES_SHOWN = 10


@dataclasses.dataclass(frozen=True, repr=False)
class Rows:
    """What `keras_bam.read` returns. It prints as a short account of the data.

    Attributes:
        source: The name of the file.
        inputs: A list for `"text"`; and for `"aspect"` or `"parent"`, where there are those.
        labels: Each row's label; `None` where it is not labelled. If a text can have several
            labels, a tuple of them, which may be empty.
        columns: Every column of the file, by name, as it was.
        numbers: Each row's number in the file.
        notes: How the file was read.
        set_aside: How many rows are left out, for each reason.
        unlabelled: The inputs of the rows that are left out only for want of a label.
        opinions: The words that judge each aspect, if the file gives them.
    """

    source: str
    inputs: dict[str, list[Any]]
    labels: list[Any]
    columns: dict[str, list[Any]]
    numbers: list[int]
    notes: list[str] = dataclasses.field(default_factory=list)
    set_aside: dict[str, int] = dataclasses.field(default_factory=dict)
    unlabelled: dict[str, list[Any]] = dataclasses.field(default_factory=dict)
    opinions: Opinions = dataclasses.field(default_factory=dict)

    @classmethod
    def joined(cls, source: str, parts: Sequence[Self]) -> Self:
        """Returns the rows of `parts`, which have the same columns, one after another."""
        inputs, columns, unlabelled = (
            _join([getattr(part, field) for part in parts])
            for field in ("inputs", "columns", "unlabelled")
        )
        labels = [label for part in parts for label in part.labels]
        numbers = list(range(1, len(labels) + 1))
        set_aside = dict(sum((Counter(part.set_aside) for part in parts), Counter()))
        opinions = {key: own for part in parts for key, own in part.opinions.items()}
        return cls(source, inputs, labels, columns, numbers, [], set_aside, unlabelled, opinions)

    @property
    def texts(self) -> list[str]:
        """Each row's text."""
        return self.inputs["text"]

    @property
    def label_counts(self) -> Counter[Any]:
        """How many rows have each label."""
        counts: Counter[Label] = Counter()
        for labels, rows in Counter(self.labels).items():
            counts.update({} if labels is None else dict.fromkeys(as_label_set(labels), rows))
        return counts

    @property
    def all_texts(self) -> list[str]:
        """Each text once, with those of the unlabelled rows."""
        return list(dict.fromkeys(self.texts + self.unlabelled.get("text", [])))

    def __len__(self) -> int:
        return len(self.numbers)

    def __repr__(self) -> str:
        classes = self.label_counts.most_common()
        shown = [f"{label} {count:,}" for label, count in classes[:_CLASSES_SHOWN]]
        lines = [f"{self.source}: {len(self):,} rows", *self.notes]
        if classes:
            if len(classes) > len(shown):
                shown.append(f"and {len(classes) - len(shown):,} more")
            lines.append(f"Classes: {', '.join(shown)}")
        if self.set_aside:
            reasons = (f"{count:,} {reason}" for reason, count in self.set_aside.items())
            lines.append(f"Set aside: {', '.join(reasons)}")
        return "\n  ".join(map(printable, lines))

    def column(self, name: str, field: str) -> list[Any]:
        """Returns the column with this name or number. `field` is its purpose, for an error."""
        return list(self.columns.values())[
            find_column(self.source, list(self.columns), field, name)
        ]

    def keep(self, wanted: Iterable[Any], reason: str | None = None) -> Self:
        """Returns the rows at which `wanted` is true, and counts the others under `reason`."""
        indices = [index for index, is_wanted in enumerate(wanted) if is_wanted]
        if len(indices) == len(self):
            return self

        def take(values: list[Any]) -> list[Any]:
            return [values[index] for index in indices]

        counts = {reason: len(self) - len(indices)} if reason else {}
        return dataclasses.replace(
            self,
            inputs={field: take(values) for field, values in self.inputs.items()},
            labels=take(self.labels),
            columns={name: take(values) for name, values in self.columns.items()},
            numbers=take(self.numbers),
            set_aside=self.set_aside | counts,
        )

    def with_unlabelled(self, inputs: dict[str, list[Any]]) -> Self:
        """Returns the same rows, with more that have no label."""
        return dataclasses.replace(self, unlabelled=_join([self.unlabelled, inputs]))

    def unlabel(self, marks: Sequence[bool], reason: str) -> Self:
        """Moves the marked rows to `unlabelled`; but drops those whose aspect is blank too.

        They may be waiting for their aspects, and must not teach that they have none.
        """
        if not any(marks):
            return self
        kept = self.keep((not mark for mark in marks), reason)
        moved = self.keep(marks)
        if "aspect" in moved.inputs:
            moved = moved.keep(str(aspect).strip() for aspect in moved.inputs["aspect"])
        return kept.with_unlabelled(moved.inputs)

    def only(self, fields: Sequence[str]) -> Self:
        """Returns the same rows with just these inputs, as for a model that reads them."""
        inputs = inputs_for(fields, self.inputs, self.source, self.numbers)
        notes = [
            f"This model does not read the {field}" for field in self.inputs if field not in fields
        ]
        others = {field: column for field, column in self.unlabelled.items() if field in fields}
        return dataclasses.replace(self, inputs=inputs, notes=self.notes + notes, unlabelled=others)

    def labelled(self) -> Self:
        """Returns the rows that have both a text and a label."""
        rows = self.keep(map(str.strip, self.texts), "with a blank text")
        rows = rows.unlabel([label is None for label in rows.labels], "with a blank label")
        if not rows:
            raise ValueError(
                f"{self.source} has no row with both a text and a label. Name the labels' column "
                "with `label_column=`, or columns of 0 and 1 with `label_columns=`; or give a "
                "folder that has a file or a folder for each class."
            )
        return rows

    def clean(self) -> Self:
        """Returns the labelled rows, with each text once.

        Where copies of a text differ in their labels, the commonest are kept; in a tie, none is.
        """
        rows = self.labelled()
        _, text = np.unique(hash_rows(rows.inputs), return_inverse=True)
        numbers = {label: number for number, label in enumerate(dict.fromkeys(rows.labels))}
        pairs = text * len(numbers) + np.array([numbers[label] for label in rows.labels])
        _, firsts, pair, copies = np.unique(pairs, True, True, True)
        most = np.zeros(len(rows), int)
        np.maximum.at(most, text[firsts], copies)
        leads = copies == most[text[firsts]]
        wins = leads & (np.bincount(text[firsts], leads) == 1)[text[firsts]]
        agreed, is_first = wins[pair], firsts[pair] == np.arange(len(rows))
        rows = rows.keep(agreed, "with conflicting labels")
        if not rows:
            raise ValueError(f"{self.source}: every text stands in it with conflicting labels.")
        return rows.keep(is_first[agreed], "duplicates")

    def without(self, training: "Rows") -> Self:
        """Returns the rows that are not also in `training`."""
        shared = np.isin(hash_rows(self.inputs), hash_rows(training.inputs))
        return self.keep(~shared, "also in training")

    def of_texts(self, texts: Container[str]) -> Self:
        """Returns the rows, labelled or not, whose text is one of these."""
        wanted = [text in texts for text in self.unlabelled.get("text", ())]
        others = {field: [*itertools.compress(c, wanted)] for field, c in self.unlabelled.items()}
        rows = self.keep(text in texts for text in self.texts)
        opinions = {key: own for key, own in self.opinions.items() if key[0] in texts}
        return dataclasses.replace(rows, unlabelled=others, opinions=opinions)

    def without_texts(self, texts: Iterable[str]) -> Self:
        """Returns the rows, labelled or not, whose text is none of these and no near-duplicate."""
        own = self.all_texts
        is_free = ~np.isin(hash_groups(own), hash_groups(texts))
        return self.of_texts(set(itertools.compress(own, is_free)))

    def with_classes(self, classes: Sequence[Label]) -> Self:
        """Returns the rows with their labels spelt and typed as a model's `classes` are."""
        exact, loose = ({key(name): name for name in classes} for key in (str, label_key))
        own = {x: exact.get(str(x), loose.get(label_key(x))) for x in self.label_counts}
        return self.with_names(
            {label: name for label, name in own.items() if name is not None},
            f"among the model's classes, {list(classes)}. Correct it, or use `label_map=`.",
        )

    def with_names(self, names: Mapping[Any, Any], known: str = "known.") -> Self:
        """Returns the rows with each label renamed. One whose name is `None` is dropped.

        Args:
            names: The new name of every label.
            known: What `names` are, to end the error for a label that they lack.
        """
        renamed: dict[Any, Any] = {None: None}
        for number, labels in zip(self.numbers, self.labels, strict=True):
            if labels in renamed:
                continue
            if unknown := [label for label in as_label_set(labels) if label not in names]:
                raise ValueError(
                    f"{self.source}, row {number:,}: the label {unknown[0]!r:.60} is not {known}"
                )
            if isinstance(labels, tuple):
                renamed[labels] = tuple(sorted({names[x] for x in labels} - {None}, key=str))
            else:
                renamed[labels] = names[labels]
        return dataclasses.replace(self, labels=list(map(renamed.__getitem__, self.labels)))


def _join(tables: Sequence[dict[str, list[Any]]]) -> dict[str, list[Any]]:
    """Joins tables that have the same columns, or none."""
    keys = max(tables, key=len)
    return {key: [cell for table in tables if table for cell in table[key]] for key in keys}
