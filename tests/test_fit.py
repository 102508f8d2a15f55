import random

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_bam
from keras_bam.text.tokenizer import Tokenizer
from tests.files import write
from tests.optional import needs_gensim
from tests.quick import QUICK, quick_bam
from tests.reviews import reviews

TEXTS, LABELS = reviews(200)
TEST = reviews(200, seed=1)


def fitted(*data, options=None, **arguments):
    """With no options, a quick model. With any, even `{}`, the default with those."""
    model = quick_bam() if options is None else keras_bam.build_bam(**options)
    model.fit(*data or (TEXTS, LABELS), verbose=0, **arguments)
    return model


def noise(rows):
    """Texts of rare words, whose labels have nothing to do with them."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefgh", k=6)) for _ in range(rows * 2)]
    return [" ".join(rng.sample(words, 8)) for _ in range(rows)], rng.choices([0, 1], k=rows)


def test_training_reports_on_standard_error_and_stops_by_itself(capsys):
    model = keras_bam.build_bam()
    history = model.fit(*noise(400))

    out, err = capsys.readouterr()
    assert out == ""
    assert isinstance(history, keras.callbacks.History)
    assert len(history.epoch) < 10
    assert f"Held-out accuracy {model.held_out.accuracy:.1%} (95% interval" in err
    for words in ("epoch 1", "macro-F1", "majority baseline", "recall"):
        assert words in err


def test_noise_is_not_reported_as_skill_however_often_it_is_copied_or_fitted(tmp_path):
    texts, labels = noise(1000)
    copies = texts + [text.upper() + "!" for text in texts], labels * 2
    fitted(*copies, epochs=1).save(tmp_path / "noise.keras")
    model = keras_bam.load(tmp_path / "noise.keras")
    counts = model.network.get_layer("evidence").counts[0]
    before = counts.numpy()

    history = model.fit(*copies, epochs=1, verbose=0)

    np.testing.assert_allclose(counts.numpy(), before, atol=1e-4)
    assert history.history["accuracy"][0] < 0.65
    assert model.held_out.rows == pytest.approx(100, abs=2)
    assert model.held_out.accuracy < 0.65


def test_the_seed_decides_the_model_and_the_program_s_own_is_left_alone():
    state = random.getstate()
    first, again, other = (
        fitted(options={"seed": seed}, epochs=1, validation_split=0).predict(TEST[0])
        for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).any()
    assert random.getstate() == state


def test_a_rare_class_is_found():
    model = fitted(*reviews(1500, negative_share=0.05), options={})
    assert model.held_out.by_class["negative"].rows >= 7
    assert model.evaluate(*TEST).by_class["negative"].recall > 0.7


def test_numbers_as_labels_of_three_classes_from_a_dataset():
    texts = TEXTS + [f"parcel {a} on {b}" for a in ("came", "left", "sent") for b in "abcdefgh"]
    labels = [{"negative": -1, "positive": 10}[label] for label in LABELS] + [2] * 24
    model = fitted(tf.data.Dataset.from_tensor_slices((texts, labels)).batch(16))
    results = model.classify([TEST[0][0], "parcel sent on z", TEST[0][-1]])
    assert model.classes == [-1, 2, 10]
    assert [(r.label, type(r.label)) for r in results] == [(-1, int), (2, int), (10, int)]


def test_keras_s_arguments_keep_their_meaning(tmp_path):
    checkpoint = keras.callbacks.ModelCheckpoint(tmp_path / "epoch{epoch}.keras")
    model = quick_bam()
    model.compile(keras.optimizers.SGD(0.1))
    checks = TEST[0][:30], TEST[1][:30]

    # 200 rows in batches of 199 leave a last batch of one.
    history = model.fit(TEXTS, LABELS, 199, 3, 0, [checkpoint], validation_data=checks)

    assert history.epoch == [0, 1, 2]
    assert model.optimizer.iterations.numpy() == 6
    assert len(history.history["val_accuracy"]) == 3
    assert model.held_out.rows == len(set(checks[0]) - set(TEXTS))
    assert keras_bam.load(tmp_path / "epoch2.keras").predict(["好"]).shape == (1, 2)


def test_one_hot_labels_and_the_rows_of_a_file_train_as_plain_labels_do(tmp_path):
    expected, numbers = fitted(epochs=1).predict(TEXTS), np.array(LABELS) == "positive"
    table = keras.utils.to_categorical(numbers)
    one_hot = fitted(TEXTS, table, epochs=1)
    assert one_hot.classes == [0, 1]
    np.testing.assert_array_equal(one_hot.predict(TEXTS), expected)
    accuracy = one_hot.evaluate(TEXTS, numbers.astype(int)).accuracy
    assert one_hot.evaluate(TEXTS, table.tolist()).accuracy == accuracy
    dataset = tf.data.Dataset.from_tensor_slices((TEXTS, table))
    assert one_hot.evaluate(dataset).accuracy == one_hot.evaluate(dataset.batch(2)).accuracy

    data = write(
        tmp_path / "a.csv", [("text", "label"), *zip(TEXTS, LABELS, strict=True), ("", "")]
    )
    from_file = fitted(keras_bam.read(data), epochs=1)
    np.testing.assert_array_equal(from_file.predict(TEXTS), expected)
    assert from_file.evaluate(keras_bam.read(data)).accuracy == accuracy


def fail_in_the_second_epoch(model, *data):
    callback = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, _: 1 / (epoch - 1))
    with pytest.raises(ZeroDivisionError):
        model.fit(*data, callbacks=[callback], verbose=0)


def test_a_fit_that_fails_leaves_the_model_as_it_was():
    model, untouched = quick_bam(), fitted(epochs=1)
    fail_in_the_second_epoch(model, *noise(100))
    assert (model.classes, model.weights) == ([], [])
    model.fit(TEXTS, LABELS, epochs=1, verbose=0)

    fail_in_the_second_epoch(model, *TEST)
    assert model.get_config() == untouched.get_config()
    for own in (model, untouched):
        assert own.evaluate(*TEST).learnt < 10
    for ours, theirs in zip(model.optimizer.variables, untouched.optimizer.variables, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    np.testing.assert_array_equal(model.predict(TEST[0]), untouched.predict(TEST[0]))


def test_texts_are_tokenised_once(monkeypatch):
    read, tokenize = [], Tokenizer.__call__
    monkeypatch.setattr(
        Tokenizer, "__call__", lambda t, texts: read.extend(texts) or tokenize(t, texts)
    )
    texts = list(dict.fromkeys(TEXTS + TEST[0]))
    fitted(texts[:200], LABELS, options={}, unlabelled=texts[200:], epochs=1)
    assert sorted(filter(set(texts).__contains__, read)) == sorted(texts)


def test_labels_that_were_corrected_replace_the_old_ones_in_the_counts():
    model, wrong = quick_bam(), LABELS[::-1]
    counts = []
    for labels in (LABELS, wrong, LABELS):
        model.fit(TEXTS, labels, epochs=1, validation_split=0, verbose=0)
        counts.append(model.network.get_layer("evidence").counts[0].numpy())
    assert not np.allclose(counts[0], counts[1])
    np.testing.assert_allclose(counts[0], counts[2], atol=1e-4)


def test_a_later_fit_goes_on_from_the_first():
    model = fitted(epochs=1)
    vocabulary, steps = model.vocabulary, model.optimizer.iterations.numpy()
    loss = model.evaluate(*TEST).loss

    model.fit(*reviews(400, seed=2), epochs=2, verbose=0)

    assert model.vocabulary is vocabulary
    assert model.optimizer.iterations.numpy() > 2 * steps
    assert model.evaluate(*TEST).loss < loss
    with pytest.raises(ValueError, match="'neutral' is not among"):
        model.fit(["好"], ["neutral"])


def test_class_weight_is_keyed_by_label():
    texts, labels = noise(300)
    model = fitted(texts, [["no", "yes"][y] for y in labels], class_weight={"yes": 20}, epochs=3)
    assert np.mean([result.label == "yes" for result in model.classify(noise(100)[0])]) > 0.9


def test_rows_of_no_weight_teach_nothing():
    texts, labels = reviews(600, seed=3)
    wrong = [{"negative": "positive", "positive": "negative"}[label] for label in labels]
    weights = [1] * 200 + [0] * 600
    model = fitted(TEXTS + texts, LABELS + wrong, sample_weight=weights, epochs=4)
    assert model.evaluate(*TEST).accuracy > 0.85


def test_another_back_end_is_named(monkeypatch):
    monkeypatch.setattr(keras.backend, "backend", lambda: "jax")
    with pytest.raises(RuntimeError, match=r"on jax.*KERAS_BACKEND=tensorflow"):
        keras_bam.build_bam()


def test_two_rows_are_enough_to_run():
    model = fitted(["好", "差"], [True, False], options={})
    assert model.held_out is None
    assert model.classes == [False, True]
    assert np.isfinite(model.predict(["好", "差"])).all()


@needs_gensim
def test_the_paper_s_preset_is_the_model_as_printed():
    model = fitted(options={"preset": "paper"}, epochs=25)
    layer = model.network.get_layer
    assert layer("embedding").output_dim == 50
    assert (layer("topic_model").topics, layer("topic_model").decoder) == (40, "sigmoid")
    assert layer("topic_attention").scale == 1
    assert layer("sentiment_attention").prior_size == 100
    assert not {"context", "evidence"} & {layer.name for layer in model.network.layers}
    assert model.evaluate(*TEST).accuracy > 0.7


@needs_gensim
def test_own_words_and_vectors_without_topics(tmp_path):
    (tmp_path / "glove.txt").write_text("good 1 0 2\nbad -1 0 1\n", encoding="utf-8")
    options = {"words": ["非常不错"], "vectors": tmp_path / "glove.txt", **QUICK}
    model = fitted(options=options, epochs=1)
    assert "非常不错" in model.vocabulary.tokens
    assert model.network.get_layer("embedding").output_dim == 3
    assert model.topics() == []
    assert str(tmp_path) not in model.to_json()


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        ((TEXTS, ["good"] * 200), {}, "only one class, 'good'"),
        ((TEXTS, LABELS[1:]), {}, "200 texts but 199 labels"),
        (([], []), {}, "no texts"),
        ((TEXTS,), {}, "no labels"),
        ((["a", "b"], ["x", None]), {}, "label at index 1 is missing"),
        ((["a", "b"], ["x", 1]), {}, "mix strings"),
        ((["", " "], [0, 1]), {}, "texts are blank"),
        ((["a"] * 300, range(300)), {}, "300 distinct labels"),
        ((TEXTS, LABELS), {"sample_weight": [1]}, "200 texts but 1 sample weights"),
        ((TEXTS, LABELS), {"sample_weight": [-1] * 200}, "not negative"),
        ((TEXTS, LABELS), {"class_weight": {0: 2}}, "label 0 is not among"),
        ((TEXTS, LABELS), {"validation_data": (["a"], ["odd"])}, "'odd' is not among"),
        ((TEXTS, LABELS), {"epochs": 0}, "`epochs` must be at least 1"),
        ((TEXTS, LABELS), {"validation_split": 1}, "`validation_split` must"),
    ],
)
def test_bad_data_is_named_and_leaves_the_model_unfitted(data, arguments, message):
    model = keras_bam.build_bam()
    with pytest.raises(ValueError, match=message):
        model.fit(*data, **arguments)
    assert model.classes == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "best"}, "no preset 'best'"),
        ({"topic": 3}, "no option 'topic'"),
        ({"topics": -1}, "`topics` must be a whole number"),
        ({"words": "大床房"}, "list of strings"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        keras_bam.build_bam(**options)
