"""The usual English and Chinese names of columns and of classes."""

import re
import unicodedata

from keras_bam.core.polarity import USUAL_POLARITIES


def _tiers(*tiers: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(tier.split()) for tier in tiers)


COLUMNS = {
    "text": _tiers(
        "text",
        """texts review reviews reviewtext reviewbody reviewcontent content contents comment
        comments commenttext sentence sentences tweet tweets tweettext fulltext post message body
        feedback phrase document texta sentimenttext 文本 文本内容 评论 评论内容 评论文本
        评论正文 评价内容 内容 正文 句子 微博 微博内容 微博正文 留言 留言内容 反馈 反馈内容 点评
        点评内容 评语 短评 評論 評論內容 評價內容 內容""",
        """opinion 评价 評價 意见 意見 bewertung kommentar avis commentaire texte reseña comentario
        texto レビュー コメント 리뷰 отзыв текст""",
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
"""For each field, its names. One of an earlier tier is taken before one of a later."""

GROUP = "group"
"""What the fields around a list of reviews, such as their hotel's, are named under."""

PREDICTED_PREFIX = "predicted_"
"""Put before the name of a column of answers, where the user has a column of that name."""

ASPECT_COLUMNS = ("aspect", "start", "end")
OPINION_COLUMNS = ("opinion", "opinion_start", "opinion_end")
"""The columns that say what a model has found in a text."""

PROBABILITY_PREFIX = "probability_"
"""With a class after it, the name of the column of that class's probabilities."""

CLASSES = frozenset(USUAL_POLARITIES)

(DATES,) = _tiers(
    """date time datetime timestamp created createdat reviewdate reviewtime 日期 时间 评论时间
    评论日期 评价时间 发布时间 時間"""
)

_REPLY = re.compile(
    r"repl(y|ies)|respon[sd]|answer|antwort|réponse|resp[uo]e?sta|risposta|ответ"
    r"|回复|回覆|答复|答覆|回应|回應|返信|답글|답변"
)
_OTHER_OBJECT = re.compile(
    f"{GROUP}|user|author|reviewer|owner|seller|shop|product|place|parent|quoted|retweeted"
    "|entities|predict"
)
_PREDICTION = re.compile(r"^(pred|model|auto)|predict|预测|預測")
_LABEL_WORD = re.compile(
    r"(label|sentiment|polarity|emotion|rating|stars?)(s|id|name|text|value|class)?$"
    r"|^(label|sentiment)|标签|情感|情绪|评分|星级|標籤|評分|星級"
)
_NO_NAME = re.compile(r"(column|col|unnamed|field|v|x)?\d*")


def plain(name: str) -> str:
    """Returns `name` as it is compared: "Review Text" and "review_text" are one."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def tier_of(name: str, field: str) -> int | None:
    """Returns how usual a column's name is for `field`, from 0; or `None`, if it is not usual.

    A field of an inner object, such as `content.message`, comes after all whole names.
    """
    outer, _, inner = name.rpartition(".")
    forms = [plain(name), plain(inner)] if outer and not is_foreign(outer) else [plain(name)]
    tiers = enumerate(form in tier for form in forms for tier in COLUMNS[field])
    return next((number for number, has_it in tiers if has_it), None)


def field_of(name: str) -> str | None:
    """Returns "text" or "label" for a column's name that usually means one of those."""
    return next((field for field in ("text", "label") if tier_of(name, field) is not None), None)


def is_reply(name: str) -> bool:
    """Says whether a column's name means a reply, such as a shop's to a review."""
    return bool(_REPLY.search(plain(name)))


def is_foreign(name: str) -> bool:
    """Says whether an inner object is not the review, but its author, its reply or the like."""
    is_other = bool(_OTHER_OBJECT.search(plain(name))) and not is_list_of_texts(name)
    return is_other or is_reply(name)


def is_list_of_texts(name: str) -> bool:
    """Says whether the name is that of several texts, as `userReviews` is."""
    return plain(name).endswith(("reviews", "comments", "texts", "sentences", "tweets", "评论"))


def is_prediction(name: str) -> bool:
    """Says whether a column's name means some model's answers."""
    return bool(_PREDICTION.search(plain(name)))


def mentions_labels(name: str) -> bool:
    """Says whether a column's name is like `gold_label` or `Review Rating`."""
    return bool(_LABEL_WORD.search(plain(name))) and not is_foreign(name.rpartition(".")[0])


def is_rating(name: str) -> bool:
    """Says whether a column's name means stars or points."""
    return plain(name.rpartition(".")[2]).endswith(tuple(COLUMNS["label"][-1]))


def is_unnamed(name: str) -> bool:
    """Says whether a column's name is blank, or only a number that a program gave it."""
    return bool(_NO_NAME.fullmatch(plain(name)))


def is_class(label: str) -> bool:
    """Says whether `label` is a usual name of a class."""
    return plain(label).removeprefix("very") in CLASSES
