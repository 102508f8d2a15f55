"""What a saved model and its exports give away about a training text."""

import io
import json
import random
import zipfile

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_bam
from keras_bam.core import privacy
from keras_bam.text.discovery import discover_vocabulary
from tests.quick import quick_bam
from tests.reviews import reviews

TEXTS, LABELS = reviews(200)
SECRET = "Zebedee Quixley, Zebedee again, has psoriasis. 欧阳翀昇患癫痫"


PIECES = "1|22|333| |-|) (|.|@|a|com|www.|http://|/|一|二 三四|好".split("|")


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_the_prefilter_lets_no_personal_detail_through(text):
    has_detail = any(not match["ordinary"] for match in privacy._PII.finditer(text))
    assert (privacy.redact(text) != text) == (privacy.mask(text) != text) == has_detail


def traces(tokens):
    """Every model has the ready-made model's tokens, so those tell nothing."""
    own = set(tokens) - set(keras_bam.pretrained().vocabulary.tokens)
    return [t for t in own if (len(t) > 3 and t.strip("'") in SECRET.lower()) or t in [*"翀昇癫"]]


def test_no_file_has_a_token_that_only_one_text_and_its_copies_have(tmp_path):
    model = keras_bam.build_bam()
    model.fit([*TEXTS, SECRET, SECRET.upper()], [*LABELS, *LABELS[:2]], None, 1, 0, None, 0)
    assert traces(model.vocabulary.tokens) == []
    tables = (model.export(tmp_path, "tflite") / "tokenizer.json").read_text("utf-8")
    assert traces(json.loads(tables)["tokens"]) == []
    assert "翀" not in tables


def test_a_student_keeps_no_token_that_only_one_text_and_its_parts_have(model):
    texts = [*TEXTS[:10], f"{TEXTS[0]}{TEXTS[-1]} {SECRET}"]
    student = keras_bam.distil(
        model, texts, student=quick_bam(), augment_to=400, epochs=1, verbose=0
    )
    assert student.vocabulary.tokens != model.vocabulary.tokens
    assert traces(student.vocabulary.tokens) == []


def test_the_vocabulary_does_not_follow_the_order_of_texts_or_of_their_words():
    texts = [text.replace("，", " ").split() for text in (*TEXTS, SECRET, f"{SECRET} too")]
    rng = random.Random(0)
    shuffled = [rng.sample(words, len(words)) for words in rng.sample(texts, len(texts))]
    first, second = (discover_vocabulary(list(map(", ".join, t)), 500) for t in (texts, shuffled))
    assert first.get_config() == second.get_config()


@pytest.mark.parametrize("kind", ["model", "bdpt"])
def test_the_file_has_only_sorted_hashes_for_the_texts(request, kind, tmp_path):
    model = request.getfixturevalue(kind)
    model.save(tmp_path / "m.keras")
    with zipfile.ZipFile(tmp_path / "m.keras") as archive:
        saved = h5py.File(io.BytesIO(archive.read("model.weights.h5")))["vars"]
    lists = {name for name in saved if saved[name].ndim}
    assert {"hashes", "trained"} <= lists <= {"hashes", "trained", "pseudo_hashes"}
    for hashes in (saved[name][...] for name in lists):
        np.testing.assert_array_equal(hashes, np.unique(hashes))
