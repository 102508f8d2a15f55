"""Trains a model that finds aspects and their opinions, from a folder of corpora.

A corpus is a file such as `en-laptops.jsonl.gz`, which starts with its language. Each line has a
`text`, its `opinions`, and its `split`: `train`, `dev` or `test`.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

from keras_bam.bdpt.model import build_bdpt
from keras_bam.data.reading import read
from keras_bam.data.rows import Rows

SPLITS = ("test", "dev", "train")
"""A text that stands in two splits is kept only in the first of them."""


def read_splits(paths: Iterable[Path]) -> dict[str, list[Rows]]:
    """Returns, for each split, the rows of each corpus. No text is in two splits.

    Corpora share sentences, and do not annotate them alike. So a sentence is trained on only as
    the first corpus that has it gives it.
    """
    corpora = [(read(path), read(path, labelled=False)) for path in paths]
    splits: dict[str, list[Rows]] = {name: [] for name in SPLITS}
    taken: list[str] = []
    for name in SPLITS:
        for rows, lines in corpora:
            pairs = zip(lines.texts, lines.column("split", "split"), strict=True)
            own = rows.of_texts({text for text, split in pairs if split == name})
            splits[name].append(own if name == "test" else own.without_texts(taken))
            taken += own.all_texts
    return splits


def main() -> None:
    """Trains on `train`, calibrates on `dev`, saves the model, and scores it on each `test`."""
    parser = argparse.ArgumentParser("python -m keras_bam.bdpt.recipe", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="M.keras")
    parser.add_argument("--corpora", default="*", metavar="PATTERN", help="such as 'en-aste-*'")
    parser.add_argument("--backbone", metavar="NAME", help="default: by the language")
    parser.add_argument("--epochs", type=int, metavar="N")
    options = parser.parse_args()

    paths = sorted(path for path in options.folder.glob(options.corpora) if ".jsonl" in path.name)
    if not paths:
        parser.error(f"{options.folder} has no .jsonl or .jsonl.gz file like {options.corpora}.")
    if len({path.name[:3] for path in paths} & {"en-", "zh-"}) > 1 and not options.backbone:
        parser.error(
            "Choose one language with --corpora 'en-*', or name a multilingual --backbone."
        )
    if options.output.suffix != ".keras":
        parser.error("The output's name must end in .keras.")
    splits = read_splits(paths)
    training, validation = (Rows.joined(name, splits[name]) for name in ("train", "dev"))
    # Without a parser, the model's exports take raw text.
    model = build_bdpt(options.backbone, syntax=False)
    model.fit(training, epochs=options.epochs, validation_data=validation or None)
    model.save(options.output)
    for rows in filter(None, splits["test"]):
        print(f"\n{rows.source}, test\n{model.evaluate(rows)}")


if __name__ == "__main__":
    main()
