"""Each kind of vocabulary's way to cut texts into pieces, in graph ops.

A splitter maps code points to each piece's id, start and end, of shape `(batch, None, 3)`. It gives
what the tokenizer of the same name in `keras_bam.text` gives.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from keras_bam.bdpt.splitters.byte_pairs import BytePairSplitter
from keras_bam.bdpt.splitters.unigram import UnigramSplitter
from keras_bam.bdpt.splitters.wordpiece import WordPieceSplitter
from keras_bam.text.vocabulary import EncoderVocabulary

type Splitter = Callable[[tf.RaggedTensor], tf.RaggedTensor]

_SPLITTERS: dict[str, Callable[[Any], Splitter]] = {
    "wordpiece": WordPieceSplitter,
    "byte_pairs": BytePairSplitter,
    "unigram": UnigramSplitter,
}


def splitter_for(vocabulary: EncoderVocabulary) -> Splitter:
    """Returns the splitter of this vocabulary."""
    return _SPLITTERS[vocabulary.kind](vocabulary)
