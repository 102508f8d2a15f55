"""The word vectors that a BAM starts from."""

import sys

import numpy as np
import pytest

from keras_bam.bam.vectors import word_vectors
from keras_bam.core.options import BamOptions
from tests.optional import needs_gensim
from tests.test_text import TOKENIZER, VOCABULARY


def vectors_from(source, texts=()):
    options = BamOptions(vectors=source, embedding_size=8)
    return word_vectors(TOKENIZER.encode(texts), VOCABULARY, options)


@pytest.mark.parametrize("texts", [[""], ["wifi"], ["wifi", "like"], ["wifi wifi"], ["wifi like"]])
def test_vectors_of_almost_no_text_are_finite(texts):
    assert np.isfinite(vectors_from("svd", texts)).all()


def test_without_gensim_the_error_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(ImportError, match="conda-forge gensim"):
        vectors_from("fasttext", ["wifi like"])


@pytest.mark.parametrize(
    "method", ["svd", *(pytest.param(m, marks=needs_gensim) for m in ("fasttext", "word2vec"))]
)
def test_learnt_vectors_put_words_of_one_context_together(method):
    rng = np.random.default_rng(0)
    groups = [["房间", "服务", "干净"], ["like", "sleep", "wifi"]]
    texts = [" ".join(rng.choice(groups[i % 2], 8)) for i in range(2000)]
    vectors = vectors_from(method, texts)
    room, service, sleep = (vectors[VOCABULARY.tokens.index(w)] for w in ("房间", "服务", "sleep"))
    assert room @ service > 0 > room @ sleep


@needs_gensim
@pytest.mark.parametrize(
    ("name", "settings"),
    [("w2v.txt", {}), ("w2v.bin", {"binary": True}), ("glove.txt", {"write_header": False})],
)
def test_vectors_are_read_from_files(tmp_path, name, settings):
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(3)
    vectors.add_vectors(["房間", "other", "WiFi"], [[3, 0, 1], [9, 9, 9], [1, 2, 1]])
    vectors.save_word2vec_format(str(tmp_path / name), **settings)

    table = vectors_from(tmp_path / name)

    rows = [VOCABULARY.tokens.index(word) for word in ("房间", "wifi")]
    np.testing.assert_allclose(table[rows] * (2 / 3) ** 0.5, [[1, -1, 0], [-1, 1, 0]], atol=1e-6)
    assert not np.delete(table, rows, axis=0).any()


@needs_gensim
def test_a_fasttext_model_gives_vectors_to_words_that_it_never_saw(tmp_path):
    from gensim.models.fasttext import FastText, save_facebook_model

    model = FastText([["sleeps", "liked"]], vector_size=4, min_count=1, bucket=50)
    save_facebook_model(model, str(tmp_path / "model.bin"))
    assert vectors_from(tmp_path / "model.bin")[VOCABULARY.tokens.index("sleep")].any()


@needs_gensim
@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "cannot be read"), (b"not vectors at all", "cannot be read"), (b"zzz 1 2\n", "none of")],
)
def test_a_useless_vector_file_is_refused(tmp_path, content, message):
    (tmp_path / "vectors.txt").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        vectors_from(tmp_path / "vectors.txt")
