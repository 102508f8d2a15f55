import itertools

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import keras_bam
from tests.reviews import THEMES, reviews

TEXTS, LABELS = reviews(200, seed=1)


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_it_learns_both_languages_and_negation(model):
    assert model.classes == ["negative", "positive"]
    assert model.evaluate(TEXTS, LABELS).accuracy > 0.97


def test_predict_classify_evaluate_and_the_network_agree(model):
    probabilities, results = model.predict(TEXTS), model.classify(TEXTS)
    loss, accuracy = model.evaluate(TEXTS, LABELS)
    padded = keras.utils.pad_sequences(model.tokenizer.encode(TEXTS), padding="post")

    assert probabilities.shape == (200, 2)
    close(probabilities.sum(axis=1), 1)
    close([[r.probabilities[c] for c in model.classes] for r in results], probabilities)
    close([r.score for r in results], probabilities.max(axis=1))
    assert accuracy == np.mean([r.label == y for r, y in zip(results, LABELS, strict=True)])
    close(loss, -np.log([r.probabilities[y] for r, y in zip(results, LABELS, strict=True)]).mean())
    assert model.evaluate(TEXTS, LABELS, return_dict=True)["accuracy"] == accuracy
    close(model.network(padded), probabilities)
    close(model(tf.constant(TEXTS)), probabilities)


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        np.array,
        tf.constant,
        lambda texts: np.array(texts, object)[:, None],
        lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
        lambda texts: tf.data.Dataset.from_tensor_slices(texts),
        lambda texts: tf.data.Dataset.from_tensor_slices((texts, LABELS)).batch(7),
    ],
)
def test_texts_come_in_any_container(model, container):
    close(model.predict(container(TEXTS)), model.predict(TEXTS))


def test_one_string_is_one_text_and_none_gives_nothing(model):
    close(model.predict(TEXTS[0]), model.predict(TEXTS[:1]))
    assert model.predict([]).shape == (0, 2)
    assert model.classify([]) == []


@given(
    texts=st.lists(
        st.sampled_from(TEXTS) | st.text() | st.just(TEXTS[0] * 30), min_size=1, max_size=6
    )
)
def test_a_text_scores_the_same_alone_as_in_any_batch(model, texts):
    close(model.predict(texts), np.concatenate([model.predict([text]) for text in texts]))


def test_many_texts_keep_their_order(model):
    close(model.predict(TEXTS * 300), np.tile(model.predict(TEXTS), (300, 1)))


@pytest.mark.parametrize("text", ["", " \r\n", "🦖龘", "zzzqqq", "§§§", None, np.nan, pd.NA])
def test_a_text_with_no_known_token_gets_no_label_and_the_classes_shares(model, text):
    (result,) = model.classify([text])
    assert result.label is None
    assert result.probabilities == pytest.approx({"negative": 0.4, "positive": 0.6})


@pytest.mark.parametrize(
    ("plain", "typed"),
    [
        ("房间非常干净，", "房 間 非常\r\n乾淨🦖,"),
        ("the plot was not good.", "THE ＰＬＯＴ\twas  not 🦖 Good．"),
    ],
)
def test_the_way_a_text_is_typed_changes_nothing(model, plain, typed):
    close(model.predict([typed]), model.predict([plain]))


def test_evaluate_says_how_many_rows_were_trained_on(model):
    texts, labels = reviews(600)
    evaluation = model.evaluate([*texts[:50], "枕头非常不错"], [*labels[:50], "positive"])
    assert evaluation.learnt == 50
    assert "trained on 50 of these 51 rows" in str(evaluation)


def test_the_end_of_the_longest_text_is_read(model):
    filler = "房间和浴室，" * 16_000
    good, bad = model.predict([filler + "非常满意。" * 800, filler + "非常失望。" * 800])
    odds = np.log(good[1] / good[0]) - np.log(bad[1] / bad[0])
    assert odds > 1


def test_topics_are_the_themes(model):
    topics = model.topics()
    assert {len(topic.words) for topic in topics} == {10}
    assert all(len({*a.words} & {*b.words}) < 5 for a, b in itertools.combinations(topics, 2))
    assert sum(topic.share for topic in topics) == pytest.approx(1, abs=0.01)
    for theme in THEMES.values():
        assert any(topic.words[0] in theme for topic in topics)
    assert not {"the", "and", "were", "还有", ","} & {w for topic in topics for w in topic.words}


def test_topics_are_alive_and_reach_the_answer(model):
    network = model.network
    topic_model, attention = map(network.get_layer, ("topic_model", "topic_attention"))
    ids = keras.utils.pad_sequences(model.tokenizer.encode(TEXTS), padding="post")
    probe = keras.Model(network.input, [topic_model.output[0], attention.output[1], network.output])
    with tf.GradientTape() as tape:
        mixtures, alpha, probabilities = probe(ids)
        answer = tf.math.log(probabilities[:, 0])

    assert len(set(mixtures.numpy().argmax(axis=1))) >= 4
    assert alpha.numpy()[ids > 0].max(axis=1).mean() > 3 / 16
    assert tape.gradient(answer, attention.kernel).numpy().any()


@pytest.mark.parametrize(
    ("texts", "error", "message"),
    [
        (["好", "好" * 100_001], ValueError, "index 1 has 100,001 characters.*limit is 100,000"),
        (["好", 3], TypeError, "index 1 is 3"),
        (["好".encode("gbk")], ValueError, "index 0 is not UTF-8"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), TypeError, "one column, not a DataFrame"),
        ({"review": ["x"]}, ValueError, 'reads {"text": ...}, but got'),
        (None, TypeError, "not a NoneType"),
        (tf.data.Dataset.from_tensors("x").repeat(), ValueError, "never ends"),
    ],
)
def test_bad_texts_are_named(model, texts, error, message):
    with pytest.raises(error, match=message):
        model.predict(texts)


def test_a_label_that_the_model_lacks_is_named(model):
    with pytest.raises(ValueError, match=r"'neutral' is not among.*'negative', 'positive'"):
        model.evaluate(["好"], ["neutral"])


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.predict(["好"]),
        lambda model: model.classify(["好"]),
        lambda model: model.evaluate(["好"], [1]),
        lambda model: model.topics(),
        lambda model: model.save("never.keras"),
        lambda model: model(tf.constant(["好"])),
    ],
)
def test_an_unfitted_model_says_what_to_do(use):
    with pytest.raises(RuntimeError, match=r"not fitted.*Call `fit"):
        use(keras_bam.build_bam())
