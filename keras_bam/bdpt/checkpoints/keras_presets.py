"""A BERT that is a KerasHub preset."""

import os

import keras_hub

from keras_bam.bdpt.bert import BertSizes, BertWeights
from keras_bam.bdpt.checkpoints.checkpoint import Checkpoint
from keras_bam.text.vocabulary import WordPieceVocabulary


def load(preset: str) -> Checkpoint:
    """Opens a built-in name such as `bert_base_en_uncased`, a handle, or a folder."""
    if not (
        "://" in preset or preset in keras_hub.models.BertBackbone.presets or os.path.isdir(preset)
    ):
        raise ValueError(
            f"There is no folder or KerasHub preset {preset!r}. "
            "A model on Hugging Face is named as in hf://google-bert/bert-base-uncased."
        )
    backbone = keras_hub.models.BertBackbone.from_preset(preset)
    tokenizer = keras_hub.models.BertTokenizer.from_preset(preset)
    sizes = BertSizes(
        tokens=backbone.vocabulary_size,
        width=backbone.hidden_dim,
        layers=backbone.num_layers,
        heads=backbone.num_heads,
        inner_width=backbone.intermediate_dim,
        positions=backbone.max_sequence_length,
        segments=backbone.num_segments,
        epsilon=backbone.embeddings_layer_norm.epsilon,
        approximate_gelu=True,
    )
    embeddings = (
        backbone.token_embedding,
        backbone.segment_embedding,
        backbone.position_embedding,
        backbone.embeddings_layer_norm,
    )
    weights = BertWeights(
        [array for layer in embeddings for array in layer.get_weights()],
        [layer.get_weights() for layer in backbone.transformer_layers],
        backbone.pooled_dense.get_weights(),
    )
    # Google's uncased checkpoints were trained without accents, though KerasHub leaves them on.
    strip_accents = tokenizer.lowercase or tokenizer.strip_accents
    tokens = tuple(tokenizer.get_vocabulary())
    return Checkpoint(
        sizes, WordPieceVocabulary(tokens, tokenizer.lowercase, strip_accents), weights
    )
