"""Finds a vocabulary in training texts. jieba runs here, and never at prediction."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from keras_bam.core.characters import HAN, fold, folding_table, is_letter
from keras_bam.core.privacy import redact
from keras_bam.text import chinese
from keras_bam.text.vocabulary import PIECE_MARK, Vocabulary

_MIN_COUNT = 2
_MAX_CHARACTERS = 10_000
_MAX_WORD_LENGTH = 24
# jieba reads about half a million characters a second, and words that are frequent
# enough to be kept have all turned up by then.
_MAX_SEGMENTED_CHARACTERS = 10_000_000
_PIECE_LENGTHS = range(3, 8)


def discover_vocabulary(
    texts: Sequence[str], max_words: int, own_words: Iterable[str] = ()
) -> Vocabulary:
    """Returns the texts' characters, their frequent words, and pieces of those words.

    A digit is always a token by itself, so no number enters the vocabulary.

    Args:
        texts: Raw texts. Their personal details are passed over.
        max_words: How many words to keep, the most frequent first. Characters,
            pieces and `own_words` come on top.
        own_words: Words or phrases to keep whole, whether or not the texts have them.
    """
    folded = [redact(text) for text in texts]
    own = [_tidy(word) for word in own_words]

    counts = Counter("".join(folded))
    frequent = [character for character, _ in counts.most_common(_MAX_CHARACTERS)]
    alphabet = dict.fromkeys([*frequent, *string.ascii_lowercase, *"".join(own)])
    alphabet.pop(" ", None)
    letters = "".join(filter(is_letter, alphabet))

    spelt = Counter(word for text in folded for word in re.findall(f"[{letters}]+", text))
    words = [
        word
        for word, count in (spelt + _count_chinese_words(folded)).most_common()
        if count >= _MIN_COUNT
        and 1 < len(word) <= _MAX_WORD_LENGTH
        and all(character in alphabet for character in word)
    ][:max_words]

    pieces = _frequent_pieces(spelt)[: max_words // 4]
    tokens = dict.fromkeys(["", *alphabet, *words, *own, *pieces])

    variants: defaultdict[str, str] = defaultdict(str)
    for code, character in folding_table().items():
        # Surrogates cannot be saved as text, and never reach the tokenizer.
        if character in alphabet or not (character or 0xD800 <= code <= 0xDFFF):
            variants[character] += chr(code)
    dropped = variants.pop("")
    return Vocabulary(tuple(tokens), letters, dict(variants), dropped)


def _tidy(phrase: str) -> str:
    """Folds a phrase, and keeps only the spaces that the tokenizer sees: between letters."""
    tidy = ""
    for word in fold(phrase).split():
        tidy += " " * (is_letter(tidy[-1:]) and is_letter(word[0])) + word
    return tidy


def _count_chinese_words(texts: Sequence[str]) -> Counter[str]:
    stride = 1 + sum(map(len, texts)) // _MAX_SEGMENTED_CHARACTERS
    han_run = re.compile(f"[{HAN}]{{2,}}")
    runs = Counter(
        run for text in texts[::stride] for run in han_run.findall(text.replace(" ", ""))
    )
    words: Counter[str] = Counter()
    for run, count in runs.items():
        for word in chinese.segment(run):
            words[word] += count
    return words


def _frequent_pieces(words: Iterable[str]) -> list[str]:
    """Returns the beginnings and endings of `words`, the most widely shared first."""
    pieces = Counter(
        piece
        for word in words
        for length in _PIECE_LENGTHS
        if length < len(word) <= _MAX_WORD_LENGTH
        for piece in (word[:length] + PIECE_MARK, PIECE_MARK + word[-length:])
    )
    return [piece for piece, _ in pieces.most_common()]
