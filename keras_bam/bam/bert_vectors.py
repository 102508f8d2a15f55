"""Word vectors for a BAM, taken from a BERT's table of word pieces."""

import numpy as np
from sklearn.decomposition import PCA

from keras_bam.text.encoders import subword_tokenizer
from keras_bam.text.longest_match import PIECE_MARK
from keras_bam.text.vocabulary import Vocabulary


def bert_vectors(source: str, vocabulary: Vocabulary, size: int) -> np.ndarray:
    """Returns the mean of each token's pieces, along the `size` directions that vary most."""
    from keras_bam.bdpt.checkpoints import load_checkpoint

    checkpoint = load_checkpoint(source)
    tokenizer = subword_tokenizer(checkpoint.vocabulary.tables())
    rows = checkpoint.weights.embeddings[0]
    table = np.zeros((len(vocabulary), rows.shape[1]), np.float32)
    for number, token in enumerate(vocabulary.tokens):
        pieces = [piece for piece, _, _ in tokenizer.pieces(token.replace(PIECE_MARK, ""))]
        if pieces and tokenizer.unknown not in pieces:
            table[number] = rows[pieces].mean(axis=0)
    found = table.any(axis=1)
    size = min(size, *table[found].shape)
    vectors = np.zeros((len(vocabulary), size), np.float32)
    vectors[found] = PCA(size, whiten=True, random_state=0).fit_transform(table[found])
    return vectors
