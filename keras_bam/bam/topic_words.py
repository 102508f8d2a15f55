"""Chooses the words that describe each topic.

A topic's likeliest words include the corpus's commonest, which say nothing about it, and which
other topics have too. Of its likely words, those are taken that also turn up together.
"""

import numpy as np
from scipy import sparse

from keras_bam.bam.counting import presence
from keras_bam.bam.network import BamNetwork
from keras_bam.core.topics import TopicSummary
from keras_bam.text.tokenizer import Tokens
from keras_bam.text.vocabulary import Vocabulary

WORDS_KEPT = 20
_TOP_WORDS = 10
_CANDIDATES = 60
_MOST_SHARED = 4
# These are added to a word's mean NPMI with those already chosen, which is seldom above 0.3.
_LOG_WEIGHT_BONUS = 0.03
_REUSE_PENALTY = 0.15
_DOUBTFUL_COUNT = 1.5


def summarise_topics(
    network: BamNetwork,
    vocabulary: Vocabulary,
    texts: Tokens | None = None,
    sizes: np.ndarray | None = None,
) -> TopicSummary:
    """Returns the topics' words, with no texts counted yet.

    Args:
        network: The network.
        vocabulary: Its tokens.
        texts: The texts in which to see which words occur together.
        sizes: Each topic's weight in those texts. A larger topic chooses its words first.
    """
    if not network.topic_model:
        return TopicSummary([], [], [], 0)
    texts = texts or Tokens.from_rows([np.zeros(0, np.int32)])
    order = np.argsort(
        np.zeros(network.topic_model.topics) if sizes is None else -sizes, stable=True
    )
    columns = network.topic_word_ids.table.numpy()
    words = np.flatnonzero(columns)
    weights = network.topic_model.topic_words.numpy()[order][:, columns[words]]
    chosen = choose_words(weights, presence(texts.ids, texts.lengths, len(columns))[:, words])
    named = [[vocabulary.tokens[i] for i in words[indices]] for indices in chosen.values()]
    no_counts = [[0] * network.predictor.output_shape[1]] * len(named)
    return TopicSummary(order[[*chosen]].tolist(), named, no_counts, 0)


def choose_words(weights: np.ndarray, bags: sparse.csr_array) -> dict[int, list[int]]:
    """Returns each topic's words, the strongest first. A near-copy of another is left out.

    Args:
        weights: Each topic's log weight on each word, the largest topic first.
        bags: A 1 where a text has a word.
    """
    uses, chosen = np.zeros(weights.shape[1]), dict[int, list[int]]()
    for topic, own in enumerate(weights):
        candidates = np.argsort(-own, kind="stable")[:_CANDIDATES]
        together = npmi(bags[:, candidates])
        scores = _LOG_WEIGHT_BONUS * own[candidates] - _REUSE_PENALTY * uses[candidates]
        indices: list[int] = []
        for _ in range(min(WORDS_KEPT, len(candidates))):
            fit = together[:, indices[:_TOP_WORDS]].mean(axis=1) if indices else 0
            indices.append(int(np.argmax(scores + fit)))
            scores[indices[-1]] = -np.inf
        # The top words stay in front, in the order of the topic's own weights.
        words = candidates[sorted(indices[:_TOP_WORDS]) + indices[_TOP_WORDS:]].tolist()
        shared = (len({*words[:_TOP_WORDS]} & {*other[:_TOP_WORDS]}) for other in chosen.values())
        if words and max(shared, default=0) <= _MOST_SHARED:
            chosen[topic] = words
            uses[words[:_TOP_WORDS]] += 1
    return chosen


def npmi(bags: sparse.csr_array) -> np.ndarray:
    """Returns how much each two words go together, from -1 to 1. Rare pairs tend to -1."""
    texts = bags.shape[0] + 1
    pairs = (bags.T @ bags).toarray()
    alone = (pairs.diagonal() + 0.5) / texts
    joint, doubt = np.maximum(pairs, 0.5) / texts, np.exp(-pairs / _DOUBTFUL_COUNT)
    return (1 - doubt) * np.log(joint / np.outer(alone, alone)) / -np.log(joint) - doubt
