"""BAM's explanations and topics."""

import json
import re
import sys

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import keras_bam
from tests.exports import SERVER_PYTHON, run_as_the_server_does
from tests.files import write
from tests.reviews import CHINESE, ENGLISH, THEMES, reviews

TEXTS, LABELS = reviews(60, seed=1)
DECISIVE = {"not", "very", "并", "不", "并不", "非常"} | {
    word for side in (*CHINESE.values(), *ENGLISH.values()) for word in side
}


def test_the_strongest_word_is_a_verdict_and_without_it_the_score_falls(model):
    explanations = model.explain(TEXTS)
    assert [(e.label, round(e.score, 4)) for e in explanations] == [
        (r.label, round(r.score, 4)) for r in model.classify(TEXTS)
    ]
    tops = [one.strongest(1)[0] for one in explanations]
    assert np.mean([word.text in DECISIVE for word in tops]) > 0.9
    shorter = [text[: w.start] + text[w.end :] for text, w in zip(TEXTS, tops, strict=True)]
    after = [
        r.probabilities[e.label] for r, e in zip(model.classify(shorter), explanations, strict=True)
    ]
    assert np.mean(after) < np.mean([one.score for one in explanations]) - 0.15


def test_words_stand_where_they_were_typed(model):
    text = "🦖 THE ＰＬＯＴ  were\u200b wonderfulish zz，房 間\ud83d非常乾淨"
    words = model.explain(text)[0].words
    expected = ["THE", "ＰＬＯＴ", "were", "wonderfulish", "，", "房 間", "非常", "乾淨"]
    assert [word.text for word in words] == [text[w.start : w.end] for w in words] == expected
    assert sum(word.attention for word in words) == pytest.approx(1)


@given(texts=st.lists(st.sampled_from(TEXTS) | st.text() | st.just(TEXTS[0] * 9), max_size=5))
def test_a_text_is_explained_the_same_alone_as_in_any_batch(model, texts):
    for text, one in zip(texts, model.explain(texts), strict=True):
        alone = model.explain([text])[0].words
        assert [(w.start, w.end) for w in one.words] == [(w.start, w.end) for w in alone]
        assert "".join(text[run] for run, _, _ in one.runs()) == text
        assert bool(one.words) == (one.label is not None)
        if len(text) < 50:  # In a text that repeats itself, rounding decides which copy leads.
            ours, theirs = ([w.contribution for w in words] for words in (one.words, alone))
            np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_a_text_s_topic_is_its_theme(model):
    (one,) = model.explain("早餐和咖啡，还有面包，非常满意。")
    topics = {topic.number: topic for topic in model.topics()}
    assert sum(one.topics.values()) == pytest.approx(1)
    assert {"早餐", "咖啡"} & set(topics[next(n for n in one.topics if n in topics)].words)
    assert all(word.topic in one.topics and 0 < word.topic_weight <= 1 for word in one.words)


@pytest.mark.parametrize("options", [{"topics": 0}, {"preset": "paper", "vectors": "svd"}])
def test_other_networks_are_explained_too(options):
    model = keras_bam.build_bam(**options)
    model.fit(TEXTS, np.arange(60) % 3, epochs=1, verbose=0)
    (one,) = model.explain(TEXTS[:1])
    assert all(np.isfinite(word.contribution) and word.contribution for word in one.words)
    assert bool(one.topics) == bool(model.topics()) == ("preset" in options)
    again = model.to_predictor().explain(TEXTS[:1])[0]
    assert [w.contribution for w in again.words] == pytest.approx(
        [w.contribution for w in one.words], abs=1e-4
    )
    if "topics" in options:
        with pytest.raises(ValueError, match="has no topics"):
            model.topic_mixtures(TEXTS)


def test_the_command_prints_colours_json_or_a_page_where_text_stays_text(
    run, saved, tmp_path, monkeypatch
):
    text = "<script>房间\x1b[2J</script>非常失望"
    assert "\x1b" not in run("explain", saved, text).out
    words = json.loads(run("explain", saved, text, "--json").out)["words"]
    assert words[-1]["text"] == "失望"
    run("explain", saved, text, "-o", tmp_path / "page.html")
    assert "<script" not in (tmp_path / "page.html").read_text("utf-8")
    assert "takes no --aspect" in run("explain", saved, text, "--aspect", "房间", status=1).err

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    out = run("explain", saved, text).out
    strongest = max(words, key=lambda word: word["contribution"])["text"]
    assert f"m{strongest}\x1b[0m" in out
    assert "\x1b[2J" not in out


def test_the_page_colours_a_word_by_its_polarity_and_lists_it_once(tmp_path):
    texts = ["terrible, terrible food", "terrible parking but a wonderful, wonderful, lovely stay"]
    explanations = keras_bam.pretrained().explain(texts)
    assert [one.label for one in explanations] == ["negative", "positive"]
    explanations.save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<h1>" in page
    marks = re.findall(r'<mark class="([a-z]+)[^>]*>(terrible|wonderful)', page)
    assert marks[:2] + marks[-2:] == [("complaint", "terrible")] * 2 + [("praise", "wonderful")] * 2
    own = [word.contribution for word in explanations[0].words if word.text == "terrible"]
    (merged,) = [word for word in explanations[0].strongest(1) if word.text == "terrible"]
    assert merged.contribution == pytest.approx(sum(own))


def test_a_notebook_gets_a_bounded_fragment(model):
    fragment = model.explain(TEXTS)._repr_html_()
    assert (fragment.count('<div class="bam-one">'), "<html" in fragment) == (50, False)
    assert "10 more" in fragment


def test_the_export_explains_as_the_model_does(model, exported):
    texts = [TEXTS[0], "", TEXTS[1] * 2]
    python = SERVER_PYTHON or sys.executable
    outputs = run_as_the_server_does(python, exported / "1", {"text": texts}, "explain")
    for row, one in enumerate(model.explain(texts)):
        assert outputs["label"][row] == (one.label or "")
        assert [end for end in outputs["end"][row] if end] == [word.end for word in one.words]
        expected = [word.contribution for word in one.words]
        np.testing.assert_allclose(
            outputs["contribution"][row][: len(expected)], expected, atol=1e-3
        )


def test_the_export_never_cuts_a_row_and_refuses_an_answer_that_is_mostly_padding(model, exported):
    explain, long = tf.saved_model.load(exported / "1").signatures["explain"], "房间，" * 3_000
    ends = explain(text=tf.constant([long, *TEXTS[:20]]))["end"].numpy()
    assert np.count_nonzero(ends[0]) == len(model.explain(long)[0].words) == 6_000
    with pytest.raises(tf.errors.InvalidArgumentError, match="Send long texts apart"):
        explain(text=tf.constant([long, *[""] * 2_000]))


def test_topics_of_a_file_have_its_shares_and_its_typical_texts(run, saved, tmp_path):
    meals = [f"早餐和咖啡，还有{food}，非常失望。13800138000" for food in THEMES["meal"][2:]]
    data = write(tmp_path / "a.csv", [[text] for text in ["text", *meals]])
    first = json.loads(run("topics", saved, data, "--json").out)[0]
    assert (first["share"], first["classes"]) == (1, {"negative": 1, "positive": 0})
    assert [text[:5] + text[-11:] for text in first["texts"]] == ["早餐和咖啡" + "•" * 11] * 3
    assert not any(topic["texts"] for topic in json.loads(run("topics", saved, "--json").out))
    assert "positive" in run("topics", saved).out
