"""Each model's options and presets."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

ENOUGH_TEXTS = 40_000
"""Fewer texts than this are augmented for distillation."""

_MAY_BE_ZERO = ("topics", "context_size", "gated_blocks", "aspect_layers", "seed")

DEFAULT_BACKBONES = {
    "en": "hf://FacebookAI/roberta-base",
    "zh": "hf://google-bert/bert-base-chinese",
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Options:
    PRESETS: ClassVar[dict[str, dict[str, Any]]]

    learning_rate: float | None = None
    """Adam's rate, unless you `compile` the model with an optimizer of your own."""

    seed: int = 0
    """The same seed and data give the same model on the same machine."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            least = 0 if field.name in _MAY_BE_ZERO else 1
            if field.type is int and not (isinstance(value, int) and least <= value < 2**32):
                raise ValueError(
                    f"`{field.name}` must be a whole number from {least} up, but is {value!r}."
                )
        if self.learning_rate is not None and not self.learning_rate > 0:
            raise ValueError(f"`learning_rate` must be above 0, but is {self.learning_rate!r}.")

    @classmethod
    def from_preset(cls, preset: str, **options: Any) -> Self:
        """Returns a preset's options, with `options` laid over them."""
        if preset not in cls.PRESETS:
            raise ValueError(f"There is no preset {preset!r}. Choose from {list(cls.PRESETS)}.")
        names = [field.name for field in dataclasses.fields(cls)]
        if unknown := sorted(options.keys() - names):
            raise TypeError(f"There is no option {unknown[0]!r}. Choose from {names}.")
        return cls(**cls.PRESETS[preset] | options)


@dataclasses.dataclass(frozen=True, kw_only=True)
class BamOptions(_Options):
    """All that can be chosen about a BAM. Each is a keyword of `build_bam`."""

    PRESETS: ClassVar = {
        "default": {},
        "paper": {
            "vectors": "fasttext",
            "embedding_size": 50,
            "topics": 40,
            "topic_size": 50,
            "topic_model": "paper",
            "evidence": False,
            "context_size": 0,
            "prior_size": 100,
            "hidden_size": 100,
            "pretrained": False,
        },
    }

    pretrained: bool = True
    """Whether to start from the ready-made model, which then stays inside this one, frozen."""

    words: Sequence[str] = ()
    """Words or phrases of your own, such as product names, to be kept whole."""

    max_words: int = 50_000
    """How many of the texts' words to keep. Rarer ones fall to characters or pieces."""

    vectors: str | os.PathLike[str] = "svd"
    """`"svd"`, `"fasttext"` or `"word2vec"` to learn word vectors from the texts; the path of
    a word2vec, GloVe or fastText file; or a BERT, as `hf://owner/model` or a folder."""

    embedding_size: int = 32
    """The width of the word vectors. Vectors from a file keep their own width."""

    topics: int = 16
    """K, the number of topics. With 0, there is no topic model or topic-word attention."""

    topic_size: int = 16
    """E, the width of a topic's vector."""

    topic_model: Literal["nmf", "paper"] = "nmf"
    """`"nmf"` starts from NMF topics over content words, decodes them as a mixture,
    scales θ by K in equation 6, and is shaped by the texts alone. `"paper"` starts at
    random over all words, decodes with a sigmoid, and is shaped by the labels too."""

    evidence: bool = True
    """Whether each word also carries the naive Bayes evidence of itself, of its parts
    and of the pair that it ends."""

    context_size: int = 32
    """The width of a convolution over each word and its neighbours; 0 for none."""

    gated_blocks: int = 0
    """How many gated residual convolutions take the place of that one. They need many rows."""

    dropout: float = 0.4
    """The dropout on the word vectors."""

    prior_size: int = 8
    """The size of the sentiment prior vector A."""

    hidden_size: int = 32
    """The width of the classifier's hidden layer."""

    learning_rate: float = 3e-3

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.words, str) or not all(isinstance(word, str) for word in self.words):
            raise ValueError(f"`words` must be a list of strings, but is {self.words!r}.")
        if not 0 <= self.dropout < 1:
            raise ValueError(f"`dropout` must be from 0 to below 1, but is {self.dropout!r}.")
        if self.topic_model not in ("nmf", "paper"):
            raise ValueError(f"`topic_model` must be 'nmf' or 'paper', not {self.topic_model!r}.")

    def get_config(self) -> dict[str, Any]:
        """Returns the options as JSON's types, with no folder of this machine in them."""
        return vars(self) | {"words": list(self.words), "vectors": os.path.basename(self.vectors)}


@dataclasses.dataclass(frozen=True, kw_only=True)
class BdptOptions(_Options):
    """All that can be chosen about a BDPT. Each is a keyword of `build_bdpt`."""

    PRESETS: ClassVar = {
        "default": {},
        "paper": {
            "mixture": (0.65, 0.20, 0.15),
            "sentence_pooling": False,
            "aspect_pooling": False,
            "frozen_share": 0,
            "dropout": 0.5,
        },
        "bert": {"syntax": False, "aspect_pooling": False, "frozen_share": 0},
    }

    backbone: str | os.PathLike[str] | None = None
    """The pretrained encoder. By default, RoBERTa-base for English and BERT-base for Chinese."""

    mixture: Sequence[float] = (1, 1, 1)
    """α, β and γ: the weights of the token, segment and position embeddings."""

    learn_mixture: bool = False
    """Whether those three are trained."""

    sentence_pooling: bool = True
    """Whether the classifier reads BERT's own pooled `[CLS]`."""

    aspect_pooling: bool = True
    """Whether it reads the mean of the aspect's tokens, measures the tree from there, and learns
    to find aspects. Without it, the aspect is BERT's second segment."""

    aspect_layers: int = 2
    """How many of the encoder's last layers are told where the aspect is; at most half of them.
    They run once for each aspect, and the others once for each text."""

    syntax: bool = True
    """Whether it reads the four syntax blocks. Without them, no parser is needed."""

    parser: str | os.PathLike[str] | None = None
    """A spaCy pipeline's name or folder. By default, the small one for the language."""

    frozen_share: float = 0.35
    """The share of the encoder's layers, from the first, that is not trained. If any layer is
    frozen, so are the embeddings. That saves time and memory."""

    dropout: float = 0.1
    """The dropout before the classifier."""

    max_length: int = 512
    """The most tokens that are read of a row, if the backbone has as many positions."""

    bfloat16: bool = True
    """Whether to train in bfloat16, on hardware that has it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.sentence_pooling or self.syntax):
            raise ValueError("The classifier needs `sentence_pooling` or `syntax`.")
        if not 0 <= self.frozen_share <= 1:
            raise ValueError(f"`frozen_share` must be from 0 to 1, but is {self.frozen_share!r}.")
        if not 0 <= self.dropout < 1 or self.max_length < 8:
            raise ValueError("`dropout` must be from 0 to below 1, and `max_length` at least 8.")

    def get_config(self) -> dict[str, Any]:
        """Returns the options as JSON's types, with no folder of this machine in them."""
        sources = {name: getattr(self, name) for name in ("backbone", "parser")}
        names = {
            k: v and (str(v) if "://" in str(v) else os.path.basename(v))
            for k, v in sources.items()
        }
        return vars(self) | names | {"mixture": list(self.mixture)}
