"""The corpora of `keras_bam.datasets` that the model must not learn from, and the one it may."""

from keras_bam import datasets
from keras_bam.bam.recipe.corpora import Example

_ALL_SPLITS = ("train", "validation", "test")
_BENCHMARKS = {
    "hotel": ("train",),
    "waimai": ("train",),
    "uci-sentences": ("train",),
    "sst2": _ALL_SPLITS,
    "nlpcc-emotion": _ALL_SPLITS,
}
_HOTELS = "酒店"


def benchmark_texts() -> list[str]:
    """Returns the texts of every split of the benchmark corpora."""
    return [
        text
        for name, splits in _BENCHMARKS.items()
        for split in splits
        for text in datasets.load(name, split).texts
    ]


def shopping_examples() -> list[Example]:
    """Returns the `shopping` corpus less its hotel reviews, which come from a benchmark."""
    rows = datasets.load("shopping")
    return [
        Example(text, label, "zh-shopping")
        for text, label, category in zip(rows.texts, rows.labels, rows.columns["cat"], strict=True)
        if category != _HOTELS
    ]
