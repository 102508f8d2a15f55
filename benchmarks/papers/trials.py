"""One model of the BAM paper's tables, trained and scored."""

import functools
import warnings
from collections import Counter
from typing import Any

import keras
import numpy as np
from gensim.models import FastText, Word2Vec
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.svm import LinearSVC

import keras_bam
from benchmarks import corpora
from benchmarks.papers.networks import Design, build
from benchmarks.papers.splits import split
from keras_bam.text import chinese
from keras_bam.text.discovery import discover_vocabulary
from keras_bam.text.tokenizer import Tokenizer
from keras_bam.training import batching
from keras_bam.training.plan import Shuffler

DEPARTURES: dict[str, dict[str, Any]] = {
    "default": {},
    "no evidence": {"evidence": False},
    "no convolution": {"context_size": 0},
    "printed topic model": {"topic_model": "paper"},
    "no topics": {"topics": 0},
}
_MOST_WORDS = 150
_VECTOR_SIZE = 50


def svm(corpus: str, seed: int) -> dict[str, float]:
    """A linear SVM on a bag of words, with its C chosen on a tenth of the training rows."""
    warnings.simplefilter("ignore")
    fold, (training, test) = split(corpus, seed), _words(corpus, seed, "jieba")
    bags = CountVectorizer(analyzer=list, binary=True)
    tenth = ShuffleSplit(1, test_size=0.1, random_state=0)
    model = GridSearchCV(LinearSVC(random_state=0), {"C": [0.01, 0.03, 0.1, 0.3, 1]}, cv=tenth)
    model.fit(bags.fit_transform(training), corpora.columns(fold.train)[1])
    return _scores(fold, model.predict(bags.transform(test)))


def network(corpus: str, seed: int, design: Design) -> dict[str, float]:
    """Trains until the loss on a tenth of the training rows has not fallen for two epochs."""
    keras.backend.clear_session()
    keras.utils.set_random_seed(seed)
    fold, words = split(corpus, seed), _words(corpus, seed, design.tokens)
    numbers, vectors = _vectors(corpus, seed, design.tokens, design.vectors)
    training, test = (
        [np.array([numbers.get(w, 1) for w in text[:_MOST_WORDS]] or [1], "i") for text in part]
        for part in words
    )
    classes, truth = np.unique(corpora.columns(fold.train)[1], return_inverse=True)
    model, held, shuffler = build(design, vectors, len(classes)), len(truth) // 10, Shuffler(seed)
    model.compile(keras.optimizers.Adam(2e-3), "sparse_categorical_crossentropy", jit_compile=False)
    model.fit(
        _batches(training[held:], truth[held:], 64, shuffler),
        validation_data=_batches(training[:held], truth[:held], 256),
        epochs=20,
        callbacks=[keras.callbacks.EarlyStopping(patience=2, restore_best_weights=True), shuffler],
        shuffle=False,
        verbose=0,
    )
    probabilities = model.predict(keras.utils.pad_sequences(test, padding="post"), 256, verbose=0)
    return _scores(fold, classes[probabilities.argmax(axis=1)])


def ours(corpus: str, seed: int, departure: str) -> dict[str, float]:
    """The package's BAM, with one of its departures from the paper undone."""
    return _fit(
        keras_bam.build_bam(
            seed=seed, pretrained=False, vectors="fasttext", **DEPARTURES[departure]
        ),
        split(corpus, seed),
    )


def bert(corpus: str, seed: int) -> dict[str, float]:
    """bert-base-chinese for one epoch, on up to 96 tokens of each text."""
    warnings.simplefilter("ignore")
    model = keras_bam.build_bdpt(preset="bert", max_length=96, seed=seed)
    return _fit(model, split(corpus, seed), epochs=1, validation_split=0)


def _fit(model: Any, fold: corpora.Fold, **fitting: Any) -> dict[str, float]:
    model.fit(*corpora.columns(fold.train), verbose=0, **fitting)
    numbers = model.predict(corpora.columns(fold.test)[0]).argmax(axis=1)
    return _scores(fold, [model.classes[number] for number in numbers])


def _scores(fold: corpora.Fold, answers: Any) -> dict[str, float]:
    truth = corpora.columns(fold.test)[1]
    return {
        "accuracy": accuracy_score(truth, answers),
        "f1": f1_score(truth, answers, average="macro"),
    }


@functools.cache
def _words(corpus: str, seed: int, tokens: str) -> list[list[list[str]]]:
    """Returns the words of the training texts, and of the test texts."""
    fold = split(corpus, seed)
    parts = [corpora.columns(rows)[0] for rows in (fold.train, fold.test)]
    if tokens == "jieba":
        return [[list(filter(str.strip, chinese.segment(text))) for text in p] for p in parts]
    vocabulary = discover_vocabulary(parts[0], 50_000)
    encode = Tokenizer(vocabulary).encode
    return [[[vocabulary.tokens[i] for i in ids] for ids in encode(part)] for part in parts]


@functools.cache
def _vectors(corpus: str, seed: int, tokens: str, method: str) -> tuple[dict[str, int], np.ndarray]:
    """Returns the ids of words seen twice in training, from 2, and skip-gram vectors for them."""
    texts = _words(corpus, seed, tokens)[0]
    known = [word for word, n in Counter(w for text in texts for w in text).items() if n > 1]
    settings = {"vector_size": _VECTOR_SIZE, "sg": 1, "min_count": 2, "seed": seed, "workers": 1}
    if method == "word2vec":
        model = Word2Vec(texts, **settings)
    else:
        model = FastText(texts, min_n=1, max_n=2, bucket=2**17, **settings)
    vectors = model.wv[known] - model.wv[known].mean(axis=0)
    return {word: n for n, word in enumerate(known, 2)}, np.pad(vectors, [(2, 0), (0, 0)])


def _batches(ids: list[np.ndarray], truth: np.ndarray, size: int, *shuffler: Shuffler) -> Any:
    ones = np.ones(len(ids), np.float32)
    dataset = batching.batches(ids, ({}, truth, ones), np.arange(len(ids)), size, 2**17, *shuffler)
    return dataset.map(lambda inputs, targets, _: (inputs["ids"], targets))
