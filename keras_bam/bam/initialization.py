"""All that a BAM takes from its texts before it sees a label."""

import dataclasses
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from keras_bam.bam import counting
from keras_bam.bam.graph_tokenizer import Tokenizer
from keras_bam.bam.network import BamNetwork, BamSizes
from keras_bam.bam.nmf import find_topics
from keras_bam.bam.vectors import learn_vectors, read_vectors
from keras_bam.core.options import LEARNT_VECTORS, BamOptions
from keras_bam.text.discovery import discover_vocabulary
from keras_bam.text.vocabulary import Vocabulary


@dataclasses.dataclass(frozen=True)
class BamStart:
    """A network's sizes and first weights.

    Attributes:
        vocabulary: The tokens.
        sizes: The network's sizes.
        vectors: Each token's word vector.
        topic_words: The ids of the tokens that the topic model reads.
        topics: Each topic's weights on those; `None` for a random start.
        word_parts: The ids of each token's parts.
        pair_offsets: Each token's place in the table of pairs.
    """

    vocabulary: Vocabulary
    sizes: BamSizes
    vectors: np.ndarray
    topic_words: np.ndarray
    topics: np.ndarray | None
    word_parts: np.ndarray
    pair_offsets: np.ndarray

    def fill(self, network: BamNetwork) -> None:
        """Sets the weights of a new network of these sizes."""
        network.set_word_vectors(self.vectors)
        if network.topic_model:
            columns = np.zeros(self.sizes.tokens, np.int32)
            columns[self.topic_words] = np.arange(1, self.sizes.topic_words)
            network.topic_word_ids.table.assign(columns)
            if self.topics is not None:
                network.set_topics(self.topics, self.vectors[self.topic_words])
        if network.evidence:
            network.evidence.word_parts.assign(self.word_parts)
            network.evidence.pair_offsets.assign(self.pair_offsets)


def prepare(texts: list[str], classes: int, options: BamOptions) -> BamStart:
    """Finds the vocabulary, word vectors and first topics of training texts."""
    vocabulary = discover_vocabulary(texts, options.max_words, options.words)
    ids = Tokenizer(vocabulary).encode(texts)
    if not any(map(len, ids)):
        raise ValueError(f"All {len(texts):,} texts are blank. Check that these are the texts.")

    with ThreadPoolExecutor(1) as beside:  # gensim takes one core, and releases Python's lock.
        finding_vectors = beside.submit(_vectors, ids, vocabulary, options)
        if options.topics and options.topic_model == "nmf":
            topic_words, topics = find_topics(ids, vocabulary, options.topics, options.seed)
        else:
            topic_words, topics = np.arange(1, len(vocabulary)), None
        word_parts = counting.number_parts(vocabulary)
        vectors = finding_vectors.result()

    sizes = BamSizes(
        classes=classes,
        tokens=len(vocabulary),
        embedding_size=vectors.shape[1],
        topic_words=len(topic_words) + 1,
        parts=int(word_parts.max()) + 1,
        pair_buckets=counting.choose_pair_buckets(ids, classes),
    )
    pair_offsets = np.random.default_rng(options.seed).integers(
        sizes.pair_buckets, size=sizes.tokens
    )
    return BamStart(vocabulary, sizes, vectors, topic_words, topics, word_parts, pair_offsets)


def _vectors(ids: list[np.ndarray], vocabulary: Vocabulary, options: BamOptions) -> np.ndarray:
    source = os.fspath(options.vectors)
    if source in LEARNT_VECTORS:
        return learn_vectors(ids, vocabulary, source, options.embedding_size, options.seed)
    if source.startswith("hf://") or os.path.isdir(source):
        from keras_bam.bam.bert_vectors import bert_vectors

        return bert_vectors(source, vocabulary, options.embedding_size)
    return read_vectors(source, vocabulary)
