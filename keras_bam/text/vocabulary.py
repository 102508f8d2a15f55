"""The vocabulary: all that is needed to turn a text into ids."""

import dataclasses
import itertools
from typing import Any, ClassVar, NamedTuple, Self

from keras_bam.text.longest_match import PIECE_MARK

MAX_PARTS = 8


@dataclasses.dataclass(frozen=True)
class _Tokens:
    tokens: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self):,} tokens)"

    def get_config(self) -> dict[str, Any]:
        """Returns the vocabulary as JSON's types."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in vars(self).items()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Reverses `get_config`."""
        fields: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in config.items()
        }
        return cls(**fields)


@dataclasses.dataclass(frozen=True, repr=False)
class Vocabulary(_Tokens):
    """Tokens, and the characters that they may be written with.

    It carries its own part of the folding table, so a saved model reads text in
    the same way under any later Unicode or OpenCC.

    Attributes:
        tokens: Folded words, characters and word pieces. A token's id is its
            index here. The first is the empty string, which is padding.
        letters: The characters that run together into words, such as a to z.
        variants: For a character of the tokens, the others that fold to it.
        dropped: The characters that are read as if they were not there. Any other
            character that the tokens lack is read as a space.
        credits: For each token, how many letters of a text it makes readable.
        joins_contractions: Whether "is n't" is read as "isn't".
    """

    letters: str
    variants: dict[str, str]
    dropped: str
    credits: tuple[float, ...]
    joins_contractions: bool = True

    def extended(self, other: Self) -> Self:
        """Returns these tokens, and then those that only `other` has, with no credits yet."""
        tokens = tuple(dict.fromkeys(self.tokens + other.tokens))
        letters = "".join(dict.fromkeys(self.letters + other.letters))
        variants = other.variants | self.variants
        return dataclasses.replace(
            self, tokens=tokens, letters=letters, variants=variants, credits=()
        )

    def parts(self, token: str) -> list[str]:
        """Returns up to `MAX_PARTS` substrings that `token` may share with related words."""
        if token[:1] == PIECE_MARK or token[:1] in self.letters:
            word = f"<{token}>".replace(f"<{PIECE_MARK}", "").replace(f"{PIECE_MARK}>", "")
            parts = [word[:n] for n in (4, 5, 6, 7)] + [word[-n:] for n in (3, 4, 5, 6)]
        else:
            parts = [*token, *map("".join, itertools.pairwise(token))]
        return list(dict.fromkeys(parts))[:MAX_PARTS] if token else []


class SpecialTokens(NamedTuple):
    """The tokens that stand for no text."""

    first: str
    separator: str
    unknown: str
    mask: str


@dataclasses.dataclass(frozen=True, repr=False)
class EncoderVocabulary(_Tokens):
    """A pretrained encoder's tokens, in order of id. A subclass says how text is cut into them.

    Attributes:
        kind: The module of `keras_bam.text` that has its tokenizer.
        separators: How many separators stand between the two texts of a pair.
    """

    kind: ClassVar[str]
    special: ClassVar = SpecialTokens("<s>", "</s>", "<unk>", "<mask>")
    separators: ClassVar = 2

    def tables(self) -> dict[str, Any]:
        """Returns all that its tokenizer in plain Python needs."""
        layout = {"special": self.special._asdict(), "separators": self.separators}
        return {"kind": self.kind} | layout | self.get_config()


@dataclasses.dataclass(frozen=True, repr=False)
class WordPieceVocabulary(EncoderVocabulary):
    """BERT's word pieces, and how it folds text before matching them."""

    kind = "wordpiece"
    special: ClassVar = SpecialTokens("[CLS]", "[SEP]", "[UNK]", "[MASK]")
    separators: ClassVar = 1

    lowercase: bool
    strip_accents: bool


@dataclasses.dataclass(frozen=True, repr=False)
class BytePairVocabulary(EncoderVocabulary):
    """RoBERTa's byte-level BPE. Each of `merges` is two tokens with a space between them."""

    kind = "byte_pairs"

    merges: tuple[str, ...]


@dataclasses.dataclass(frozen=True, repr=False)
class UnigramVocabulary(EncoderVocabulary):
    """XLM-R's SentencePiece model. `scores` are the tokens' log-probabilities."""

    kind = "unigram"

    scores: tuple[float, ...]


ENCODER_VOCABULARIES: dict[str, type[EncoderVocabulary]] = {
    own.kind: own for own in (WordPieceVocabulary, BytePairVocabulary, UnigramVocabulary)
}
