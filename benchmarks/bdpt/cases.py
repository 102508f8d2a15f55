"""What is compared, and how it is scored."""

import numpy as np
from sklearn.metrics import f1_score

CORPORA = {
    "restaurants": "semeval2014-restaurants",
    "laptops": "semeval2014-laptops",
    "mams": "mams",
    "rumours": "rumoureval2017",
    "phones": "phone-aspects-zh",
}
SEEDS = 10

VARIANTS = {
    "control": {"preset": "bert"},
    "control+paper-weights": {"preset": "bert", "mixture": (0.65, 0.2, 0.15)},
    "control+blocks": {"aspect_pooling": False},
    "control+aspect": {"syntax": False},
    "default": {},
    "default+learnt-weights": {"learn_mixture": True},
    "paper": {"preset": "paper"},
}


def scores(truth: np.ndarray, answers: np.ndarray) -> list[float]:
    """Returns accuracy and macro-F1 in %, and how many classes were ever predicted."""
    f1 = f1_score(truth, answers, average="macro")
    return [100 * np.mean(truth == answers), 100 * f1, len(set(answers))]


def summary(runs: list[list[float]]) -> str:
    """Returns the mean of several runs' `scores`, with the standard error of the accuracy."""
    accuracy, f1, classes = np.array(runs).T
    error = f" ± {accuracy.std(ddof=1) / len(runs) ** 0.5:.1f}" if len(runs) > 1 else ""
    return f"{accuracy.mean():.1f}{error}, F1 {f1.mean():.1f}, {classes.min():.0f} classes"
