"""The usual English and Chinese names of columns and of classes."""

import re
import unicodedata


def _tiers(*tiers: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(tier.split()) for tier in tiers)


COLUMNS = {
    "text": _tiers(
        "text",
        """texts review reviews reviewtext reviewbody reviewcontent content contents comment
        comments commenttext sentence sentences tweet tweets tweettext fulltext post message body
        feedback phrase document reply texta sentimenttext 文本 文本内容 评论 评论内容 评论文本
        评论正文 评价内容 内容 正文 句子 微博 微博内容 微博正文 留言 留言内容 反馈 反馈内容 点评
        点评内容 评语 短评 回复 評論 評論內容 評價內容 內容""",
    ),
    "label": _tiers(
        "label",
        """labels sentiment sentimentlabel polarity emotion stance class target 标签 情感 情感标签
        情感倾向 情感极性 情感类别 情绪 极性 倾向 立场 標籤 標簽 情緒 極性""",
        "rating ratings stars star starrating score overall 评分 星级 打分 得分 評分 星級",
    ),
    "aspect": _tiers("aspect", "term aspectterm 方面 方面词 属性词 评价对象"),
    "start": _tiers("aspectstart start from"),
    "end": _tiers("aspectend end to"),
    "parent": _tiers("parent", "parenttext replyto"),
}
"""For each role, its names. One of an earlier tier is taken before one of a later."""

PROBABILITY_PREFIX = "probability_"
"""With a class after it, the name of the column of that class's probabilities."""

NEGATIVE, NEUTRAL, POSITIVE = _tiers(
    """negative neg bad sad sadness disgust angry anger fear 差评 负面 消极 负向 贬义 差評 負面 消極
    不满意 愤怒 厌恶 悲伤""",
    "neutral neu mixed other surprise 中评 中性 中立 一般 中評",
    """positive pos good like happy happiness joy 好评 正面 积极 正向 褒义 好評 積極 满意 喜欢
    高兴""",
)
CLASSES = NEGATIVE | NEUTRAL | POSITIVE

(DATES,) = _tiers(
    """date time datetime timestamp created createdat reviewdate reviewtime 日期 时间 评论时间
    评论日期 评价时间 发布时间 時間"""
)


def plain(name: str) -> str:
    """Returns `name` as it is compared: "Review Text" and "review_text" are one."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def role_of(name: str) -> str | None:
    """Returns "text" or "label" for a column's name that usually means one of those."""
    found = (role for role in ("text", "label") for tier in COLUMNS[role] if plain(name) in tier)
    return next(found, None)
