"""Learning from unlabelled texts, from probabilities and from a teacher."""

import json
import sqlite3

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import keras_bam
from keras_bam.distillation import teacher_cache
from keras_bam.distillation.augmentation import augment
from tests.berts import WIDTH, random_weights, write_bert
from tests.files import write
from tests.quick import quick_bam
from tests.reviews import reviews

TEXTS, LABELS = reviews(300, seed=5)
NEW, NEW_LABELS = reviews(100, seed=6)


def write_classifier(folder, labels=("good", "bad"), **config):
    rng, tensors = np.random.default_rng(1), {f"bert.{k}": v for k, v in random_weights().items()}
    tensors["classifier.weight"] = rng.normal(size=(len(labels), WIDTH)).astype("f")
    tensors["classifier.bias"] = np.arange(len(labels), dtype="f")
    config |= {
        "architectures": ["BertForSequenceClassification"],
        "id2label": dict(enumerate(labels)),
    }
    return write_bert(folder, tensors, **config), tensors


def test_unlabelled_texts_give_words_and_topics_and_can_still_test_the_model():
    more = [f"the zeppelin hangar {text}" for text in NEW]
    model = keras_bam.build_bam()
    model.fit(TEXTS[::5], LABELS[::5], unlabelled=more, epochs=1, verbose=0)
    assert "zeppelin" in model.vocabulary.tokens
    assert any("zeppelin" in topic.words for topic in model.topics(words=20))
    assert sum(model.training_rows.values()) <= 60
    assert model.evaluate(more, NEW_LABELS, skip_learnt=True).skipped == 0


def test_a_word_that_only_unlabelled_texts_have_takes_the_side_of_its_company():
    marks = {"positive": "zing", "negative": "blah"}
    more = [f"{text} {marks[label]}" for text, label in zip(NEW, NEW_LABELS, strict=True)]
    model = quick_bam()
    model.fit(TEXTS, LABELS, unlabelled=more, epochs=2, verbose=0)
    assert [result.label for result in model.classify([*marks.values()])] == [*marks]


def test_with_more_than_two_classes_guesses_are_not_counted():
    labels, model = [["a", "b", "c"][n % 3] for n in range(60)], quick_bam()
    trained = []
    spy = keras.callbacks.LambdaCallback(
        on_train_end=lambda _: trained.append(model.network(np.arange(2, 12)[None]))
    )
    model.fit(TEXTS[:60], labels, None, 1, 0, [spy], validation_split=0, unlabelled=NEW)
    np.testing.assert_allclose(model.network(np.arange(2, 12)[None]), trained[0], atol=1e-6)


def test_train_takes_blank_labels_and_another_file_as_unlabelled(run, tmp_path):
    rows = [("text", "label"), *zip(TEXTS[::5], LABELS[::5], strict=True)]
    data = write(tmp_path / "a.csv", [*rows, ("zeppelin one", ""), ("zeppelin two", "")])
    more = write(tmp_path / "b.csv", [["text"], ["a hangar"], ["my hangar"]])
    flags = "-o", tmp_path / "m.keras", "--unlabelled", more, "--epochs", 1, "--no-pretrained"
    assert "and 4 with no label" in run("train", data, *flags).err
    assert {"zeppelin", "hangar"} <= set(keras_bam.load(tmp_path / "m.keras").vocabulary.tokens)


def test_probabilities_are_learnt_as_they_are_and_labels_can_follow():
    chance = np.where(np.array(LABELS) == LABELS[0], 0.75, 0.25)
    model = quick_bam()
    model.fit(TEXTS, {"yes": chance, "no": 1 - chance}, epochs=8, verbose=0)
    expected = np.where(np.array(NEW_LABELS) == LABELS[0], 0.75, 0.25)
    assert model.classes == ["no", "yes"]
    assert np.abs(model.predict(NEW)[:, 1] - expected).mean() < 0.06
    history = model.fit(TEXTS, np.where(chance > 0.5, "yes", "no"), epochs=1, verbose=0).history
    assert history["accuracy"][0] > 0.9


@pytest.mark.parametrize("second", [[0.5, 0.9], [0.5, None], [0.5, -0.2]])
def test_rows_that_are_no_distribution_are_named(second):
    with pytest.raises(ValueError, match="probabilities at index 1"):
        keras_bam.build_bam().fit(["a", "b"], {0: [0.5, 1.2], 1: second})


def test_a_student_with_no_labels_is_an_ordinary_bam(run, saved, model, tmp_path):
    data = write(tmp_path / "a.csv", [["text"], [""], ["🦖"], *zip(TEXTS)])
    flags = "--teacher", saved, "-o", tmp_path / "s.keras", "--augment-to", 900
    assert "Against the teacher" in run("distil", data, *flags, "--epochs", 4).out
    student = keras_bam.load(tmp_path / "s.keras")
    assert student.classes == model.classes
    assert student.evaluate(NEW, NEW_LABELS).accuracy > 0.9
    assert student.explain(NEW[:1])[0].words
    assert student.report(NEW).categories
    assert (student.export(tmp_path / "phone", "tflite") / "model.tflite").exists()
    assert TEXTS[0].encode() not in (tmp_path / "s.keras.answers").read_bytes()


def test_an_interrupted_teacher_goes_on_where_it_was(model, tmp_path, monkeypatch):
    asked, answer, book = [], type(model).answer, tmp_path / "book"

    def tiring(self, texts):
        if len(asked) == 2:
            asked.append([])
            raise KeyboardInterrupt
        asked.append(texts)
        return answer(self, texts)

    texts, expected = list(dict.fromkeys(TEXTS)), model.predict(list(dict.fromkeys(TEXTS)))
    monkeypatch.setattr(teacher_cache, "_CHARACTERS_AT_ONCE", 500)
    monkeypatch.setattr(type(model), "answer", tiring)
    with pytest.raises(KeyboardInterrupt):
        teacher_cache.ask(model, texts, book, bar=False)
    np.testing.assert_allclose(
        teacher_cache.ask(model, texts, book, bar=False), expected, atol=1e-5
    )
    assert sorted(text for part in asked for text in part) == sorted(texts)


def test_another_teacher_does_not_get_the_kept_answers(saved, tmp_path):
    teacher, book = keras_bam.load(saved), tmp_path / "book"
    first = teacher_cache.ask(teacher, NEW[:1], book, bar=False)
    teacher.network.get_layer("softmax").inverse_temperature.assign(0.0)
    assert (
        teacher_cache.ask(teacher, NEW[:1], book, bar=False).tolist()
        == [[0.5, 0.5]]
        != first.tolist()
    )
    assert sqlite3.connect(book).execute("SELECT COUNT(*) FROM answers").fetchone() == (2,)

    book.write_text("something of the user's" * 20, "utf-8")
    with pytest.raises(OSError, match="cannot be kept in"):
        teacher_cache.ask(teacher, NEW[:1], book, bar=False)


@given(
    st.lists(st.text("ab 好差，", min_size=1).filter(str.strip), min_size=1), st.integers(-5, 50)
)
def test_augmented_texts_are_new_parts_of_the_texts(texts, count):
    parts = augment(texts, count, seed=0)
    assert parts == augment(texts, count, seed=0)
    assert len(parts) <= max(count, 0)
    assert all(part in texts[row] and part not in texts for part, row in parts.items())


def test_no_part_holds_a_piece_of_a_personal_detail():
    parts = augment(["打一三八零零一三八零零零找我 or mail wang @lihua now"], 30, seed=0)
    assert parts
    assert not any(piece in part for part in parts for piece in ("三", "零", "lihua"))


def test_columns_of_probabilities_teach_as_predict_writes_them(run, saved, model, tmp_path):
    data, scored = write(tmp_path / "a.csv", [["text"], *zip(TEXTS)]), tmp_path / "scored.csv"
    run("predict", saved, data, "-o", scored)
    run("distil", scored, "-o", tmp_path / "s.keras", "--epochs", 3, "--no-pretrained")
    assert keras_bam.load(tmp_path / "s.keras").evaluate(NEW, NEW_LABELS).accuracy > 0.9

    write(data, [("text", "up", "down"), ("fine", "90%", "0,1"), ("poor", "3", "1")])
    flags = "-o", tmp_path / "s.keras"
    assert "Name a model with --teacher" in run("distil", data, *flags, status=1).err
    err = run("distil", data, *flags, "--probability-columns", "up", "down", status=1).err
    assert "a.csv, row 3: the probabilities are ['3', '1']" in err


def test_a_hugging_face_head_keeps_its_labels(tmp_path):
    folder, tensors = write_classifier(tmp_path, ["5 stars", "1 star", "3 stars", "2 stars"])
    teacher = keras_bam.BDPT.from_classifier(folder)
    pooler = teacher.network.get_layer("pooler").output
    pooled = type(teacher.network)(teacher.network.input, pooler)(
        teacher.tokenizer(text=["food"]).to_tensor()
    )
    expected = softmax(pooled @ tensors["classifier.weight"].T + tensors["classifier.bias"])[0]
    found = teacher.classify("food")[0].probabilities
    assert [found[f"{n} star{'s' * (n > 1)}"] for n in (5, 1, 3, 2)] == pytest.approx(
        expected, abs=1e-5
    )

    texts = [f"food {a} {b}" for a in "abcdef" for b in "abcdef"]
    student = keras_bam.distil(
        teacher, texts, student=quick_bam(), label_map="1-2=bad,3=,5=good", epochs=1, verbose=0
    )
    assert student.classes == ["bad", "good"]


def test_what_cannot_teach_says_why(bert, tmp_path):
    folder, _ = write_classifier(tmp_path)
    for teacher, texts, message in [
        (bert, ["food"], "no head that chooses one label"),
        (folder, ["房间干净整洁"], "cannot read 100%"),
        (folder, [" "], "no texts"),
        ("owner/model", ["food"], "hf://owner/model"),
    ]:
        with pytest.raises((ValueError, OSError), match=message):
            keras_bam.distil(teacher, texts)
    write_classifier(tmp_path, problem_type="multi_label_classification")
    with pytest.raises(ValueError, match="no head that chooses one label"):
        keras_bam.BDPT.from_classifier(tmp_path)


def test_word_vectors_can_come_from_a_bert(bert):
    model = quick_bam(vectors=bert, embedding_size=8)
    model.fit(TEXTS, LABELS, epochs=3, verbose=0)
    assert model.evaluate(NEW, NEW_LABELS).accuracy > 0.9
    assert str(bert) not in json.dumps(model.get_config())
