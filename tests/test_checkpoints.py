"""Each kind of backbone gives its own library's tokens and outputs."""

import json
import subprocess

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
from keras_bam.bdpt.graph_tokenizer import WordPieceTokenizer
from keras_bam.text.vocabulary import BertVocabulary
from keras_bam.text.wordpiece import Tokenizer as DeviceTokenizer
from tests.berts import TOKENS, weights_that_read_ahead, write_bert
from tests.exports import SERVER_PYTHON

IDS = np.array([[2, 5, 9, 11, 3, 7, 3, 0]])
SEGMENTS = np.array([[0, 0, 0, 0, 0, 1, 1, 0]])


def outputs_of(checkpoint, ids=IDS, segments=SEGMENTS):
    """Returns the states of the tokens that are not padding, then the pooled output."""
    bert = Bert(checkpoint.sizes, (1, 1, 1), learn_mixture=False)
    inputs = [keras.Input((None,), dtype="int32") for _ in range(2)]
    states = bert(*inputs, inputs[0] > 0)
    model = keras.Model(inputs, [states, bert.pooler(states[:, 0])])
    bert.load(checkpoint.weights)
    states, pooled = model([ids, segments])
    return np.concatenate([states.numpy()[ids > 0], pooled])


def test_minilm_gives_the_outputs_of_transformers():
    try:
        checkpoint = load_checkpoint("hf://sentence-transformers/all-MiniLM-L6-v2")
    except OSError:
        pytest.skip("needs Hugging Face")
    tokenizer = WordPieceTokenizer(checkpoint.vocabulary, ["text", "parent"], 512)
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
    assert checkpoint.vocabulary == BertVocabulary((*TOKENS, "[MASK]"), True, True)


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
    with pytest.raises(ValueError, match="not a plain BERT or DistilBERT, but roberta"):
        load_checkpoint(str(write_bert(tmp_path, model_type="roberta")))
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
        ("tokenizer.json", {"model": {"type": "BPE"}}),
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
    return BertVocabulary((*TOKENS, "The", "É", "ᄒ", "##ᅡ", "##ᆫ"), request.param, request.param)


@pytest.fixture(scope="module")
def pieces(vocabulary):
    pieces = WordPieceTokenizer(vocabulary, ["text"], 512).pieces
    return tf.function(lambda texts: pieces(tf.strings.unicode_decode(texts, "UTF-8")))


@settings(max_examples=300)
@given(text=TEXTS)
def test_pieces_and_their_places_are_those_of_hugging_face_s_tokenizer(vocabulary, pieces, text):
    numbers = {token: number for number, token in enumerate(vocabulary.tokens)}
    reference = BertWordPieceTokenizer(numbers, lowercase=vocabulary.lowercase)
    theirs = reference.encode(text, add_special_tokens=False)
    expected = [[number, *span] for number, span in zip(theirs.ids, theirs.offsets, strict=True)]
    assert pieces(tf.constant(["é food", text])).to_list()[1] == expected


@pytest.fixture(scope="module", params=["start end syntax", "start end", "parent", ""])
def tokenizers(request):
    vocabulary, inputs = BertVocabulary(tuple(TOKENS), True, True), request.param.split()
    repeats_aspect = request.param == "start end"
    tokenizer = WordPieceTokenizer(vocabulary, ["text", *inputs], 12, repeats_aspect)
    return tokenizer, tf.function(tokenizer.__call__), DeviceTokenizer(tokenizer.tables())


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
    assert tokens.to_list() == [device(**{n: row[n] for n in tokenizer.inputs}) for row in rows]
    assert max(tokens.row_lengths()) <= 12
