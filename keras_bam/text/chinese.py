"""What jieba knows about Chinese: where words end, and their parts of speech."""

import functools
import warnings
from collections.abc import Collection, Iterator
from typing import Any


def segment(text: str) -> Iterator[str]:
    """Cuts Chinese text into words."""
    words: Iterator[str] = _jieba().cut(text)
    return words


def parts_of_speech(words: Collection[str]) -> dict[str, str]:
    """Returns the tag (`n`, `v`, `d` …) of each of `words` that jieba's dictionary has."""
    with _jieba().get_dict_file() as dictionary:
        entries = map(str.split, dictionary.read().decode("utf-8").splitlines())
    return {word: tag for word, _, tag in entries if word in words}


@functools.cache
def _jieba() -> Any:
    with warnings.catch_warnings():
        # jieba 0.42 imports pkg_resources, and has invalid escapes in its patterns.
        warnings.simplefilter("ignore")
        import jieba

    # jieba's own start-up logs to standard error, and loads a marshalled cache from
    # the shared temp folder, where anyone could have put it.
    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer
