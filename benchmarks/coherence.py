"""How well each topic's ten words go together, beside NMF's and LDA's."""

import numpy as np
from scipy import sparse
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import TfidfTransformer

import keras_bam
from benchmarks import corpora
from benchmarks.measuring import markdown_table
from benchmarks.models import trained

NAMES = ("hotel", "waimai", "shopping", "sst2")


def coherence(topics: list[list[int]], bags: sparse.csr_array) -> float:
    """Returns the mean NPMI of each topic's pairs of words. A pair never seen together has -1."""
    scores = []
    for words in topics:
        joint = (bags[:, words].T @ bags[:, words]).toarray() / bags.shape[0]
        first, second = np.triu_indices(len(words), 1)
        both, apart = joint[first, second], joint[first, first] * joint[second, second]
        with np.errstate(all="ignore"):
            scores.append(np.where(both > 0, np.log(both / apart) / -np.log(both), -1).mean())
    return float(np.mean(scores))


def measure(model: keras_bam.BAM, train: list[str], test: list[str]) -> list[str]:
    """Returns each method's NPMI on the training texts and on unseen ones, and its distinct share.

    The peers get the same tokens, the same 2,000 content words and the same number of topics.
    """
    from keras_bam.bam.counting import presence

    words = np.flatnonzero(model.network.get_layer("topic_word_ids").table.numpy())
    places = {model.vocabulary.tokens[number]: place for place, number in enumerate(words)}

    def bags(texts: list[str]) -> sparse.csr_array:
        ids = model.tokenizer.encode(texts)
        return presence(np.concatenate(ids), list(map(len, ids)), len(model.vocabulary))[:, words]

    seen, unseen, count = bags(train), bags(test), model.options.topics
    nmf = NMF(count, init="nndsvd", max_iter=400).fit(TfidfTransformer().fit_transform(seen))
    lda = LatentDirichletAllocation(count, random_state=0).fit(seen)
    methods = [[[places[word] for word in topic.words] for topic in model.topics()]]
    methods += [np.argsort(-peer.components_)[:, :10].tolist() for peer in (nmf, lda)]
    cells = [
        (coherence(t, seen), coherence(t, unseen), len(np.unique(t)) / np.size(t)) for t in methods
    ]
    return ["{:.3f} / {:.3f} / {:.0%}".format(*cell) for cell in cells]


def main() -> None:
    """Prints a row for each corpus, on its first fold."""
    rows = []
    for name in NAMES:
        own = trained(name)
        rows.append(
            [name, *measure(own.model, *(corpora.columns(p)[0] for p in (own.train, own.test)))]
        )
    print(markdown_table(["", "BAM", "NMF", "LDA"], rows))
