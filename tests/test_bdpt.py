"""BDPT on its three tasks, through each interface."""

import json
import shutil
import subprocess
import sys

import keras
import numpy as np
import pandas as pd
import pytest
import spacy
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

import keras_bam
from keras_bam.bdpt.checkpoints import load_checkpoint
from keras_bam.core.task import Syntax
from keras_bam.core.terms import find_term
from keras_bam.data.inputs import read_inputs
from keras_bam.deploy.server import serving
from keras_bam.graph.terms import find_terms
from keras_bam.text import syntax
from keras_bam.text.features import to_features
from tests.berts import TOKENS, aspect_rows, needs_parsers, write_bert
from tests.exports import LINKED_OPS, SERVER_PYTHON, ops_of, run_as_the_server_does
from tests.files import write
from tests.processes import python

ROWS, LABELS = aspect_rows(10, seed=1)
AWKWARD = {
    "text": [
        "Good food/service.",
        "Seafood is bad. Wine is good.",
        "food",
        "",
        "🦖 zzz",
        "a\ud83d b",
    ],
    "aspect": ["service", "food", (0, 4), "food", "🦖", "b"],
}


def features_of(model, rows):
    return to_features(model.task, read_inputs(model.task, rows))


def close(actual, expected, tolerance=1e-5):
    np.testing.assert_allclose(actual, expected, atol=tolerance)


@pytest.fixture(scope="module")
def no_syntax(bert):
    model = keras_bam.build_bdpt(bert, syntax=False)
    model.fit(*aspect_rows(300), epochs=4, verbose=0)
    return model


@pytest.fixture(scope="module", params=["no_syntax", pytest.param("default", marks=needs_parsers)])
def aspects(request):
    return request.getfixturevalue("no_syntax" if request.param == "no_syntax" else "bdpt")


def test_aspects_that_disagree_get_different_answers(aspects):
    assert [result.label for result in aspects.classify(ROWS)] == LABELS
    assert aspects.held_out.accuracy > 0.95


@pytest.fixture(scope="module")
def find_in_graph():
    return tf.function(find_terms)


PARTS = ["tea", "TEA", "s", "k", " ", "É", "é", "茶", ".", "\n", "(", "\\", "_", "\u3000"]
STRINGS = st.lists(st.sampled_from(PARTS), max_size=8).map("".join)


@settings(max_examples=300)
@given(parts=st.tuples(STRINGS, STRINGS, STRINGS), term=st.sampled_from(PARTS) | STRINGS)
def test_an_export_finds_a_term_where_python_does(find_in_graph, parts, term):
    text = f"{parts[0]}{term.swapcase()}{parts[1]}{term}{parts[2]}"
    (start,), (end,) = find_in_graph(tf.constant([text]), tf.constant([term]))
    assert (None if start < 0 else (start, end)) == find_term(text, term)


@pytest.mark.parametrize(
    ("text", "term", "span"),
    [
        ("The steak was superb but the tea was cold.", "tea", (29, 32)),
        ("The service was slow but the Ice was plentiful.", "ice", (29, 32)),
        ("Apple sells no apple", "apple", (15, 20)),
        ("The teas were cold", "tea", (4, 7)),
        ("iPhone屏幕很好，屏幕", "屏幕", (6, 8)),
    ],
)
def test_a_term_is_a_whole_word_where_there_is_one(text, term, span):
    assert find_term(text, term) == span


def test_a_text_of_mostly_unknown_words_gets_no_label(no_syntax):
    rows = {"text": ["food 房间干净整洁", "food was good 🦖 🦖 🦖 🦖"], "aspect": ["food"] * 2}
    assert [result.label is None for result in no_syntax.classify(rows)] == [True, False]


def test_a_backbone_with_no_capitals_reads_words_that_have_them(tmp_path):
    (write_bert(tmp_path) / "tokenizer_config.json").write_text('{"do_lower_case": false}', "utf-8")
    model = keras_bam.build_bdpt(tmp_path, "bert")
    model.fit(ROWS["text"], LABELS, epochs=1, verbose=0)
    close(model.predict(["The FOOD was Good"]), model.predict(["the food was good"]))


def test_compiling_with_metrics_keeps_the_schedule(bert):
    model, rates = keras_bam.build_bdpt(bert, "bert"), []
    model.compile(metrics=["sparse_top_k_categorical_accuracy"])
    spy = keras.callbacks.LambdaCallback(
        on_epoch_end=lambda *_: rates.append(float(model.optimizer.learning_rate))
    )
    for _ in range(2):
        history = model.fit(ROWS, LABELS, 8, 2, 0, [spy], validation_split=0).history
    assert "sparse_top_k_categorical_accuracy" in history
    assert rates[0] == rates[2] > 5 * rates[1]


def test_a_term_is_its_first_occurrence_and_a_span_is_any(no_syntax):
    text = "The food was good but the food was bad."
    rows = pd.DataFrame(
        {"text": [text] * 4, "aspect": ["food", "FOOD ", (4, 8), (26, 30)], "id": 1}
    )
    probabilities = no_syntax.predict(rows)
    close(probabilities[:3], [probabilities[0]] * 3)
    assert probabilities.argmax(axis=1).tolist() == [1, 1, 1, 0]


def test_awkward_rows_work_alone_as_in_a_batch(aspects):
    results = aspects.classify(AWKWARD)
    assert [result.label is None for result in results] == [False] * 3 + [True] * 2 + [False]
    close(list(results[3].probabilities.values()), [0.5, 0.5])
    alone = [
        aspects.predict({"text": t, "aspect": a})[0] for t, a in zip(*AWKWARD.values(), strict=True)
    ]
    close(aspects.predict(AWKWARD), alone)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            {"text": ["food", "wine"], "aspect": ["food"] * 2},
            "index 1: the aspect 'food' is not in",
        ),
        ({"text": ["food"], "aspect": [(2, 9)]}, r"index 0: .* is not a \(start, end\)"),
        ({"text": ["food"], "aspect": []}, "1 texts but 0 aspects"),
        (["food"], 'reads {"text": ..., "aspect": ...}'),
    ],
)
def test_a_bad_row_is_named(no_syntax, rows, message):
    with pytest.raises(ValueError, match=message):
        no_syntax.predict(rows)


def test_a_long_text_keeps_its_aspect_and_its_end_and_says_so(no_syntax):
    rows = {"text": ["a " * 500 + "wine was good " + "b " * 500 + "but bad"], "aspect": ["wine"]}
    (tokens,) = no_syntax.encode(features_of(no_syntax, rows))
    read = " ".join(TOKENS[number] for number in tokens[:, 0])
    assert (len(tokens), tokens[:, 2].sum()) == (40, 1)
    assert "a wine was good b" in read
    assert read.endswith("b but bad [SEP]")
    with pytest.warns(UserWarning, match="1 of the texts reach the model's limit of 40"):
        no_syntax.predict(rows)


def test_the_aspects_of_a_sentence_are_held_out_together(bert, monkeypatch):
    model, seen = keras_bam.build_bdpt(bert, "bert"), []
    monkeypatch.setattr(
        type(model), "_initialize", lambda _, data: seen.append(data.training_inputs) or 1 / 0
    )
    rows = {"text": [f"food wine {'a' * n}" for n in range(1, 50)] * 2}
    with pytest.raises(ZeroDivisionError):
        model.fit(rows | {"aspect": ["food"] * 49 + ["wine"] * 49}, [0] * 49 + [1] * 49, verbose=0)
    assert len(seen[0]["text"]) == 2 * len(set(seen[0]["text"])) == 88


@needs_parsers
@pytest.mark.parametrize(
    ("parser", "text", "span", "blocks", "distances"),
    [
        (
            "en_core_web_sm",
            "A cat ate the fish.",
            (0, 0),
            "SSSSSSPPPPOOOOOOOO-",
            "2211110000222211111",
        ),
        ("en_core_web_sm", "I ate. We left", (0, 1), "SSPPP--SSSPPPP", "00111224443333"),
        ("zh_core_web_sm", "我很喜欢它的屏幕", (6, 8), "SPPPOOOO", "22111200"),
    ],
)
def test_blocks_and_distances_follow_the_tree(parser, text, span, blocks, distances):
    (marks,) = syntax.syntax_marks(Syntax(parser, from_aspect=True), [text], [span])
    found = [divmod(ord(mark) - syntax.FIRST_CODE, syntax.KINDS) for mark in marks]
    assert "".join(" SPO-"[block] for _, block in found) == blocks
    assert "".join(str(distance) for distance, _ in found) == distances


@needs_parsers
def test_each_distinct_text_is_parsed_once(bert, monkeypatch):
    parsed, pipe = [], spacy.Language.pipe

    def spy(self, texts, **options):
        parsed.extend(texts := list(texts))
        return pipe(self, texts, **options)

    monkeypatch.setattr(spacy.Language, "pipe", spy)
    texts = [f"屏幕很{verdict}，{n * '是'}" for verdict in "好差" for n in range(10)]
    model = keras_bam.build_bdpt(bert, "paper")
    model.fit(texts * 2, ([1] * 10 + [0] * 10) * 2, epochs=1, verbose=0)
    assert sorted(parsed) == sorted(texts)
    assert model.task.syntax.parser == "zh_core_web_sm"
    close(model.network.get_layer("embeddings").mixture, [0.65, 0.2, 0.15])


def test_a_missing_parser_gets_its_command(bert):
    with pytest.raises(ImportError, match=r"Run: python -m spacy download en_core_web_xl$"):
        keras_bam.build_bdpt(bert, parser="en_core_web_xl").fit(ROWS, LABELS)


def test_without_the_extra_bam_works_and_bdpt_gets_its_command(saved):
    code = """
import sys
sys.modules.update(dict.fromkeys(["keras_hub", "spacy", "huggingface_hub", "safetensors"]))
import keras_bam
keras_bam.load(sys.argv[1]).predict(["好"])
try:
    keras_bam.build_bdpt()
except ImportError as error:
    print(error)
"""
    assert python(code, saved).endswith("pip install '.[bdpt]'\n")


def test_replies_are_read_with_their_parent_and_a_saved_model_needs_no_backbone(tmp_path):
    (folder := tmp_path / "bert").mkdir()
    rows = {"text": [f"yes {a} {b}" for a in "abcdef" for b in "abcdef"] * 2}
    rows["parent"], labels = ["it is good"] * 36 + ["it is bad"] * 36, [True] * 36 + [False] * 36
    model = keras_bam.build_bdpt(write_bert(folder), "bert", learn_mixture=True)
    model.fit(rows, labels, epochs=12, verbose=0)
    model.save(tmp_path / "m.keras")
    shutil.rmtree(folder)

    again = keras_bam.load(tmp_path / "m.keras")
    assert again.evaluate(rows, labels).accuracy == 1
    np.testing.assert_array_equal(again.predict(rows), model.predict(rows))
    assert str(tmp_path) not in json.dumps(again.get_config())
    assert (tmp_path / "m.keras").stat().st_size < 2 * 4 * model.count_params() + 150_000
    assert again.fit(rows, labels, epochs=1, verbose=0).history["accuracy"][0] > 0.9


def test_a_checkpoint_from_the_last_epoch_can_go_on_learning(bert, tmp_path):
    keeper = keras.callbacks.ModelCheckpoint(tmp_path / "m.keras")
    keras_bam.build_bdpt(bert, "bert").fit(ROWS, LABELS, epochs=1, callbacks=[keeper], verbose=0)
    model, steps = keras_bam.load(tmp_path / "m.keras"), []
    spy = keras.callbacks.LambdaCallback(
        on_epoch_begin=lambda *_: steps.append(int(model.optimizer.iterations.numpy()))
    )
    model.fit(ROWS, LABELS, epochs=1, callbacks=[spy], verbose=0)
    assert steps == [0]


def test_the_commands_train_evaluate_and_predict_aspects(run, bert, tmp_path):
    rows = [("text", "aspect", "label"), *zip(*ROWS.values(), LABELS, strict=True)]
    data, path = write(tmp_path / "a.csv", rows), tmp_path / "m.keras"
    err = run("train", data, "-o", path, "--backbone", bert, "--no-syntax", "--epochs", 1).err
    assert "Estimated time" in err
    labels = [json.loads(line)["label"] for line in run("predict", path, data).out.splitlines()]
    assert labels == [result.label for result in keras_bam.load(path).classify(ROWS)]
    assert json.loads(run("evaluate", path, data, "--json", "--all-rows").out)["rows"] == 20

    write(data, [*rows[:2], ("good wine", "food", "good")])
    assert "a.csv, row 3: the aspect 'food' is not in" in run("predict", path, data, status=1).err
    write(data, [("text", "label"), ("good", "good")])
    assert "--aspect-column" in run("evaluate", path, data, status=1).err
    assert "not an option of" in run("train", data, "-o", path, "--no-syntax", status=1).err


@pytest.fixture(scope="module")
def export(aspects, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bdpt") / "aspects"
    if not aspects.task.syntax:
        return aspects.export(folder)
    with pytest.warns(UserWarning, match="needs each text's syntax, from the parser en_core"):
        return aspects.export(folder)


def test_a_client_sends_raw_rows(aspects, export):
    with serving(export.parent, port=0, rest_port=0) as server:
        answers = keras_bam.Client(server.address, model="aspects").answer(AWKWARD)
    close(answers.probabilities, aspects.predict(AWKWARD))
    assert answers.numbers.tolist() == aspects.answer(AWKWARD).numbers.tolist()
    assert ops_of(export) - LINKED_OPS == set()


def test_the_default_signature_takes_terms(aspects, export):
    good = {"text": ["é 好 " + text for text in ROWS["text"]], "aspect": list(ROWS["aspect"])}
    good["text"] += ["Seafood was good but the FOOD was bad.", "good (wine?) and bad food"]
    good["aspect"] += [" food", "(Wine?)"]
    feed = features_of(aspects, good)
    inputs = {"text": [*good["text"], "food", "food"], "aspect": [*good["aspect"], "wine", ""]}
    inputs |= {"syntax": [*feed["syntax"], "", ""]} if "syntax" in feed else {}
    outputs = run_as_the_server_does(SERVER_PYTHON or sys.executable, export, inputs)
    close(outputs["probabilities"][:-2], aspects.predict(good))
    assert outputs["label"][-2:] == ["", ""]


@pytest.mark.filterwarnings("ignore:This export needs")
def test_tflite_gives_the_same_labels(aspects, tmp_path):
    aspects.export(tmp_path, "tflite")
    rows = pd.DataFrame(ROWS | features_of(aspects, ROWS)).drop(columns=["start", "end"])
    command = [sys.executable, "-I", tmp_path / "predict.py"]
    lines = rows.to_json(orient="records", lines=True).encode()
    done = subprocess.run(command, input=lines, capture_output=True, check=True)
    assert [json.loads(line)["label"] for line in done.stdout.splitlines()] == LABELS


def test_a_word_s_contribution_is_the_fall_without_it(no_syntax):
    text = "Seafood is bad but the wine was good."
    (one,) = no_syntax.explain({"text": [text], "aspect": ["wine"]})
    assert [text[w.start : w.end] for w in one.words] == [*text[:-1].split(), "."]
    assert [word.attention for word in one.words] == [0] * 5 + [1] + [0] * 3
    shorter = no_syntax.classify({"text": text.replace(" good", ""), "aspect": "wine"})[0]
    fall = logit(one.score) - logit(shorter.probabilities[one.label])
    close(one.words[-2].contribution, fall, 1e-2)


@pytest.mark.filterwarnings("ignore:1 of the texts")
def test_awkward_rows_are_explained_with_their_blocks(aspects):
    rows = {"text": [*AWKWARD["text"], "a wine " * 200], "aspect": [*AWKWARD["aspect"], "wine"]}
    explanations = aspects.explain(rows)
    assert [one.label for one in explanations] == [r.label for r in aspects.classify(rows)]
    assert [bool(one.words) for one in explanations] == [
        one.label is not None for one in explanations
    ]
    assert bool(explanations[0].blocks) == bool(aspects.task.syntax)
    for words in filter(None, explanations[0].blocks.values()):
        close(sum(word.attention for word in words), 1)
    assert len(aspects.explain({"text": [], "aspect": []})) == 0
    assert "on service" in str(explanations)


def test_the_network_is_a_plain_model_over_integers(no_syntax):
    tokens = no_syntax.encode(features_of(no_syntax, ROWS))
    padded = keras.utils.pad_sequences(tokens, 30, padding="post")
    close(no_syntax.network(padded), no_syntax.predict(ROWS))


def test_the_network_applies_dropout_only_in_training(bdpt):
    ids = np.ones((1, 6, 5), np.int32)
    assert (bdpt.network(ids, training=True) != bdpt.network(ids, training=True)).numpy().any()
    np.testing.assert_array_equal(bdpt.network(ids), bdpt.network(ids))


def test_two_devices_take_the_same_steps_as_one(tmp_path):
    code = """
import sys, keras_bam.layers, numpy as np, tensorflow as tf
from tests.berts import aspect_rows
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
rows, labels = aspect_rows(12)
weights = []
for strategy in tf.distribute.get_strategy(), tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]):
    with strategy.scope():
        model = keras_bam.build_bdpt(sys.argv[1], syntax=False, dropout=0, bfloat16=False)
    model.fit(rows | {"opinion": labels}, labels, 5, 2, 0, validation_split=0)
    weights.append(np.concatenate([weight.ravel() for weight in model.get_weights()]))
print(np.abs(weights[0] - weights[1]).max(), np.abs(model._net.marker.table.numpy()).max())
"""
    difference, moved = map(
        float, python(code, write_bert(tmp_path, hidden_dropout_prob=0)).split()
    )
    assert difference < moved / 100


def test_frozen_layers_and_embeddings_stay_as_they_are(bert):
    model = keras_bam.build_bdpt(bert, "bert", frozen_share=0.5)
    model.fit(ROWS, LABELS, epochs=1, validation_split=0, verbose=0)
    start, network = load_checkpoint(str(bert)).weights, model.network
    np.testing.assert_array_equal(network.get_layer("embeddings").token_table, start.embeddings[0])
    kernels = [network.get_layer(f"transformer_{n}").get_weights()[-2] for n in (0, 1)]
    assert [np.array_equal(k, own[-2]) for k, own in zip(kernels, start.layers, strict=True)] == [
        True,
        False,
    ]
