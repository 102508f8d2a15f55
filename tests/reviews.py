"""Made-up reviews with known themes, in which a negation turns the verdict round."""

import random

THEMES = {
    "room": ["房间", "浴室", "地毯", "空调", "窗户", "枕头"],
    "meal": ["早餐", "咖啡", "面包", "水果", "牛奶", "鸡蛋"],
    "phone": ["screen", "battery", "charger", "camera", "speaker", "keyboard"],
    "film": ["actor", "plot", "script", "music", "director", "ending"],
}
CHINESE = {
    "positive": ["不错", "满意", "干净", "舒服"],
    "negative": ["糟糕", "失望", "难受", "差劲"],
}
ENGLISH = {
    "positive": ["good", "great", "wonderful", "excellent"],
    "negative": ["bad", "awful", "terrible", "boring"],
}


def review(rng, label):
    theme = rng.choice(list(THEMES))
    things = rng.sample(THEMES[theme], 3)
    negated = rng.random() < 0.25
    tone = {"positive": "negative", "negative": "positive"}[label] if negated else label
    if theme in ("room", "meal"):
        verdict = ("并不" if negated else "非常") + rng.choice(CHINESE[tone])
        return f"{things[0]}和{things[1]}，还有{things[2]}，{verdict}。"
    verdict = ("not " if negated else "very ") + rng.choice(ENGLISH[tone])
    return f"The {things[0]}, {things[1]} and {things[2]} were {verdict}."


def reviews(rows, seed=0, negative_share=0.4):
    """Returns texts and labels, sorted by label as files often are."""
    rng = random.Random(seed)
    negative = round(rows * negative_share)
    labels = ["negative"] * negative + ["positive"] * (rows - negative)
    return [review(rng, label) for label in labels], labels


def themed_reviews(rows, seed=0):
    """Returns texts, and for each the list of up to two themes that it speaks of."""
    rng = random.Random(seed)
    labels = [sorted(rng.sample(list(THEMES), rng.randrange(3))) for _ in range(rows)]
    others = ["the", "and", "then", "was", "today", "again", "还有", "今天", "我们", "good", "bad"]

    def text(themes):
        words = [rng.choice(THEMES[theme]) for theme in themes] + rng.choices(others, k=4)
        return " ".join(rng.sample(words, len(words)))

    return list(map(text, labels)), labels
