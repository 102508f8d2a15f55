"""Finds a vocabulary in training texts. jieba runs here, and never at prediction.

A token that only one text has could give away that text's names and details. So every token is
in at least two texts, and the order of the tokens does not follow any text's own order.
"""

import functools
import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from keras_bam.core.characters import HAN, fold, folding_table, is_letter
from keras_bam.core.privacy import redact
from keras_bam.text import chinese
from keras_bam.text.credits import scripts_of_texts, token_credits
from keras_bam.text.longest_match import PIECE_MARK, SPLIT_CONTRACTION
from keras_bam.text.vocabulary import Vocabulary

_MAX_CHARACTERS = 10_000
_MAX_WORD_LENGTH = 24
# jieba reads about half a million characters a second, and words that are frequent
# enough to be kept have all turned up by then.
_MAX_SEGMENTED_CHARACTERS = 10_000_000
_PIECE_LENGTHS = range(3, 8)


def discover_vocabulary(
    texts: Sequence[str],
    max_words: int,
    own_words: Iterable[str] = (),
    sources: Sequence[Hashable] | None = None,
    min_sources: int = 2,
) -> Vocabulary:
    """Returns the texts' characters, their frequent words, and pieces of those words.

    A digit is always a token by itself, so no number enters the vocabulary.

    Args:
        texts: Raw texts. Their personal details are passed over.
        max_words: How many words to keep, the most frequent first. Characters,
            pieces and `own_words` come on top.
        own_words: Words or phrases to keep whole, whether or not the texts have them.
        sources: Where each text comes from. By default, each is a source of its own.
        min_sources: How many sources must have a token.
    """
    folded = [redact(re.sub(SPLIT_CONTRACTION, r"\1", text, flags=re.ASCII)) for text in texts]
    own = [_tidy(word) for word in own_words]
    origins = range(len(texts)) if sources is None else sources

    def count(split: Callable[[str], Iterable[str]], step: int = 1) -> _Counts:
        counts = _Counts(min_sources)
        for text, source in zip(folded[::step], origins[::step], strict=True):
            counts.add(split(text), source)
        return counts

    characters = count(set).shared()[:_MAX_CHARACTERS]
    alphabet = dict.fromkeys([*characters, *string.ascii_lowercase, *sorted("".join(own))])
    alphabet.pop(" ", None)
    letters = "".join(filter(is_letter, alphabet))

    words = count(re.compile(f"[{letters}]+").findall)
    pieces = _Counts(min_sources)
    for word, word_sources in words.sources.items():
        pieces.add(_pieces(word), *word_sources)
    step = 1 + sum(map(len, folded)) // _MAX_SEGMENTED_CHARACTERS
    words.merge(count(_chinese_splitter(), step))
    frequent = [
        word
        for word in words.shared()
        if 1 < len(word) <= _MAX_WORD_LENGTH and all(character in alphabet for character in word)
    ]
    all_tokens = ["", *alphabet, *frequent[:max_words], *own, *pieces.shared()[: max_words // 4]]
    tokens = tuple(dict.fromkeys(all_tokens))

    variants: defaultdict[str, str] = defaultdict(str)
    for code, character in folding_table().items():
        # Surrogates cannot be saved as text, and are always dropped.
        if character in alphabet or not (character or 0xD800 <= code <= 0xDFFF):
            variants[character] += chr(code)
    dropped = variants.pop("")
    credits = token_credits(tokens, scripts_of_texts(folded))
    return Vocabulary(tokens, letters, dict(variants), dropped, credits)


class _Counts:
    """How often each token occurs, and the first few sources that have it."""

    def __init__(self, min_sources: int) -> None:
        self._min_sources = min_sources
        self._counts: Counter[str] = Counter()
        self._shared: set[str] = set()
        self.sources: defaultdict[str, set[Hashable]] = defaultdict(set)

    def add(self, tokens: Iterable[str], *sources: Hashable) -> None:
        tokens = list(tokens)
        self._counts.update(tokens)
        for token in set(tokens).difference(self._shared):
            self.sources[token].update(sources)
            if len(self.sources[token]) >= self._min_sources:
                self._shared.add(token)

    def merge(self, other: "_Counts") -> None:
        self._counts += other._counts
        self._shared |= other._shared

    def shared(self) -> list[str]:
        """Returns the tokens of enough sources: the most frequent first, and then by spelling."""
        return sorted(self._shared, key=lambda token: (-self._counts[token], token))


def _tidy(phrase: str) -> str:
    """Folds a phrase, and keeps only the spaces that the tokenizer sees: between letters."""
    tidy = ""
    for word in fold(phrase).split():
        tidy += f" {word}" if is_letter(tidy[-1:]) and is_letter(word[0]) else word
    return tidy


def _chinese_splitter() -> Callable[[str], list[str]]:
    """Returns a function from a text to its Chinese words, which segments each run only once."""
    han_run = re.compile(f"[{HAN}]{{2,}}")
    segment = functools.lru_cache(2**18)(lambda run: list(chinese.segment(run)))
    return lambda text: [w for run in han_run.findall(text.replace(" ", "")) for w in segment(run)]


def _pieces(word: str) -> list[str]:
    """Returns the beginnings and endings of a word."""
    lengths = [length for length in _PIECE_LENGTHS if length < len(word) <= _MAX_WORD_LENGTH]
    return [piece for n in lengths for piece in (word[:n] + PIECE_MARK, PIECE_MARK + word[-n:])]
