"""One BDPT, trained and scored through the public interface."""

import warnings
from collections import defaultdict
from typing import Any

from sklearn.metrics import accuracy_score, f1_score

import keras_bam
from benchmarks.bdpt import splits
from keras_bam.data.rows import Rows

BACKBONES = {
    "MiniLM": "hf://sentence-transformers/all-MiniLM-L6-v2",
    "base": None,
}
VARIANTS: dict[str, dict[str, Any]] = {
    "control": {"preset": "bert"},
    "control+weights": {"preset": "bert", "mixture": (0.65, 0.2, 0.15)},
    "paper": {"preset": "paper"},
    "no-syntax": {"syntax": False},
    "default": {},
}


def trial(
    corpora: str, backbone: str, variant: str, seed: int, epochs: int | None, validate: bool
) -> dict[str, Any]:
    """Trains one model on all of `corpora`, which are joined by +, and scores it on each.

    Args:
        corpora: Of `splits.CORPORA`.
        backbone: Of `BACKBONES`.
        variant: Of `VARIANTS`; or α, β and γ for the paper's model, joined by commas.
        seed: Seeds the split and the model.
        epochs: `None` for the default.
        validate: Whether validation rows are set aside. If not, all rows are trained on.
    """
    warnings.simplefilter("ignore")
    names = corpora.split("+")
    options = VARIANTS.get(variant)
    if options is None:
        options = {"preset": "paper", "mixture": tuple(map(float, variant.split(",")))}
    model = keras_bam.build_bdpt(BACKBONES[backbone], seed=seed, **options)
    scored = {name: {"test": splits.published(name, "test")} for name in names}
    if validate:
        training, validation = zip(
            *(splits.training_and_validation(name, seed) for name in names), strict=True
        )
        for name, own in zip(names, validation, strict=True):
            scored[name]["validation"] = own
        split = {"validation_data": Rows.joined(corpora, validation)}
    else:
        training, split = [splits.training_rows(name) for name in names], {"validation_split": 0}
    rows = Rows.joined(corpora, training)
    model.fit(rows, rows.labels, epochs=epochs, verbose=2, **split)
    results = {
        name: {part: _scores(model, rows) for part, rows in parts.items()}
        for name, parts in scored.items()
    }
    for name in names:
        if with_opinions := splits.TRIPLETS.get(name):
            found = model.evaluate(splits.published(with_opinions, "test")).extraction
            results[name]["test"] |= (
                {"triplets": found["triplets"].f1} if "triplets" in found else {}
            )
    return results


def _scores(model: "keras_bam.BDPT", rows: Rows) -> dict[str, float]:
    answers = [result.label for result in model.classify(rows)]
    scores = {
        "accuracy": accuracy_score(rows.labels, answers),
        "f1": f1_score(rows.labels, answers, average="macro"),
        "classes": len(set(answers)),
    }
    by_text = defaultdict(list)
    for text, label, answer in zip(rows.texts, rows.labels, answers, strict=True):
        by_text[text].append((label, answer))
    mixed = [own for own in by_text.values() if len({label for label, _ in own}) > 1]
    told_apart = sum(len({answer for _, answer in own}) > 1 for own in mixed)
    if model.task.finds_aspects:
        scores |= {name: own.f1 for name, own in model.evaluate(rows).extraction.items()}
    return scores | {"told_apart": told_apart / max(len(mixed), 1)}
