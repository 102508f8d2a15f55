"""BERT's WordPiece in graph ops."""

import tensorflow as tf
import tensorflow_text

from keras_bam.bdpt.splitters.characters import Folding
from keras_bam.graph.ragged import matched_spans
from keras_bam.text.vocabulary import WordPieceVocabulary
from keras_bam.text.wordpiece import Tokenizer


class WordPieceSplitter:
    """Folds each character as BERT does, and matches the pieces with TensorFlow Text."""

    def __init__(self, vocabulary: WordPieceVocabulary) -> None:
        # The matcher refuses a token that stands twice, as a few do in Chinese checkpoints.
        numbers = {token: number for number, token in enumerate(vocabulary.tokens) if token}
        self._numbers = tf.constant(list(numbers.values()))
        self._matcher = tensorflow_text.FastWordpieceTokenizer([*numbers], token_out_type=tf.int32)
        self._fold = Folding(Tokenizer.fold, vocabulary.lowercase, vocabulary.strip_accents)

    def __call__(self, codes: tf.RaggedTensor) -> tf.RaggedTensor:
        """Returns each piece's id, start and end."""
        folded, origins = self._fold(codes)
        ids, first, last = matched_spans(self._matcher, folded)
        numbers = tf.gather(self._numbers, ids.values)
        columns = [numbers, tf.gather(origins, first), tf.gather(origins, last) + 1]
        return ids.with_values(tf.stack(columns, axis=1))
