"""A saved BAM without TensorFlow, and every path of prediction held equal."""

import json
import pickle
import runpy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from hypothesis import given, settings
from hypothesis import strategies as st

import keras_bam
from keras_bam.bam.graph_tokenizer import GraphTokenizer
from keras_bam.text.discovery import discover_vocabulary
from keras_bam.text.features import as_bytes
from keras_bam.text.tokenizer import Tokenizer
from tests.files import write
from tests.processes import python
from tests.reviews import reviews

TEXTS, LABELS = reviews(200, seed=1)
NO_TRAINING_LIBRARIES = """
import sys
sys.modules.update(dict.fromkeys(["tensorflow", "keras", "gensim", "sklearn", "scipy", "h5py"]))
"""


@pytest.fixture(scope="module")
def predictor(saved):
    return keras_bam.load_predictor(saved)


@pytest.fixture(scope="module")
def phone(model, tmp_path_factory):
    folder = model.export(tmp_path_factory.mktemp("phone"), "tflite", int8=False)
    return runpy.run_path(str(folder / "predict.py"))["Classifier"](folder)


@pytest.fixture(scope="module")
def loaded(exported):
    return tf.saved_model.load(exported / "1")


@given(texts=st.lists(st.sampled_from(TEXTS) | st.text() | st.just(TEXTS[0] * 9), max_size=6))
def test_every_path_gives_the_same_answers(model, predictor, phone, loaded, texts):
    expected = model.classify(texts)
    served = loaded.signatures["serving_default"](text=tf.constant(as_bytes(texts), tf.string))
    on_phone = list(map(phone.classify, texts))
    labels = [result.label for result in expected]
    assert [result.label for result in predictor.classify(texts)] == labels
    assert [label.decode() or None for label in served["label"].numpy()] == labels
    assert [result["label"] for result in on_phone] == labels
    from_phone = np.reshape([list(r["probabilities"].values()) for r in on_phone], (-1, 2))
    for probabilities in (predictor.predict(texts), served["probabilities"], from_phone):
        np.testing.assert_allclose(probabilities, model.predict(texts), atol=1e-5)


@given(texts=st.lists(st.sampled_from(TEXTS) | st.text(max_size=30), max_size=6))
def test_it_explains_as_the_model_does(model, predictor, texts):
    for ours, theirs in zip(predictor.explain(texts), model.explain(texts), strict=True):
        assert ours.topics == pytest.approx(theirs.topics, abs=1e-5)
        assert [(w.start, w.end) for w in ours.words] == [(w.start, w.end) for w in theirs.words]
        for field in ("contribution", "attention", "topic_weight"):
            values = [[getattr(word, field) for word in one.words] for one in (ours, theirs)]
            np.testing.assert_allclose(*values, atol=1e-3)


@pytest.fixture(scope="module")
def tokenizers():
    texts = [*TEXTS[:100], "notable tables aren't unable, 3 <a> über-cool привет"] * 2
    vocabulary = discover_vocabulary(texts, 1_000, ["not good", "iphone 15", "a股"])
    compiled = Tokenizer(vocabulary)
    compiled(TEXTS * 10)
    graph = GraphTokenizer(compiled)
    return compiled, tf.function(graph.__call__), tf.function(graph.with_words)


PIECES = "not|able|good|ta|iphone|15|a|股|房|間|非常|'| |\u200b|É|Ｔ|<|>|при|\ud83d|\n| n't|are|한"
TEXT = st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=2), max_size=12).map("".join)


@settings(max_examples=300)
@given(texts=st.tuples(TEXT, TEXT))
def test_the_tokenizer_is_the_same_interpreted_compiled_and_in_a_graph(tokenizers, texts):
    compiled, graph, with_words = tokenizers
    tokens, tensor = compiled(texts, with_words=True), tf.constant(as_bytes(texts))
    ids = [row.tolist() for row in tokens.rows()]
    assert ids == list(map(compiled.plain, texts)) == graph(tensor).to_list()
    graph_ids, word_of_token, spans = with_words(tensor)
    assert graph_ids.to_list() == ids
    assert tokens.spans.tolist() == spans.values.numpy()[word_of_token].tolist()


def test_it_has_the_model_s_topics_figures_and_report(model, predictor):
    assert (predictor.classes, predictor.held_out) == (model.classes, model.held_out)
    assert (predictor.topics(), predictor.topics(TEXTS)) == (model.topics(), model.topics(TEXTS))
    ours, theirs = (m.evaluate(*reviews(600), skip_learnt=True) for m in (predictor, model))
    assert (ours.confusion, ours.loss) == (theirs.confusion, pytest.approx(theirs.loss, abs=1e-5))
    assert predictor.report(TEXTS, LABELS).categories == model.report(TEXTS, LABELS).categories


def test_a_keras_model_answers_with_its_present_weights(saved):
    model = keras_bam.load(saved)
    assert model.predict(TEXTS).max() > 0.9
    # TFLite's converter cannot fold a product with exactly 0, which calibration never gives.
    model.network.get_layer("softmax").inverse_temperature.assign(1e-9)
    assert model.predict(TEXTS).max() == pytest.approx(0.5)
    assert model.explain(TEXTS)[0].score == pytest.approx(0.5)
    assert model.to_predictor().predict(TEXTS).max() == pytest.approx(0.5)


def test_threads_can_share_it_and_it_can_be_pickled(predictor):
    expected = predictor.predict(TEXTS)
    with ThreadPoolExecutor(8) as threads:
        parts = list(threads.map(predictor.predict, [TEXTS[:n] for n in range(200)]))
    for part in (*parts, pickle.loads(pickle.dumps(predictor)).predict(TEXTS)):
        np.testing.assert_allclose(part, expected[: len(part)], atol=1e-5)


def test_it_works_in_forked_workers(saved):
    code = """
import multiprocessing, keras_bam
from tests.reviews import reviews
model, texts = keras_bam.load_predictor(sys.argv[1]), reviews(5_000)[0]
def work(_):
    return float(model.predict(texts).sum(axis=0)[0])
expected = work(None)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(work, range(4)).get(120) == [expected] * 4)
"""
    assert python(NO_TRAINING_LIBRARIES + code, saved) == "True\n"


def test_a_keras_model_refuses_at_once_after_a_fork(saved):
    code = """
import multiprocessing, sys, keras_bam
model = keras_bam.load(sys.argv[1])
uses = [lambda: model.predict("好"), lambda: model.fit(["a"], [1]), keras_bam.build_bam]
def work(index):
    try:
        uses[index]()
    except RuntimeError as error:
        return "load_predictor" in str(error)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map_async(work, range(3)).get(120))
"""
    assert python(code, saved, PYTHONWARNINGS="ignore") == "[True, True, True]\n"


def test_the_commands_and_the_client_need_no_tensorflow_and_train_says_so(saved, tmp_path):
    data = write(tmp_path / "a.csv", [("text", "label"), *zip(TEXTS, LABELS, strict=True)])
    code = """
import contextlib, io, json, keras_bam
from keras_bam.cli.main import main
model, data, folder = sys.argv[1:]
keras_bam.Client(model="hotel").close()
commands = [
    ["predict", model, data], ["predict", model, data, "-o", folder + "/out.xlsx"],
    ["evaluate", model, data], ["explain", model, "好"], ["topics", model, data],
    ["report", model, data, "-o", folder + "/r.html"],
    ["train", data, "-o", folder + "/m.keras"], ["export", model, "-o", folder], ["serve", folder],
]
with contextlib.redirect_stderr(io.StringIO()) as errors:
    codes = [main(command) for command in commands]
print(json.dumps([codes, errors.getvalue().count("only the runtime is installed")]))
"""
    output = python(NO_TRAINING_LIBRARIES + code, saved, data, tmp_path)
    assert json.loads(output.splitlines()[-1]) == [[0] * 6 + [1] * 3, 3]


def test_the_weights_are_constants_that_no_call_has_to_copy(saved):
    for predictor in keras_bam.load_predictor(saved), keras_bam.pretrained():
        graph = schema.Model.GetRootAs(predictor._engine._graph)
        codes = {graph.OperatorCodes(n).BuiltinCode() for n in range(graph.OperatorCodesLength())}
        assert schema.BuiltinOperator.READ_VARIABLE not in codes
