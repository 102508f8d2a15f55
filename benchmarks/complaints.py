"""How well the top ten complaints match the reasons that people gave, and how fast they come.

The sets are in `reasons/` and `opinions/`, under the folder that `KERAS_BAM_REASONS` names. A row
has a `text`, and `reasons` or `opinions` that have a `category` and a `polarity`.
"""

import functools
import gzip
import json
import os
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer

import keras_bam
from benchmarks.measuring import markdown_table, take_turns
from keras_bam import datasets
from keras_bam.report.complaints.clauses import Clauses
from keras_bam.report.complaints.words import content_words

DEVELOPMENT = ("en-cebab", "en-acos-laptop", "zh-asap-sample", "zh-bdci2018-cars")
FINAL = (
    "en-mcdonalds-complaints",
    "en-semeval16-laptops",
    "zh-dimabsa26-laptop",
    "zh-sighan24-restaurant",
)
_FOLDERS = ("reasons", "opinions")
_TOP, _LEAST_SHARE, _MOST_TEXTS = 10, 0.04, 1_500
_VAGUE = re.compile("general|other|misc|概括|^na$", re.IGNORECASE)
_TIMED, _TIMED_FOR_PEER = 100_000, 3_000

Groups = list[set[int]]


def read_set(name: str) -> tuple[list[str], Groups]:
    """Returns the texts that have a negative reason, and the rows of each reason that counts."""
    paths = (Path(os.environ["KERAS_BAM_REASONS"], kind, f"{name}.jsonl.gz") for kind in _FOLDERS)
    with gzip.open(next(filter(Path.exists, paths))) as lines:
        rows = list(map(json.loads, lines))
    reasons = {}
    for row in rows:
        given = row.get("reasons") or row.get("opinions", [])
        if own := {
            one.get("category") or "other" for one in given if one["polarity"] == "negative"
        }:
            reasons[row["text"]] = own
    texts = random.Random(0).sample(sorted(reasons), min(len(reasons), _MOST_TEXTS))
    counts = Counter(reason for text in texts for reason in reasons[text])
    kept = [r for r, n in counts.items() if n >= _LEAST_SHARE * len(texts) and not _VAGUE.search(r)]
    return texts, [{row for row, text in enumerate(texts) if r in reasons[text]} for r in kept]


def score(groups: Groups, reasons: Groups) -> float:
    """Gives each group to the reason that it matches best, and returns the reasons' mean F1."""

    def f1(found: set[int], truth: set[int]) -> float:
        return 2 * len(found & truth) / (len(found) + len(truth))

    joined: dict[int, set[int]] = defaultdict(set)
    for group in groups:
        joined[int(np.argmax([f1(group, reason) for reason in reasons]))] |= group
    return 100 * float(np.mean([f1(joined[n], reason) for n, reason in enumerate(reasons)]))


def ours(texts: list[str]) -> Groups:
    """The ready-made model's complaints."""
    return [set(one.rows) for one in keras_bam.pretrained().complaints(texts, top=_TOP)]


def nmf(texts: list[str]) -> Groups:
    """NMF on the TF-IDF of content words. A text goes to its largest topic."""
    vectorizer = TfidfVectorizer(analyzer=lambda text: filter(None, content_words(text)), min_df=2)
    topics = NMF(_TOP, random_state=0, max_iter=500).fit_transform(vectorizer.fit_transform(texts))
    return _groups(topics.argmax(axis=1), np.arange(len(texts)))


def k_means(texts: list[str], rows: np.ndarray | None = None) -> Groups:
    """K-means on MiniLM's embeddings: the English model, or for Chinese the multilingual one."""
    is_english = sum(map(str.isascii, texts)) > len(texts) / 2
    encoder = _encoder(
        "all-MiniLM-L6-v2" if is_english else "paraphrase-multilingual-MiniLM-L12-v2"
    )
    clusters = KMeans(_TOP, n_init=3, random_state=0).fit_predict(encoder(texts))
    return _groups(clusters, np.arange(len(texts)) if rows is None else rows)


def k_means_on_clauses(texts: list[str]) -> Groups:
    """The same, on the clauses that the ready-made model finds negative."""
    clauses = Clauses.from_texts(texts)
    kept = (keras_bam.pretrained().answer(clauses.distinct).numbers == 0)[clauses.numbers]
    return k_means([clauses.distinct[n] for n in clauses.numbers[kept]], clauses.rows[kept])


def _groups(clusters: np.ndarray, rows: np.ndarray) -> Groups:
    return [set(rows[clusters == number].tolist()) for number in np.unique(clusters)]


@functools.cache
def _encoder(name: str) -> Callable[[list[str]], np.ndarray]:
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(f"sentence-transformers/{name}")
    model = transformers.AutoModel.from_pretrained(f"sentence-transformers/{name}")

    @torch.inference_mode()
    def encode(texts: list[str]) -> np.ndarray:
        vectors = np.zeros((len(texts), model.config.hidden_size), np.float32)
        order = np.argsort(list(map(len, texts)))
        for rows in np.array_split(order, len(texts) // 32 + 1):
            batch = [texts[row] for row in rows]
            inputs = tokenizer(
                batch, padding=True, truncation=True, max_length=128
            ).convert_to_tensors("pt")
            sums = (model(**inputs)[0] * inputs["attention_mask"][..., None]).sum(1)
            vectors[rows] = torch.nn.functional.normalize(sums).numpy()
        return vectors

    return encode


def print_quality(
    names: tuple[str, ...], systems: dict[str, Callable[[list[str]], Groups]]
) -> None:
    """Prints each system's score on each set, and the share of the texts that ours covers."""
    sets = list(map(read_set, names))
    rows = {title: [score(find(x), y) for x, y in sets] for title, find in systems.items()}
    rows["Covered by our top ten, %"] = [100 * len(set().union(*ours(x))) / len(x) for x, _ in sets]
    lines = [[title, *(f"{v:.1f}" for v in [*row, np.mean(row)])] for title, row in rows.items()]
    print(markdown_table(["", *names, "mean"], lines), end="\n\n", flush=True)


def print_speed() -> None:
    """Prints the time for many reviews. The peer is timed on fewer, and its time is scaled."""
    texts = [*datasets.load("shopping").texts, *datasets.load("waimai").texts]
    # A clause is read only once, so each repeat is made to differ in every clause.
    texts += [re.sub(r"(?=[，。！,.!]|$)", "啊", text) for text in texts]
    texts = random.Random(0).sample(texts, _TIMED)
    k_means(texts[:_TOP]), ours(texts[:_TOP])
    works = functools.partial(ours, texts), functools.partial(k_means, texts[:_TIMED_FOR_PEER])
    own, peer = take_turns(*works, repeats=1)
    theirs = peer.wall * _TIMED / _TIMED_FOR_PEER
    figures = [f"{own.wall:.1f}", f"{theirs:.0f}", f"{theirs / own.wall:.0f}"]
    print(markdown_table([f"{_TIMED:,} reviews, s", "MiniLM and k-means, s", "ratio"], [figures]))


def main() -> None:
    """Prints the tables."""
    peers = {"NMF": nmf, "k-means, whole texts": k_means, "k-means, clauses": k_means_on_clauses}
    print_quality(FINAL, {"keras_bam": ours} | peers)
    print_speed()
