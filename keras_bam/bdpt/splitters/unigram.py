"""XLM-R's SentencePiece in graph ops."""

import tensorflow as tf
import tensorflow_text

from keras_bam.bdpt.splitters.characters import Folding
from keras_bam.core.protobuf_schema import define_messages
from keras_bam.graph.ragged import matched_spans
from keras_bam.text.unigram import WORD_START, Tokenizer
from keras_bam.text.vocabulary import UnigramVocabulary

# From SentencePiece's sentencepiece_model.proto.
_SCHEMA = {
    "SentencePiece": ["string piece 1", "float score 2", "int32 type 3"],
    "NormalizerSpec": ["string name 1"],
    "ModelProto": ["repeated SentencePiece pieces 1", "NormalizerSpec normalizer_spec 3"],
}
_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3
(_ModelProto,) = define_messages(_SCHEMA, "ModelProto")


class UnigramSplitter:
    """Folds each character, and finds the pieces with TensorFlow Text's SentencePiece."""

    def __init__(self, vocabulary: UnigramVocabulary) -> None:
        model = _ModelProto(normalizer_spec={"name": "identity"})
        for token, score in zip(vocabulary.tokens, vocabulary.scores, strict=True):
            special = _UNKNOWN if token == vocabulary.special.unknown else _CONTROL
            model.pieces.add(piece=token, score=score, type=_NORMAL if score else special)
        self._model = model.SerializeToString()
        self._space = vocabulary.tokens.index(WORD_START)
        self._fold = Folding(Tokenizer.fold)

    def __call__(self, codes: tf.RaggedTensor) -> tf.RaggedTensor:
        """Returns each piece's id, start and end."""
        folded, origins = self._fold(codes)
        # Made inside the graph, the matcher is not a resource that an export would have to track.
        ids, first, last = matched_spans(
            tensorflow_text.SentencepieceTokenizer(self._model), folded
        )
        # A piece's span includes the spaces before it.
        is_visible = tf.cast(folded.values != ord(" "), tf.int32)
        visible_before = tf.gather(tf.cumsum(is_visible, exclusive=True), first)
        starts = tf.gather(tf.boolean_mask(origins, is_visible > 0), visible_before)
        ends = tf.gather(origins, tf.maximum(last, 0)) + 1
        ends = tf.where(ids.values == self._space, starts, ends)
        return ids.with_values(tf.stack([ids.values, starts, ends], axis=1))
