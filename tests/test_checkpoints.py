"""Each kind of backbone gives its own library's tokens and outputs."""

import json
import os
import pickle
import subprocess

import huggingface_hub
import keras
import keras_hub
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import BertWordPieceTokenizer

import keras_bam
from keras_bam.bdpt.bert import Bert
from keras_bam.bdpt.checkpoints import load_checkpoint
from keras_bam.bdpt.checkpoints.pytorch import read_tensors
from keras_bam.bdpt.graph_tokenizer import GraphTokenizer
from keras_bam.bdpt.splitters import splitter_for
from keras_bam.text.encoders import subword_tokenizer
from keras_bam.text.vocabulary import WordPieceVocabulary
from tests.berts import (
    TOKENS,
    reference_tokenizer,
    weights_that_read_ahead,
    write_bert,
    write_roberta,
)
from tests.exports import LINKED_OPS, SERVER_PYTHON, ops_of
from tests.files import write

IDS = np.array([[2, 5, 9, 11, 3, 7, 3, 0]])
SEGMENTS = np.array([[0, 0, 0, 0, 0, 1, 1, 0]])


def outputs_of(checkpoint, ids=IDS, segments=SEGMENTS):
    """Returns the states of the tokens that are not padding, then the pooled output."""
    bert = Bert(checkpoint.sizes, (1, 1, 1), learn_mixture=False)
    inputs = [keras.Input((None,), dtype="int32") for _ in range(2)]
    states = bert.transform(bert.embed(*inputs), inputs[0] > 0)
    model = keras.Model(inputs, [states, bert.pooler(states[:, 0])])
    bert.load(checkpoint.weights)
    states, pooled = model([ids, segments])
    return np.concatenate([states.numpy()[ids > 0], pooled])


def test_minilm_gives_the_outputs_of_transformers():
    try:
        checkpoint = load_checkpoint("hf://sentence-transformers/all-MiniLM-L6-v2")
    except OSError:
        pytest.skip("needs Hugging Face")
    tokenizer = GraphTokenizer(checkpoint.vocabulary, ["text", "parent"], 512)
    (tokens,) = tokenizer.encode({"text": ["The Café's unbeatable!"], "parent": ["好 food"]})
    outputs = outputs_of(checkpoint, tokens[None, :, 0], tokens[None, :, 1] - 1)
    # From transformers 5 on PyTorch: the ids, then the first number of each output.
    ids = "101 1996 7668 1005 1055 4895 19442 3085 999 102 100 2833 102"
    assert tokens[:, 0].tolist() == list(map(int, ids.split()))
    expected = [-0.11117, 0.19323, 0.13385, -0.02524, -0.15241, -0.19657, -0.17193]
    expected += [-0.36285, 0.06372, 0.12995, -0.77224, -0.1122, 0.22551, 0.00575]
    np.testing.assert_allclose(outputs[:, 0], expected, atol=1e-4)


def test_distilbert_s_sentiment_head_gives_the_answers_of_transformers():
    try:
        model = keras_bam.BDPT.from_classifier(
            "hf://distilbert/distilbert-base-uncased-finetuned-sst-2-english"
        )
    except OSError:
        pytest.skip("needs Hugging Face")
    results = model.classify(["The Café's soup was, well, soup.", "It is a film.", "not bad"])
    positive = [result.probabilities["POSITIVE"] for result in results]
    # From transformers 5 on PyTorch.
    np.testing.assert_allclose(positive, [0.541403, 0.999578, 0.999588], atol=1e-4)


# From transformers 5 on PyTorch: the probability of the second class.
TEXTS_AND_ANSWERS = {
    "text": ["The food was good.", "the wine's  bad, 很差", "is it"],
    "roberta": [0.077178, 0.155018, 0.110595],
    "xlm-roberta": [0.215358, 0.132232, 0.182482],
}


@pytest.fixture(scope="module", params=["roberta", "xlm-roberta"])
def roberta(request, tmp_path_factory):
    """The folder of a tiny classifier, which is named for its architecture."""
    return write_roberta(tmp_path_factory.mktemp(request.param, numbered=False), request.param)


def test_a_roberta_gives_the_answers_of_transformers_saved_and_exported(roberta, tmp_path):
    texts, expected = TEXTS_AND_ANSWERS["text"], TEXTS_AND_ANSWERS[roberta.name]
    keras_bam.load(roberta).save(tmp_path / "m.keras")
    model = keras_bam.load(tmp_path / "m.keras")
    version = model.export(tmp_path / "served")
    served = tf.saved_model.load(version)
    answers = [
        served.signatures["serving_default"](text=tf.constant(texts))["probabilities"],
        keras_bam.load_predictor(model.export(tmp_path, "tflite", int8=False)).predict(texts),
    ]
    for probabilities in answers:
        np.testing.assert_allclose(probabilities[:, 1], expected, atol=1e-4)
    assert ops_of(version) - LINKED_OPS == set()


def test_a_command_takes_a_classifier_by_its_name_and_revision(run, monkeypatch, tmp_path):
    (folder := tmp_path / "cache").mkdir()
    asked = set()

    def download(name, revision, allow_patterns):
        asked.add((name, revision))
        if name != "owner/model":
            raise ConnectionError("no route")
        return write_roberta(folder, "roberta")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    rows = zip(TEXTS_AND_ANSWERS["text"], ["差评", "差评", "好评"], strict=True)
    data = write(tmp_path / "a.csv", [("text", "label"), *rows])
    printed = run("evaluate", "hf://owner/model@refs/pr/2", data, "--json").out
    assert json.loads(printed)["confusion"] == [[2, 0], [1, 0]]
    assert asked == {("owner/model", "refs/pr/2")}
    error = run("report", "hf://owner/other", data, "-o", tmp_path / "r.html", status=1).err
    assert "set HF_ENDPOINT" in error


@pytest.mark.parametrize("name", ["archive.bin", "stream.bin"])
def test_both_of_pytorch_s_formats_are_read(request, name):
    # torch.save wrote these: a transposed tensor, a slice in float16, and a bfloat16 parameter.
    tensors = read_tensors(request.path.parent / "fixtures" / "pytorch" / name)
    values = {name: tensor.astype(float).tolist() for name, tensor in tensors.items()}
    assert values == {"a": [[0, 3], [1, 4], [2, 5]], "b": [2, 3, 4], "c": [1, 1]}


def test_a_pytorch_file_cannot_run_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (write_bert(tmp_path) / "model.safetensors").unlink()
    (tmp_path / "pytorch_model.bin").write_bytes(pickle.dumps(MakesFolder()))
    with pytest.raises(ValueError, match="mkdir, which could run code"):
        load_checkpoint(str(tmp_path))
    assert not (tmp_path / "made").exists()


def test_a_keras_hub_preset_gives_keras_hub_s_outputs(tmp_path):
    backbone = keras_hub.models.BertBackbone(len(TOKENS) + 1, 2, 2, 16, 32, max_sequence_length=40)
    rng = np.random.default_rng(0)
    backbone.set_weights([rng.normal(0, 0.5, weight.shape) for weight in backbone.weights])
    backbone.save_to_preset(tmp_path)
    keras_hub.models.BertTokenizer([*TOKENS, "[MASK]"], lowercase=True).save_to_preset(tmp_path)

    checkpoint = load_checkpoint(str(tmp_path))
    theirs = backbone({"token_ids": IDS, "segment_ids": SEGMENTS, "padding_mask": 1 * (IDS > 0)})
    expected = np.concatenate([theirs["sequence_output"][0, :-1], theirs["pooled_output"]])
    np.testing.assert_allclose(outputs_of(checkpoint), expected, atol=1e-4)
    assert checkpoint.vocabulary == WordPieceVocabulary((*TOKENS, "[MASK]"), True, True)


MODEL_GARDEN = """
import json, sys, numpy as np, tensorflow as tf
from official.nlp.modeling import networks
ids, segments = map(tf.constant, json.loads(sys.argv[3]))
inputs = {"input_word_ids": ids, "input_type_ids": segments, "input_mask": tf.sign(ids)}
encoder = getattr(networks, sys.argv[2])(
    vocab_size=12, hidden_size=4, num_layers=2, num_attention_heads=2, inner_dim=6,
    max_sequence_length=8, type_vocab_size=2, dict_outputs=True,
)
encoder(inputs)
rng = np.random.default_rng(0)
encoder.set_weights([rng.normal(0, 0.7, weight.shape) for weight in encoder.weights])
tf.train.Checkpoint(encoder=encoder).write(sys.argv[1] + "/bert_model.ckpt")
outputs = encoder(inputs)
expected = np.concatenate([outputs["sequence_output"][0, :-1], outputs["pooled_output"]])
np.savetxt(sys.argv[1] + "/expected.txt", expected, "%.6f")
"""


@pytest.mark.skipif(not SERVER_PYTHON, reason="needs tf-models-official: make test-serving")
@pytest.mark.parametrize("kind", ["BertEncoder", "BertEncoderV2"])
def test_a_model_garden_checkpoint_gives_tf_models_official_s_outputs(tmp_path, kind):
    inputs = json.dumps([IDS.tolist(), SEGMENTS.tolist()])
    subprocess.run([SERVER_PYTHON, "-c", MODEL_GARDEN, tmp_path, kind, inputs], check=True)
    (tmp_path / "vocab.txt").write_text("\n".join(TOKENS[:12]), "utf-8")
    outputs = outputs_of(load_checkpoint(str(tmp_path)))
    np.testing.assert_allclose(outputs, np.loadtxt(tmp_path / "expected.txt"), atol=1e-4)


def test_a_kept_model_garden_checkpoint_gives_the_outputs_that_were_kept_with_it(request):
    # MODEL_GARDEN wrote these, with BertEncoder.
    folder = request.path.parent / "fixtures" / "model-garden"
    outputs = outputs_of(load_checkpoint(str(folder / "bert_model.ckpt")))
    np.testing.assert_allclose(outputs, np.loadtxt(folder / "expected.txt"), atol=1e-4)


def test_a_head_old_names_and_a_bare_tokenizer_json_make_no_difference(bert, tmp_path):
    tensors = {
        "bert."
        + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): tensor
        for name, tensor in weights_that_read_ahead().items()
        if "pooler" not in name
    }
    vocabulary = write_bert(tmp_path, tensors) / "vocab.txt"
    BertWordPieceTokenizer(str(vocabulary)).save(str(tmp_path / "tokenizer.json"))
    vocabulary.unlink()
    ours, plain = load_checkpoint(str(tmp_path)), load_checkpoint(str(bert))
    np.testing.assert_array_equal(outputs_of(ours)[:-1], outputs_of(plain)[:-1])
    assert ours.vocabulary.tokens[:10] == plain.vocabulary.tokens[:10]


def test_what_is_not_a_bert_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"must hold a config\.json"):
        load_checkpoint(str(tmp_path))
    with pytest.raises(ValueError, match=r"not a plain BERT, .* but deberta"):
        load_checkpoint(str(write_bert(tmp_path, model_type="deberta")))
    with pytest.raises(ValueError, match=r"lacks 'encoder\.layer\.2"):
        load_checkpoint(str(write_bert(tmp_path, num_hidden_layers=3)))
    with pytest.raises(ValueError, match="named as in hf://"):
        load_checkpoint("bert-base-uncased")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("tokenizer_config.json", {"tokenizer_class": "BertJapaneseTokenizer"}),
        ("tokenizer_config.json", {"tokenize_chinese_chars": False}),
        ("tokenizer_config.json", {"never_split": ["c++"]}),
        ("tokenizer_config.json", {"unk_token": {"content": "<unk>"}}),
        ("tokenizer.json", {"model": {"type": "WordLevel"}}),
        ("tokenizer.json", {"normalizer": {"type": "NFKC"}}),
        ("added_tokens.json", {"covid": 99}),
    ],
)
def test_a_tokenizer_that_is_not_implemented_is_refused(tmp_path, name, settings):
    (write_bert(tmp_path) / name).write_text(json.dumps(settings), "utf-8")
    with pytest.raises(ValueError, match="implemented"):
        load_checkpoint(str(tmp_path))


PARTS = "food|sea|s|The|É|cafÉ|ａ|屏|幕|，|/|'|…|$| |\t|\xa0|\u200b|\0|\u0301|🦖|한|İ|zzz".split(
    "|"
)
TEXTS = st.lists(st.sampled_from(PARTS), max_size=30).map("".join)


@pytest.fixture(scope="module", params=[True, False], ids=["uncased", "cased"])
def vocabulary(request):
    return WordPieceVocabulary(
        (*TOKENS, "The", "É", "ᄒ", "##ᅡ", "##ᆫ"), request.param, request.param
    )


@pytest.fixture(scope="module")
def pieces(vocabulary):
    pieces = splitter_for(vocabulary)
    return tf.function(lambda texts: pieces(tf.strings.unicode_decode(texts, "UTF-8")))


@settings(max_examples=300)
@given(text=TEXTS)
def test_pieces_and_their_places_are_those_of_hugging_face_s_tokenizer(vocabulary, pieces, text):
    numbers = {token: number for number, token in enumerate(vocabulary.tokens)}
    reference = BertWordPieceTokenizer(numbers, lowercase=vocabulary.lowercase)
    theirs = reference.encode(text, add_special_tokens=False)
    expected = [[number, *span] for number, span in zip(theirs.ids, theirs.offsets, strict=True)]
    assert pieces(tf.constant(["é food", text])).to_list()[1] == expected


@pytest.fixture(scope="module")
def roberta_pieces(roberta):
    pieces = splitter_for(load_checkpoint(str(roberta)).vocabulary)
    function = tf.function(lambda texts: pieces(tf.strings.unicode_decode(texts, "UTF-8")))
    return function, reference_tokenizer(roberta.name)


WORDS = "food|sea|The|'s|'|ａ|屏|幕|很|，|.|..|1| |  |\t|\n|\xa0|🦖|zzz".split("|")


@settings(max_examples=150)
@given(text=st.lists(st.sampled_from(WORDS), max_size=20).map("".join))
def test_a_roberta_s_pieces_are_those_of_hugging_face_s_tokenizer(roberta_pieces, text):
    pieces, reference = roberta_pieces
    ours = pieces(tf.constant(["é food", text])).to_list()[1]
    assert [number for number, _, _ in ours] == reference.encode(text).ids


LAYOUTS = [("bert", "start end"), ("bert", "parent"), ("bert", "start end syntax")]
LAYOUTS += [("roberta", "start end syntax parent"), ("xlm-roberta", "start end")]


@pytest.fixture(scope="module", params=LAYOUTS, ids=str)
def tokenizers(request, bert, tmp_path_factory):
    kind, inputs = request.param[0], request.param[1].split()
    folder = bert if kind == "bert" else write_roberta(tmp_path_factory.mktemp("layout"), kind)
    vocabulary, repeats_aspect = load_checkpoint(str(folder)).vocabulary, inputs[-1] == "end"
    tokenizer = GraphTokenizer(vocabulary, ["text", *inputs], 12, repeats_aspect)
    return tokenizer, tf.function(tokenizer.with_spans), subword_tokenizer(tokenizer.tables())


@given(
    rows=st.lists(
        st.fixed_dictionaries(
            {"text": TEXTS, "parent": TEXTS, "syntax": st.text("0123456789:;<=>?@", max_size=60)}
            | {"start": st.integers(0, 30), "end": st.integers(0, 60)}
        ),
        min_size=3,
        max_size=3,
    )
)
def test_a_device_lays_rows_out_as_the_graph_does(tokenizers, rows):
    tokenizer, graph, device = tokenizers
    tokens = graph(**{name: tf.constant([row[name] for row in rows]) for name in tokenizer.inputs})
    expected = [device.with_spans(**{n: row[n] for n in tokenizer.inputs}) for row in rows]
    assert tokens.to_list() == expected
    assert max(tokens.row_lengths()) <= 12
