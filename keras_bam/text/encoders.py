"""What the encoders' tokenizers in Python and in graph ops are both used with."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from keras_bam.text import byte_pairs, unigram, wordpiece
from keras_bam.text.subwords import SubwordTokenizer

_MODULES = {"wordpiece": wordpiece, "byte_pairs": byte_pairs, "unigram": unigram}


def subword_tokenizer(tables: dict[str, Any]) -> SubwordTokenizer:
    """Returns the tokenizer, in plain Python, that these tables are for."""
    return _MODULES[tables["kind"]].Tokenizer(tables)


def warn_of_cuts(lengths: Sequence[int] | np.ndarray, max_length: int) -> None:
    """Warns if any rows have as many tokens as they may."""
    if cut := np.count_nonzero(np.equal(lengths, max_length)):
        warnings.warn(
            f"{cut:,} of the texts reach the model's limit of {max_length} tokens. Of a "
            "longer one it reads the end, and the part around the aspect or else the start.",
            stacklevel=2,
        )
