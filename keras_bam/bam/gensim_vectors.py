"""Word vectors through gensim: learnt by skip-gram, or read from a file."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from gensim.models import FastText, KeyedVectors, Word2Vec
from gensim.models.fasttext import load_facebook_vectors

from keras_bam.core.characters import fold
from keras_bam.text.vocabulary import Vocabulary

# Passes are made until about this many tokens have been read, which bounds the time.
_TOKEN_BUDGET = 4_000_000
_MAX_PASSES = 10
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


def skip_gram_vectors(
    texts: Sequence[np.ndarray], vocabulary: Vocabulary, method: str, size: int, seed: int
) -> np.ndarray:
    """Returns skip-gram vectors of shape `(len(vocabulary), size)`.

    Args:
        texts: The ids of each text.
        vocabulary: What the ids stand for.
        method: `"fasttext"` or `"word2vec"`.
        size: The width of a vector.
        seed: Seeds the training.
    """
    passes = _TOKEN_BUDGET / sum(map(len, texts))
    tokens = np.array(vocabulary.tokens, object)
    sentences = [tokens[ids].tolist() for ids in texts[:: math.ceil(1 / passes)]]
    settings = {
        "vector_size": size,
        "sg": 1,
        "min_count": 1,
        "epochs": min(math.ceil(passes), _MAX_PASSES),
        "seed": seed,
        "workers": 1,  # With more, the result depends on how the threads interleave.
    }
    if method == "word2vec":
        vectors = Word2Vec(sentences, **settings).wv
    else:
        # A Chinese character means about as much as four letters.
        spelt = np.mean([word[-1] in vocabulary.letters for text in sentences for word in text])
        shortest, longest = (3, 5) if spelt > 0.5 else (1, 2)
        vectors = FastText(sentences, min_n=shortest, max_n=longest, bucket=2**17, **settings).wv
    return _table(vectors, vocabulary, np.unique(np.concatenate(texts)).tolist())


def read_vectors(path: str | os.PathLike[str], vocabulary: Vocabulary) -> np.ndarray:
    """Returns the vectors that a word2vec, GloVe or fastText file has for `vocabulary`."""
    path = Path(path)
    if not path.is_file():
        raise FileNotFoundError(
            f"`vectors` must be 'svd', 'fasttext', 'word2vec' or a file. There is no file {path}."
        )
    try:
        vectors = _open_vectors(path)
    except (ValueError, TypeError, EOFError, NotImplementedError) as error:
        raise ValueError(
            f"{path} cannot be read as word2vec, GloVe or fastText vectors ({error}). "
            "Text files must be UTF-8, and binary ones must be named .bin."
        ) from error
    table = _table(vectors, vocabulary, range(1, len(vocabulary)))
    if not table.any():
        raise ValueError(f"{path} has none of the texts' words. Is it for another language?")
    return table


def _open_vectors(path: Path) -> KeyedVectors:
    with path.open("rb") as file:
        first_line = file.readline(100)
    if first_line.startswith(_FASTTEXT_MAGIC):
        return load_facebook_vectors(str(path))
    has_header = len(first_line.split()) == 2
    return KeyedVectors.load_word2vec_format(
        str(path), binary=path.suffix.lower() == ".bin", no_header=not has_header
    )


def _table(vectors: KeyedVectors, vocabulary: Vocabulary, ids: Iterable[int]) -> np.ndarray:
    """Returns a row for each token: for `ids`, their vectors; for others, zeros."""
    table = np.zeros((len(vocabulary), vectors.vector_size), np.float32)
    for index, key in _keys(vectors, vocabulary, ids):
        table[index] = vectors[key]
    return table


def _keys(
    vectors: KeyedVectors, vocabulary: Vocabulary, ids: Iterable[int]
) -> Iterator[tuple[int, str]]:
    # Files list frequent words first: "Paris" serves for "paris" if it is the commoner.
    spellings = {fold(key): key for key in reversed(vectors.index_to_key) if key}
    for index in ids:
        key = spellings.get(vocabulary.tokens[index], vocabulary.tokens[index])
        if key in vectors:
            yield index, key
