"""What people use today. Each peer is tuned on a validation split, then refitted on all."""

import functools
import itertools
import tempfile
from collections.abc import Callable, Iterable
from typing import Any

import fasttext
import rjieba
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC
from sklearn.utils import shuffle

Classifier = Callable[[list[str]], list[str]]
Metric = Callable[[list[str], list[str]], float]
Segmenter = Callable[[str], Iterable[str]]


def spaced(text: str, segment: Segmenter | None = rjieba.cut) -> str:
    """Returns `text` with spaces between its words, as fastText wants it; or as it is."""
    return " ".join(segment(text)) if segment else text


def words(text: str) -> list[str]:
    """Cuts Chinese with rjieba, and English at its spaces."""
    return text.split() if text.isascii() else spaced(text).split()


def svm(
    texts: list[str], labels: list[str], metric: Metric, characters: bool, balanced: bool = False
) -> Classifier:
    """TF-IDF of word 1–2-grams or of character 1–4-grams, under a linear SVM."""
    if characters:
        vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), sublinear_tf=True)
    else:
        vectorizer = TfidfVectorizer(
            tokenizer=words, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True
        )

    def train(features: Any, labels: list[str], cost: float) -> Callable[[Any], list[str]]:
        model = LinearSVC(C=cost, class_weight="balanced" if balanced else None, random_state=0)
        return model.fit(features, labels).predict

    settings = [{"cost": cost} for cost in (0.03, 0.1, 0.3, 1, 3)]
    predict = _tuned(train, settings, vectorizer.fit_transform(texts), labels, metric)
    return lambda texts: predict(vectorizer.transform(texts))


def tuned_fasttext(texts: list[str], labels: list[str], metric: Metric) -> Classifier:
    """Runs fastText with word bigrams, with its epochs and rate chosen."""
    train = functools.partial(train_fasttext, segment=words, wordNgrams=2)
    settings = [{"epoch": e, "lr": lr} for e, lr in itertools.product((5, 25), (0.1, 0.5))]
    return _tuned(train, settings, texts, labels, metric)


def train_fasttext(
    texts: list[str], labels: list[str], segment: Segmenter | None, **settings: Any
) -> Classifier:
    """Trains fastText on raw texts, and returns its classifier of raw texts."""
    lines = [f"__label__{y} {spaced(x, segment)}\n" for x, y in zip(texts, labels, strict=True)]
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        # fastText reads its file in order, so rows sorted by class would ruin it.
        file.writelines(shuffle(lines, random_state=0))
        file.flush()
        model = fasttext.train_supervised(file.name, thread=2, verbose=0, **settings)

    def classify(texts: list[str]) -> list[str]:
        answers, _ = model.predict([spaced(text, segment) for text in texts] if segment else texts)
        return [answer[0].removeprefix("__label__") for answer in answers]

    return classify


def _tuned(
    train: Callable[..., Any], grid: list[dict[str, Any]], x: Any, y: list[str], metric: Metric
) -> Any:
    x_fit, x_check, y_fit, y_check = train_test_split(
        x, y, test_size=0.2, stratify=y, random_state=0
    )
    best = max(grid, key=lambda settings: metric(y_check, train(x_fit, y_fit, **settings)(x_check)))
    return train(x, y, **best)
