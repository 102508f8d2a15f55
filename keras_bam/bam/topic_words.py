"""Chooses the words that describe each topic.

A topic's likeliest words include the corpus's commonest, which say nothing about it, and which
other topics have too. Of its likely words, those are taken that also turn up together.
"""

import numpy as np
from scipy import sparse

WORDS_KEPT = 20
_HEADLINE = 10
_CANDIDATES = 60
_MOST_SHARED = 4
# Against a word's mean NPMI with those already chosen, which is seldom above 0.3.
_WORTH_OF_LOG_WEIGHT = 0.03
_COST_OF_REUSE = 0.15
_DOUBTFUL_COUNT = 1.5


def choose_words(weights: np.ndarray, bags: sparse.csr_array) -> dict[int, list[int]]:
    """Returns each topic's words, the strongest first. A near-copy of another is left out.

    Args:
        weights: Each topic's log weight on each word, the weightiest topic first.
        bags: A 1 where a text has a word.
    """
    uses, chosen = np.zeros(weights.shape[1]), dict[int, list[int]]()
    for topic, own in enumerate(weights):
        candidates = np.argsort(-own, kind="stable")[:_CANDIDATES]
        together = npmi(bags[:, candidates])
        worth = _WORTH_OF_LOG_WEIGHT * own[candidates] - _COST_OF_REUSE * uses[candidates]
        places: list[int] = []
        for _ in range(min(WORDS_KEPT, len(candidates))):
            fit = together[:, places[:_HEADLINE]].mean(axis=1) if places else 0
            places.append(int(np.argmax(worth + fit)))
            worth[places[-1]] = -np.inf
        # The headline stays in front; within it, the order is the topic's own.
        words = candidates[sorted(places[:_HEADLINE]) + places[_HEADLINE:]].tolist()
        shared = (len({*words[:_HEADLINE]} & {*other[:_HEADLINE]}) for other in chosen.values())
        if words and max(shared, default=0) <= _MOST_SHARED:
            chosen[topic] = words
            uses[words[:_HEADLINE]] += 1
    return chosen


def npmi(bags: sparse.csr_array) -> np.ndarray:
    """Returns how much each two words go together, from -1 to 1. Rare pairs tend to -1."""
    texts = bags.shape[0] + 1
    pairs = (bags.T @ bags).toarray()
    alone = (pairs.diagonal() + 0.5) / texts
    joint, doubt = np.maximum(pairs, 0.5) / texts, np.exp(-pairs / _DOUBTFUL_COUNT)
    return (1 - doubt) * np.log(joint / np.outer(alone, alone)) / -np.log(joint) - doubt
