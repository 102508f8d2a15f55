"""Starting vectors for the ready-made model's words, from a multilingual sentence encoder."""

import itertools

import numpy as np

from keras_bam.core import extras
from keras_bam.text.longest_match import PIECE_MARK
from keras_bam.text.vocabulary import Vocabulary

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_BATCH_SIZE = 256


def encode_words(vocabulary: Vocabulary, encoder: str = ENCODER) -> np.ndarray:
    """Returns each token's embedding as a sentence of its own.

    Args:
        vocabulary: The tokens.
        encoder: A model that `transformers` loads: a name on the hub, or a folder.
    """
    extras.require("transformers", "benchmarks")
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModel.from_pretrained(encoder).eval()
    ids = tokenizer([token.replace(PIECE_MARK, "") or "." for token in vocabulary.tokens]).input_ids
    vectors = np.zeros((len(ids), model.config.hidden_size), np.float32)
    # Words of one length need no padding.
    order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
    for _, group in itertools.groupby(order, key=lambda row: len(ids[row])):
        rows = list(group)
        for start in range(0, len(rows), _BATCH_SIZE):
            batch = rows[start : start + _BATCH_SIZE]
            with torch.inference_mode():
                states = model(torch.tensor([ids[row] for row in batch])).last_hidden_state
            vectors[batch] = states.mean(dim=1).numpy()
    return vectors


def reduce_vectors(vectors: np.ndarray, size: int) -> np.ndarray:
    """Returns `size` principal components, half whitened, with a variance of 1 overall."""
    centred = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    centred -= centred.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    reduced = centred @ axes[:, ::-1][:, :size] / variances[::-1][:size] ** 0.25
    return (reduced / reduced.std()).astype(np.float32)
