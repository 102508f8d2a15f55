"""The user's own themes: names, each with a few example phrases."""

import dataclasses
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from keras_bam.core.characters import fold
from keras_bam.data.decoding import check_text
from keras_bam.report.complaints.catalogue import known_themes
from keras_bam.report.complaints.pretrained_models import PretrainedModels
from keras_bam.text.tokenizer import Tokens

type ThemeSource = Mapping[str, Sequence[str]] | str | os.PathLike[str] | None

MAX_PHRASES = 1_000
_LEAST_MATCH = 0.8
_UNRELATED = 0.35
"""Words whose vectors have no higher cosine than this count as not alike at all."""

_SAME = 0.7
_TAKES_A_SIDE = 0.6


@dataclasses.dataclass(frozen=True)
class OwnThemes:
    """The user's themes.

    Attributes:
        phrases: Each example phrase, with its theme's name.
        renamed: The new name of each of the catalogue's themes that is given as a phrase.
    """

    phrases: dict[str, str]
    renamed: dict[str, str]

    @classmethod
    def read(cls, source: ThemeSource) -> Self:
        """Takes each name's phrases; or a file with lines such as `Name: a phrase; another`."""
        given = (
            source if isinstance(source, Mapping) else _read_file(Path(source)) if source else {}
        )
        pairs = [
            (phrase, name)
            for name, phrases in given.items()
            for phrase in ([phrases] if isinstance(phrases, str) else phrases)
        ]
        if len(pairs) > MAX_PHRASES:
            raise ValueError(
                f"The themes have {len(pairs):,} phrases. The limit is {MAX_PHRASES:,}."
            )
        built_in = {fold(name): t.en for t in known_themes().values() for name in (t.en, t.zh)}
        return cls(
            {phrase: name for phrase, name in pairs if fold(phrase) not in built_in},
            {built_in[fold(phrase)]: name for phrase, name in pairs if fold(phrase) in built_in},
        )

    def match(self, texts: Sequence[str], is_praise: bool, models: PretrainedModels) -> np.ndarray:
        """Returns the name of the theme that each text has on that side, or else a blank.

        A text has a phrase if it has the phrase's words or words that mean the same, in any order.
        A phrase that is neither negative nor positive, such as "the pool", serves on both sides.
        """
        names, best = np.full(len(texts), "", object), np.full(len(texts), _LEAST_MATCH)
        if not self.phrases or not len(texts):
            return names
        phrases, words = list(self.phrases), models.words
        tokens, folded = Tokens.from_rows(words.tokenizer.encode(texts)), list(map(fold, texts))
        is_read = tokens.lengths > 0
        starts = (np.cumsum(tokens.lengths) - tokens.lengths)[is_read]
        is_opposite = models.polarity_scores(phrases) * (-1 if is_praise else 1) > _TAKES_A_SIDE
        for phrase, ids, skip in zip(
            phrases, words.tokenizer.encode(phrases), is_opposite, strict=True
        ):
            if skip:
                continue
            scores = np.zeros(len(texts))
            for token, weight in zip(
                ids, words.weights[ids] / words.weights[ids].sum(), strict=True
            ):
                alike = np.interp(words.vectors @ words.vectors[token], [_UNRELATED, _SAME], [0, 1])
                scores[is_read] += weight * np.maximum.reduceat(alike[tokens.ids], starts)
            exact = re.compile(rf"(?<![a-z]){re.escape(fold(phrase))}(?![a-z])")
            scores += [bool(exact.search(text)) for text in folded]
            names[scores > best], best = self.phrases[phrase], np.maximum(scores, best)
        return names


def _read_file(path: Path) -> dict[str, list[str]]:
    themes: dict[str, list[str]] = {}
    for number, line in enumerate(check_text(path.name, path).lines(), 1):
        name, *rest = map(str.strip, re.split("[:：]", line, maxsplit=1))
        phrases = [p.strip() for part in rest for p in re.split("[;；|]", part) if p.strip()]
        if name and phrases and not name.startswith("#"):
            themes.setdefault(name, []).extend(phrases)
        elif line.strip() and not name.startswith("#"):
            raise ValueError(
                f"{path.name}, line {number:,}: expected a name and its phrases, as in "
                f"'No ice: ice machine is broken; out of ice', but found {line.strip()!r:.60}."
            )
    return themes
