"""The ready-made model's data steps, on tiny made-up corpora."""

import gzip
import json
import re

import numpy as np
import pytest

from benchmarks.probes import accuracies, read_probes
from keras_bam.bam.recipe import balancing, editing
from keras_bam.bam.recipe.corpora import CLASSES, Example, read_corpora
from keras_bam.bam.recipe.duplicates import NearDuplicates, drop_duplicates
from keras_bam.bam.recipe.facts import find_facts
from keras_bam.bam.recipe.grammar import LANGUAGES, generate, grammar_of
from keras_bam.bam.recipe.training_set import (
    RESERVED_WORDS,
    Recipe,
    build_training_set,
    build_vocabulary,
    select,
)
from keras_bam.bam.recipe.vocabulary import common_vocabulary
from keras_bam.bam.recipe.word_vectors import reduce_vectors


def write_corpus(path, *rows):
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))


def reviews(source="en-shop"):
    return [
        Example(f"We went there on day {day}. The soup was very {word}!", label, source)
        for day in range(12)
        for word, label in [("hearty", "positive"), ("gritty", "negative"), ("greasy", "negative")]
    ]


def test_a_folder_is_read_by_source(tmp_path):
    write_corpus(tmp_path / "zh-b.jsonl.gz", {"text": "还行", "label": "neutral"})
    write_corpus(
        tmp_path / "en-a.jsonl.gz",
        {"text": " Good ", "label": "positive", "stars": 5},
        {"text": " ", "label": "negative"},
    )
    assert read_corpora(tmp_path) == [
        Example("Good", "positive", "en-a", rated=True),
        Example("还行", "neutral", "zh-b"),
    ]


@pytest.mark.parametrize(
    ("name", "row", "message"),
    [
        ("en-a.jsonl.gz", {"text": "x", "label": 1}, "line 1: The label is 1"),
        ("en-a.jsonl.gz", ["x"], "Expected an object"),
        ("shop.jsonl.gz", {"text": "x", "label": "neutral"}, "does not say its language"),
        ("en-a.csv", {}, "has no corpora"),
    ],
)
def test_a_faulty_folder_is_explained(tmp_path, name, row, message):
    write_corpus(tmp_path / name, row)
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        read_corpora(tmp_path)


def test_duplicates_keep_the_majority_label_or_go():
    rows = [("Fine!", "neutral"), ("fine", "positive"), ("FINE.", "positive")]
    rows += [("Hm", "neutral"), ("hm", "negative"), ("👍", "positive"), ("👎", "negative")]
    kept = drop_duplicates([Example(*row, "en-a") for row in rows])
    assert [example.text for example in kept] == ["fine", "👍", "👎"]


def test_near_duplicates_survive_tokenising_and_quoting():
    near = NearDuplicates(
        ["it does n't earn a single one of its laughs .", "房间 很 小 而且 隔音 特别 差", "Good."]
    )
    assert "Saw it on Friday. It doesn't earn a single one of its laughs. Avoid it!" in near
    assert "房間很小，而且隔音特別差！" in near
    assert "good!" in near
    assert "Good soup, and a single one of its kind" not in near
    assert "👍" not in near


def test_sources_are_capped_and_their_classes_evened_out():
    capped = balancing.cap(reviews() + reviews("en-cafe"), 20)
    assert sum(example.source == "en-shop" for example in capped) == 20 + 12
    positive = np.array([example.label == "positive" for example in capped])
    weights = balancing.class_weights(capped)
    assert weights[positive].sum() == pytest.approx(weights[~positive].sum())


def test_a_word_of_one_source_is_not_kept():
    examples = [example for name in "abc" for example in reviews(f"en-{name}")]
    examples += [Example("Zorblatt 魑魅", "neutral", "en-a")] * 50
    tokens = common_vocabulary(examples, ["👍"]).tokens
    assert {"soup", "hearty", "👍"} <= set(tokens)
    assert not any(re.search("zor|latt|魑", token) for token in tokens)


def test_negating_a_real_clause_turns_its_label():
    made = editing.negate(reviews(), 100)
    assert len(made) == 100
    for example in made:
        denied = bool(re.search("not|never|hardly", example.text))
        assert (example.label == "positive") == (("hearty" in example.text) != denied)


def test_chinese_clauses_are_negated_too():
    examples = [Example("到了，汤很鲜美", "positive", "zh-a")] * 4
    examples += [Example("汤太油腻了", "negative", "zh-a")] * 4
    made = {example[:2] for example in editing.negate(examples, 200)}
    assert {("汤不鲜美", "negative"), ("汤不油腻", "positive"), ("汤很鲜美", "positive")} <= made


def test_the_text_after_but_decides():
    rows = [("Yum.", "positive"), ("Ugh!", "negative"), ("It is May.", "neutral")]
    made = editing.join([Example(*row, "en-a") for row in rows], 100)
    contrasts = [example for example in made if "Yum" in example.text and "Ugh" in example.text]
    assert contrasts
    assert all(one.text.endswith("Yum") == (one.label == "positive") for one in contrasts)


def test_facts_have_no_word_that_leans():
    facts = find_facts(reviews(), 100)
    assert len(facts) == 12
    assert all(fact.text.startswith("We went") and fact.label == "neutral" for fact in facts)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_slot_of_a_grammar_names_a_list(language):
    lists = grammar_of(language).lists
    slots = {slot for items in lists.values() for slot in re.findall("{(.*?)}", "".join(items))}
    assert slots <= set(lists)
    assert {example.label for example in generate(language, 100)} == set(CLASSES)


def test_the_training_set_is_repeatable_and_free_of_benchmarks_and_probe_words():
    recipe = Recipe(generated=200, negated=50, joined=50, facts=5)
    benchmarks = ["we went there on day 3 the soup was very hearty"]
    real = select(reviews() * 2, benchmarks, recipe)
    assert 0 < len(real) < len(reviews())
    first, second = (build_training_set(real, benchmarks, recipe) for _ in range(2))
    assert first.texts == second.texts
    assert len(first.weights) == len(first.labels)
    assert not any("day 3. The soup was very hearty" in text for text in first.texts)
    assert {example.source for example in first.examples if "greasy" in example.text} == {"en-shop"}
    assert {"never", "👎"} <= set(build_vocabulary(real).tokens)


def test_vectors_are_reduced_to_unit_variance():
    vectors = reduce_vectors(np.random.default_rng(0).normal(size=(50, 12)), 4)
    assert vectors.shape == (50, 4)
    assert vectors.std() == pytest.approx(1)


def test_the_probes_share_no_word_with_each_other_or_the_grammars():
    development, final = (
        {word for probe in read_probes(name) for word in probe.words}
        for name in ("development", "final")
    )
    assert not development & final
    assert development | final == set(RESERVED_WORDS)
    assert not set(RESERVED_WORDS) & set(grammar_of("en").words())
    chinese = "|".join(item for items in grammar_of("zh").lists.values() for item in items)
    assert not [word for word in RESERVED_WORDS if word in chinese]


def test_probes_are_scored_by_language_and_kind():
    scores = accuracies(lambda texts: ["neutral"] * len(texts), read_probes("development"))
    assert scores["zh", "fact"] == 1
    assert scores["en", "contrast"] == 0
