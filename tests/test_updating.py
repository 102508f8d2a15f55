"""Starting from the ready-made model, and going on from a trained one."""

import random

import keras
import numpy as np
import pytest

import keras_bam
from keras_bam.bam import transfer
from tests.quick import quick_bam
from tests.reviews import THEMES, reviews

NEW_WORDS = {"zorbly": "positive", "quaffish": "negative"}


def labels_of(model, texts):
    return [result.label for result in model.classify(texts)]


def with_new_words():
    pairs = [(f"The {t} was {w}.", y) for t in THEMES["phone"] for w, y in NEW_WORDS.items()]
    return [text for text, _ in pairs], [label for _, label in pairs]


def test_few_labels_are_enough_for_words_that_they_lack_whatever_the_classes_are_called():
    texts, labels = reviews(40)
    model = keras_bam.build_bam()
    model.fit(texts, [{"negative": 1, "positive": 0}[label] for label in labels], verbose=0)

    new = ["A filthy and noisy hotel", "I love it, highly recommended", "服务很周到", "又贵又难吃"]
    assert labels_of(model, new) == [1, 0, 0, 1]


def test_it_learns_classes_that_are_not_about_sentiment():
    def rows(seed):
        texts = reviews(200, seed)[0]
        return texts, [next(k for k, v in THEMES.items() if any(w in t for w in v)) for t in texts]

    model = keras_bam.build_bam()
    model.fit(*rows(0), epochs=5, verbose=0)

    assert model.evaluate(*rows(1)).accuracy > 0.98


def test_a_saved_model_does_not_need_the_ready_made_one(model, saved, monkeypatch, tmp_path):
    monkeypatch.setattr(transfer, "ready_made", lambda: pytest.fail("It was opened."))
    loaded, texts = keras_bam.load(saved), reviews(20, seed=3)[0]

    np.testing.assert_allclose(loaded.predict(texts), model.predict(texts), atol=1e-6)
    loaded.fit(*with_new_words(), epochs=1, verbose=0)


@pytest.mark.parametrize("pretrained", [True, False])
def test_a_later_fit_learns_new_words_and_corrections_and_keeps_the_rest(pretrained, saved):
    model, others = keras_bam.load(saved) if pretrained else quick_bam(), reviews(300, seed=1)
    if not pretrained:
        model.fit(*reviews(600), verbose=0)
    before = model.evaluate(*others).accuracy
    corrections = [f"The {thing} was wicked bad." for thing in THEMES["film"]]
    texts, labels = with_new_words()
    opposites = [model.classes[1 - number] for number in model.answer(corrections).numbers]

    model.fit(texts + corrections, labels + opposites, verbose=0)

    assert labels_of(model, corrections) == opposites
    assert labels_of(model, [f"The actor was {w}." for w in NEW_WORDS]) == [*NEW_WORDS.values()]
    assert model.evaluate(*others).accuracy >= before - 0.005


def test_a_failed_later_fit_takes_its_new_words_back(saved):
    def fail(epoch, logs):
        raise KeyboardInterrupt

    model, (texts, labels) = keras_bam.load(saved), with_new_words()
    before, size = model.predict(texts), len(model.vocabulary)

    with pytest.raises(KeyboardInterrupt):
        model.fit(texts, labels, callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=fail)])

    assert len(model.vocabulary) == size
    np.testing.assert_array_equal(model.predict(texts), before)


@pytest.mark.parametrize("with_old_rows", [True, False])
def test_an_unlabelled_text_that_gets_a_label_is_counted_once(with_old_rows):
    pairs = random.Random(0).sample(list(dict(zip(*reviews(400), strict=True)).items()), 300)
    texts, labels = map(list, zip(*pairs, strict=True))

    def total(**first):
        model, start = quick_bam(), 0 if with_old_rows else 100
        model.fit(texts[:100], labels[:100], epochs=1, validation_split=0, verbose=0, **first)
        model.fit(texts[start:], labels[start:], epochs=1, validation_split=0, verbose=0)
        return model.network.get_layer("evidence").counts[0].numpy().sum()

    assert total(unlabelled=texts[100:]) == pytest.approx(total(), rel=0.02)


def test_train_goes_on_from_a_model(run, saved, tmp_path):
    data, later = tmp_path / "new.csv", tmp_path / "later.keras"
    data.write_text(
        "\n".join(map(",".join, [("text", "label"), *zip(*with_new_words(), strict=True)]))
    )

    assert (
        "its own options"
        in run("train", data, "--from", saved, "--no-pretrained", "-o", later, status=1).err
    )
    run("train", data, "--from", saved, "-o", later)

    texts = ["The plot was quaffish.", "The plot was zorbly.", "早餐非常糟糕。"]
    assert labels_of(keras_bam.load_predictor(later), texts) == ["negative", "positive", "negative"]
