"""Tells the words that can name a topic from those that only hold a sentence together."""

import re

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from keras_bam.core.characters import HAN
from keras_bam.text import chinese
from keras_bam.text.vocabulary import PIECE_MARK, Vocabulary

# jieba's tags for nouns, verbs, adjectives, places, idioms and abbreviations.
_CONTENT_TAGS = tuple("nvasilj")
STOP_WORDS = ENGLISH_STOP_WORDS | set(
    """
    aint arent came come comes coming did didnt does doesnt doing dont getting gets going goes
    got hadnt havent hes isnt ive just know let lets like lot lrb make makes making maybe quite
    really rrb said say says shes shouldnt thats theres theyre thing things think want wasnt way
    went werent whats wont wouldnt youd youll youre youve
    没有 觉得 感觉 知道 认为 应该 可能 不能 不会 不到 不了 不用 不够 能够 需要 时候 东西 有点
    出来 起来 进去 过来 回来 下来 出去 开始 看到 看看 发现 还有 还要 只有 只能 就是 算是 是不是
    方面 情况 地方 事情 一点 一下 一样 一般 实在 确实 完全 基本 总体 整体 来说 进行 不得 是否
    """.split()
)


def content_words(vocabulary: Vocabulary) -> list[int]:
    """Returns the ids of the whole words that are neither stop words nor fragments."""
    han_word = re.compile(f"[{HAN}]{{2,}}")
    han_words = set(filter(han_word.fullmatch, vocabulary.tokens))
    tags = chinese.parts_of_speech(han_words) if han_words else {}

    def is_content(token: str) -> bool:
        if token in han_words:
            return tags.get(token, "").startswith(_CONTENT_TAGS)
        return len(token) > 2 and PIECE_MARK not in token

    return [
        index
        for index, token in enumerate(vocabulary.tokens)
        if is_content(token) and token not in STOP_WORDS
    ]
