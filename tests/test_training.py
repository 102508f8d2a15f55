import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn import metrics

from keras_bam.core.evaluation import Evaluation
from keras_bam.core.hashing import hash_groups, hash_rows
from keras_bam.core.results import Answers
from keras_bam.data.classes import class_weights
from keras_bam.data.splits import hold_out
from keras_bam.graph.padding import map_by_length
from keras_bam.training.adam import FusedAdam
from keras_bam.training.batching import batches
from keras_bam.training.calibration import fit_inverse_temperature
from keras_bam.training.plan import Shuffler


def distinct(*texts):
    return len(set(hash_rows({"text": texts})))


def test_texts_that_differ_only_in_form_are_duplicates():
    assert distinct("房間 很好，OK！", "房间很好,ok", "“房间很好……ＯＫ” 13812345678") == 1
    assert distinct("it is n't good", "It isn’t good.") == 1
    assert distinct("好😀", "好😡", "不好", "好 :)", "好 :(") == 5


@pytest.mark.parametrize(
    "pair", [("不，好吃", "不好吃"), ("No, good", "No good"), ("4.5 stars", "45 stars")]
)
def test_a_mark_inside_a_text_makes_another_text_which_stays_in_the_same_split(pair):
    assert distinct(*pair) == 2
    assert len(set(hash_groups(pair))) == 1


def test_a_missing_space_after_a_stop_is_no_address():
    assert distinct("Food was bad.Top service", "Food was good.Top service") == 2


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 2)), min_size=1, max_size=300))
def test_no_duplicate_crosses_the_split_and_no_other_row_is_lost(rows):
    hashes, classes = map(np.array, zip(*rows, strict=True))
    training, held_out = hold_out(hashes, classes, seed=0)
    assert len(set(hashes[held_out])) == len(held_out)
    assert not set(hashes[training]) & set(hashes[held_out])
    assert set(hashes[training]) | set(hashes[held_out]) == set(hashes)
    assert set(classes[training]) == set(classes)


def test_the_split_is_stratified_and_shuffled():
    classes = np.repeat([0, 1, 2], [950, 50, 4])
    _, held_out = hold_out(np.arange(1004), classes, seed=0)
    assert np.bincount(classes[held_out], minlength=3).tolist() == [95, 5, 0]
    assert held_out[0] < 100 < 850 < held_out[94]


@pytest.mark.parametrize(
    ("rows", "given", "expected"),
    [
        ((70, 30), None, [1, 1]),
        ((95, 5), None, [1, 2.5**0.5]),
        ((999, 1), None, [1, 3]),
        ((95, 5), {}, [1, 1]),
        ((95, 5), {"a": 2}, [2, 1]),
    ],
)
def test_only_a_rare_class_weighs_more_unasked(rows, given, expected):
    labels = ["a"] * rows[0] + ["b"] * rows[1]
    assert class_weights(given, labels, ["a", "b"]) == pytest.approx(expected)


def test_each_epoch_has_every_text_once_in_new_batches_with_little_padding():
    lengths = np.random.default_rng(0).integers(0, 200, 1000)
    texts = [np.full(length, row + 1, np.int32) for row, length in enumerate(lengths)]
    rows = np.arange(1000)
    dataset = batches(
        texts, ({"more": rows[:, None]}, rows, rows), rows, 32, 2**17, shuffler := Shuffler(0)
    )

    first = list(dataset.as_numpy_iterator())
    shuffler.on_epoch_begin(1)
    second = list(dataset.as_numpy_iterator())

    assert sorted(np.concatenate([targets for _, targets, _ in first])) == rows.tolist()
    for inputs, targets, _ in first:
        assert (inputs["ids"].sum(axis=1) == (targets + 1) * lengths[targets]).all()
    assert sum(inputs["ids"].size for inputs, _, _ in first) < 1.3 * lengths.sum()
    assert set(first[0][1]) != set(second[0][1])


def test_one_long_text_does_not_blow_up_its_batch():
    texts = [np.ones(length, np.int32) for length in [90_000, *[20] * 99]]
    dataset = batches(texts, ({}, np.ones(100), np.ones(100)), np.arange(100), 64, 2**17)
    assert sum(inputs["ids"].size for inputs, _, _ in dataset.as_numpy_iterator()) < 120_000

    def batch_sizes(ids):
        return tf.fill([tf.shape(ids)[0], 1], tf.cast(tf.size(ids), tf.float32))

    sizes = map_by_length(batch_sizes, 1, 2**14, tf.ragged.stack(texts)).numpy()
    assert sizes[0] < 120_000
    assert sizes[1:].max() < 3_000


def test_the_fused_adam_takes_the_steps_of_keras_s():
    ends = []
    for kind in (keras.optimizers.Adam, FusedAdam):
        weight, optimizer = keras.Variable([1.0, -2.0]), kind(0.1, epsilon=0.01, global_clipnorm=1)
        for _ in range(5):
            optimizer.apply([weight * weight], [weight])
        ends.append(weight.numpy())
    np.testing.assert_allclose(*ends, rtol=1e-5)


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(5000, 3))
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    factor = fit_inverse_temperature(softmax(2 * logits, axis=1), np.eye(3)[truth], np.ones(5000))
    assert factor == pytest.approx(0.5, abs=0.03)


def test_a_few_lucky_rows_do_not_make_a_model_certain():
    assert (
        fit_inverse_temperature(np.tile([0.8, 0.2], (10, 1)), np.tile([1, 0], (10, 1)), np.ones(10))
        < 1.4
    )


def test_an_evaluation_agrees_with_scikit_learn_and_scipy():
    rng = np.random.default_rng(0)
    truth, probabilities = rng.integers(0, 3, 200), rng.dirichlet([1, 1, 1], 200)
    answers = np.where(np.arange(200) < 5, -1, probabilities.argmax(axis=1))

    result = Evaluation.measure(Answers("abc", probabilities, answers), truth, np.ones(200))

    wilson = binomtest((truth == answers).sum(), 200).proportion_ci(method="wilson")
    by_class = metrics.precision_recall_fscore_support(truth, answers, labels=[0, 1, 2])
    assert result.accuracy == metrics.accuracy_score(truth, answers)
    assert result.loss == pytest.approx(metrics.log_loss(truth, probabilities))
    assert result.interval == pytest.approx(tuple(wilson))
    assert result.baseline == np.bincount(truth).max() / 200
    assert result.macro_f1 == pytest.approx(by_class[2].mean())
    scores = [list(vars(scores).values()) for scores in result.by_class.values()]
    np.testing.assert_allclose(scores, np.transpose(by_class))
