"""Tells the words that can name a topic from those that only hold a sentence together."""

import re

from keras_bam.core.characters import HAN
from keras_bam.text import chinese
from keras_bam.text.longest_match import PIECE_MARK
from keras_bam.text.vocabulary import Vocabulary

# jieba's tags for nouns, verbs, adjectives, places, idioms and abbreviations.
_CONTENT_TAGS = tuple("nvasilj")
STOP_WORDS = frozenset(
    """
    the this that these those any some all each every either neither both few less least many more
    most much several enough another other others such same own none one ones two three four five
    six seven eight nine ten twenty hundred first second third last next
    you your yours she her hers him his its our ours they them their theirs mine myself yourself
    himself herself itself ourselves themselves who whom whose what which whatever whoever
    anyone anything anywhere everyone everything everywhere someone something somewhere nobody
    nothing nowhere
    are was were been being has had have having can cannot cant could couldnt may might must shall
    should will would become becomes became seem seems seemed get give keep made put see take done
    find found show
    about above across after against along among around before behind below beside besides between
    beyond down during except for from into off onto out over per since through throughout toward
    towards under until upon via with within without
    and but nor yet because although though unless whether while whereas than then when whenever
    where why how however therefore thus otherwise instead
    not never always often sometimes ever again already still now once here there very too also
    even only almost rather mostly somehow perhaps indeed anyway else etc well back further
    together alone please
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
