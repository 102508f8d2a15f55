"""The polarities, and the class names that stand for each."""

import enum


class Polarity(enum.IntEnum):
    """The sentiment of a class, or of a text."""

    NEGATIVE = 0
    NEUTRAL = 1
    POSITIVE = 2
    UNSURE = 3
    UNREAD = 4


_NAMES = {
    Polarity.NEGATIVE: """negative neg bad sad sadness disgust angry anger fear
        差评 负面 消极 负向 贬义 差評 負面 消極 不满意 愤怒 厌恶 悲伤""",
    Polarity.NEUTRAL: "neutral neu mixed other surprise 中评 中性 中立 一般 中評",
    Polarity.POSITIVE: """positive pos good like happy happiness joy
        好评 正面 积极 正向 褒义 好評 積極 满意 喜欢 高兴""",
}

USUAL_POLARITIES = {name: polarity for polarity, own in _NAMES.items() for name in own.split()}
"""The polarity of each usual class name, in lower case."""
