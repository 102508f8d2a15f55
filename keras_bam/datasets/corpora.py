"""Each corpus's files, its splits, and what is peculiar to its form."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from keras_bam.data.formats.records import ECG_EMOTIONS
from keras_bam.data.reading import read
from keras_bam.data.rows import Rows
from keras_bam.datasets.download import fetch, local

_POLARITY = {-1: "negative", 0: "negative", 1: "positive"}


def _polarities(path: Path) -> Rows:
    return read(path, label_map=_POLARITY)


def _emotions(path: Path) -> Rows:
    return read(path, label_map=dict(enumerate(ECG_EMOTIONS)))


def _phone_aspects(path: Path) -> Rows:
    rows = read(path, label_map={0: "negative", 2: "positive"})
    return rows.keep(rows.labels)  # A few of its terms have no polarity.


@dataclasses.dataclass(frozen=True)
class _Corpus:
    folder: str
    read_file: Callable[[Path], Rows]
    splits: Mapping[str, Sequence[str]]


def _corpus(folder: str, read_file: Callable[[Path], Rows], **splits: str) -> _Corpus:
    return _Corpus(folder, read_file, {split: files.split() for split, files in splits.items()})


_LAPTOPS = {"train": "Laptop_Train_v2.xml", "test": "Laptops_Test_Gold.xml"}
_RESTAURANTS = {"train": "Restaurants_Train_v2.xml", "test": "Restaurants_Test_Gold.xml"}
_CORPORA = {
    "hotel": _corpus("hotel", _polarities, train="neg.txt pos.txt"),
    "waimai": _corpus("waimai", _polarities, train="waimai_10k.csv"),
    "shopping": _corpus("shopping", _polarities, train="online_shopping_10_cats.zip"),
    "nlpcc-emotion": _corpus(
        "nlpcc-emotion", _emotions, train="train_1.txt", validation="dev_1.txt", test="test_1.txt"
    ),
    "ecg-sample": _corpus("ecg-sample", read, train="dev_data.json"),
    "sst2": _corpus(
        "sst2",
        _polarities,
        train="stsa.binary.train",
        validation="stsa.binary.dev",
        test="stsa.binary.test",
    ),
    "uci-sentences": _corpus(
        "uci-sentences",
        _polarities,
        train="amazon_cells_labelled.txt imdb_labelled.txt yelp_labelled.txt",
    ),
    "semeval2014": _corpus(
        "semeval2014", read, **{key: f"{_LAPTOPS[key]} {_RESTAURANTS[key]}" for key in _LAPTOPS}
    ),
    "semeval2014-laptops": _corpus("semeval2014", read, **_LAPTOPS),
    "semeval2014-restaurants": _corpus("semeval2014", read, **_RESTAURANTS),
    "mams": _corpus("mams", read, train="train.xml", validation="val.xml", test="test.xml"),
    "phone-aspects-zh": _corpus(
        "phone-aspects-zh",
        _phone_aspects,
        train="phone.atepc.train.dat",
        test="phone.atepc.test.dat",
    ),
}
_RUMOUREVAL = "rumoureval2017"
_RUMOUREVAL_PARTS = {"train": "train", "validation": "dev", "test": "test"}

NAMES = (*_CORPORA, _RUMOUREVAL)
"""The corpora that `load` knows."""


def load(name: str, split: str = "train") -> Rows:
    """Returns one split of a corpus as it was published, duplicates and all.

    Args:
        name: One of `NAMES`.
        split: `"train"`, `"validation"` or `"test"`. A corpus with no splits is all `"train"`.
    """
    if name not in NAMES:
        raise ValueError(f"There is no corpus {name!r}. Choose from {', '.join(NAMES)}.")
    splits = _RUMOUREVAL_PARTS if name == _RUMOUREVAL else _CORPORA[name].splits
    if split not in splits:
        raise ValueError(f"{name} has no split {split!r}. Choose from {', '.join(splits)}.")
    if name == _RUMOUREVAL:
        parts = [_rumoureval(_RUMOUREVAL_PARTS[split])]
    else:
        corpus = _CORPORA[name]
        parts = [corpus.read_file(fetch(f"{corpus.folder}/{f}")) for f in corpus.splits[split]]
    return Rows.joined(f"{name}, {split}", parts)


def _rumoureval(part: str) -> Rows:
    path = local(f"{_RUMOUREVAL}/{_RUMOUREVAL}.tar.xz") or local(_RUMOUREVAL)
    if not path:
        raise FileNotFoundError(
            "RumourEval cannot be downloaded for you. Put its threads and its subtask A files "
            f"in a folder {_RUMOUREVAL}, under a folder that KERAS_BAM_DATA names."
        )
    rows = read(path)
    return rows.keep(found == part for found in rows.columns["part"])
