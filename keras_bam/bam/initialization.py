"""All that a BAM takes from its texts before it sees a label."""

import dataclasses
from typing import Self

import numpy as np

from keras_bam.bam import counting
from keras_bam.bam.network import BamNetwork, BamSizes
from keras_bam.bam.nmf import find_topics
from keras_bam.bam.vectors import word_vectors
from keras_bam.core.hashing import hash_groups
from keras_bam.core.options import BamOptions
from keras_bam.text.discovery import discover_vocabulary
from keras_bam.text.vocabulary import Vocabulary
from keras_bam.training.splits import TrainingData

_STOCK_PHRASE = 5


@dataclasses.dataclass(frozen=True)
class InitialWeights:
    """A network's sizes and first weights.

    Attributes:
        sizes: The network's sizes.
        vectors: Each token's word vector.
        topic_words: The ids of the tokens that the topic model reads.
        topics: Each topic's weights on those; `None` for a random start.
        word_parts: The ids of each token's parts.
        pair_offsets: Each token's offset in the table of pairs.
    """

    sizes: BamSizes
    vectors: np.ndarray
    topic_words: np.ndarray
    topics: np.ndarray | None
    word_parts: np.ndarray
    pair_offsets: np.ndarray

    @classmethod
    def learn(
        cls,
        ids: list[np.ndarray],
        vocabulary: Vocabulary,
        data: TrainingData,
        options: BamOptions,
        vectors: np.ndarray | None = None,
    ) -> Self:
        """Finds the first topics of the texts with these ids; and `vectors`, unless given."""
        table = word_vectors(ids, vocabulary, options) if vectors is None else vectors
        if options.topics and options.topic_model == "nmf":
            topic_words, topics = find_topics(ids, vocabulary, options.topics, options.seed)
        else:
            topic_words, topics = np.arange(1, len(vocabulary)), None
        word_parts = counting.number_parts(vocabulary)

        sizes = BamSizes(
            classes=len(data.classes),
            tokens=len(vocabulary),
            embedding_size=table.shape[1],
            topic_words=len(topic_words) + 1,
            parts=int(word_parts.max()) + 1,
            pair_buckets=counting.choose_pair_buckets(ids, len(data.classes)),
            multi_label=data.multi_label,
        )
        rng = np.random.default_rng(options.seed)
        pair_offsets = rng.integers(sizes.pair_buckets, size=sizes.tokens)
        return cls(sizes, table, topic_words, topics, word_parts, pair_offsets)

    def assign_to(self, network: BamNetwork) -> None:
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


def find_vocabulary(data: TrainingData, options: BamOptions) -> Vocabulary:
    """Returns the vocabulary of the training texts and the unlabelled ones."""
    texts = data.training_inputs["text"]
    if not any(map(str.strip, texts)):
        raise ValueError(f"All {len(texts):,} texts are blank. Check that these are the texts.")
    # Copies of a text are one source, unless there are so many that it is a stock phrase.
    _, text, copies = np.unique(data.training.hashes, return_inverse=True, return_counts=True)
    own = np.arange(len(text), dtype=np.uint64)
    sources = np.where(copies[text] < _STOCK_PHRASE, data.training.sources, own)
    sources = np.concatenate([sources, hash_groups(data.unlabelled["text"])])
    return discover_vocabulary(texts, options.max_words, options.words, sources.tolist())
