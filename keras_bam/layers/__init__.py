"""The papers' layers. They use `keras.ops` alone, so they run on any Keras back end."""

from keras_bam.core.startup import import_quietly

import_quietly("keras")

from keras_bam.layers.ntm_encoder import NTMEncoder
from keras_bam.layers.sentiment_prior_attention import SentimentPriorAttention
from keras_bam.layers.syntax_block_pooling import SyntaxBlockPooling
from keras_bam.layers.topic_word_attention import TopicWordAttention
from keras_bam.layers.weighted_bert_embeddings import WeightedBertEmbeddings

__all__ = [
    "NTMEncoder",
    "SentimentPriorAttention",
    "SyntaxBlockPooling",
    "TopicWordAttention",
    "WeightedBertEmbeddings",
]
