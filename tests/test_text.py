import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_bam.core.characters import fold, folding_table
from keras_bam.core.privacy import mask, redact
from keras_bam.text.discovery import discover_vocabulary
from keras_bam.text.tokenizer import Tokenizer

TEXTS = 2 * [
    "房间很干净，服务不错",
    "I don't like it, not able to sleep",
    "wifi很好😀 5星 café хорошо",
]
VOCABULARY = discover_vocabulary(
    TEXTS, 100, own_words=["大床房", "Check  In", "4G", "c ++", "房 间", " "]
)
TOKENIZER = Tokenizer(VOCABULARY)
ANY_TEXT = st.lists(st.sampled_from([*VOCABULARY.tokens, " ", "'", "間", "Ａ"]) | st.text()).map(
    "".join
)


def tokens(text):
    return [VOCABULARY.tokens[i] for i in TOKENIZER.encode([text])[0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("房间很干净", ["房间", "很", "干净"]),
        ("房間很乾淨", ["房间", "很", "干净"]),
        ("房 间\u3000很\n干\u200b净", ["房间", "很", "干净"]),
        ("ＷｉＦｉ不错，", ["wifi", "不错", ","]),
        ("DON’T like", ["dont", "like"]),
        ("cafe\u0301 CAFÉ Хорошо", ["cafe", "cafe", "хорошо"]),
        ("😀\ufe0f🦖龘不错\ud83d\x00", ["😀", "不错"]),
        ("not able", ["not", "able"]),
        ("unlike sleepy", ["'ike", "slee'"]),
        ("大床房 check in 4g C++", ["大床房", "check in", "4g", "c++"]),
        ("55星", ["5", "5", "星"]),
        ("", []),
        ("qzxj", []),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected


def test_a_word_does_not_match_inside_another():
    assert not {"not", "able"} & set(tokens("notable cannot unable"))


@given(ANY_TEXT)
def test_a_text_reads_as_its_folded_form(text):
    assert tokens(text) == tokens(fold(text))


@given(st.lists(ANY_TEXT, max_size=5))
def test_a_text_reads_the_same_beside_any_other(texts):
    together = [ids.tolist() for ids in TOKENIZER.encode(texts)]
    assert together == [TOKENIZER.encode([text])[0].tolist() for text in texts]
    assert all(0 < i < len(VOCABULARY) for ids in together for i in ids)


def test_folding_gives_at_most_one_character_which_folds_no_further():
    assert all(len(new) <= 1 and fold(new) == new for new in folding_table().values())


@pytest.mark.parametrize(
    "detail",
    [
        "13812345678",
        "138-1234-5678",
        "138/0013/7000",
        "138.0013.7000",
        "+1 (415) 555 0132",
        "１３８１２３４５６７８",
        "幺三八零零一三八零零零",
        "zhangwei88@example.com",
        "José.Núñez@example.es",
        "ｚｈａｎｇ＠ｅｘａｍｐｌｅ．ｃｎ",
        "@zhangwei",
        "https://example.com/orders/secret?token=hunter",
        "WWW.example.xy/secret",
        "shop.example.com",
        "t.cn/zhangwei",
    ],
)
def test_personal_details_never_enter_the_vocabulary(detail):
    def words(detail):
        texts = 5 * [f"请联系{detail}，谢谢", f"write to {detail} today"]
        return {token for token in discover_vocabulary(texts, 100).tokens if len(token) > 1}

    assert words(detail) == words(" ")


def test_ordinary_text_is_not_redacted():
    text = "住了3晚,2019年,388元.good.but small, 4.5/5 @ best"
    assert redact(text) == text


@pytest.mark.parametrize(
    "text", ["¥600.08", "2009-5-22", "on 22/5/2009", "2009.05.22 10:30", "300-400", "bad.Top it"]
)
def test_prices_and_dates_are_not_masked(text):
    assert mask(text) == text


@pytest.mark.parametrize("number", ["138/0013/7000", "010–6512–3456", "2009-1234-5678", "55501"])
def test_phone_numbers_are_masked_however_they_are_grouped(number):
    assert mask(f"call {number}.") == f"call {'•' * len(number)}."


def test_a_split_contraction_is_read_as_a_whole_one():
    vocabulary = discover_vocabulary(["it is n't good , and we 're sad", "it IS N'T , we 're"], 50)
    typed, split = Tokenizer(vocabulary).encode(["It isn’t good, we're", "It is n't good , we 're"])
    assert [vocabulary.tokens[i] for i in typed] == [vocabulary.tokens[i] for i in split]
    assert vocabulary.tokens[typed[1]] == "isnt"


@pytest.mark.parametrize("unit", ["a", "a.", "a-", "1 ", "@", "www."])
def test_redaction_finishes_on_the_longest_texts(unit):
    # A pattern that backtracked would take hours here.
    assert re.fullmatch(r"[a.\-@ ]*", redact(unit * (100_000 // len(unit))))
