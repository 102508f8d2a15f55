"""A BAM for each corpus's first fold, trained once in a process."""

import dataclasses
import functools
import itertools
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import keras_bam
from benchmarks import corpora
from keras_bam.runtime.saved import SavedBam

_FOLDER = tempfile.TemporaryDirectory()


@dataclasses.dataclass(frozen=True)
class Trained:
    """A model, its saved file, and its fold, with the test rows in a random order."""

    model: "keras_bam.BAM"
    path: Path
    train: corpora.Pairs
    test: corpora.Pairs

    def texts(self, count: int) -> list[str]:
        """Returns the test texts, over and over."""
        return list(itertools.islice(itertools.cycle(text for text, _ in self.test), count))

    @functools.cached_property
    def predictor(self) -> SavedBam:
        """Its saved file, opened without Keras."""
        return keras_bam.load_predictor(self.path)

    @functools.cached_property
    def export(self) -> Path:
        """The version folder of its SavedModel."""
        return self.model.export(self.path.with_suffix(""))


@functools.cache
def trained(name: str, most_rows: int | None = None, **options: Any) -> Trained:
    """Returns the corpus's model.

    Args:
        name: The corpus.
        most_rows: Train on a random sample of this size, if the fold has more rows.
        **options: Those of `build_bam`.
    """
    fold, path = (
        next(corpora.folds(name)),
        Path(tempfile.mkdtemp(dir=_FOLDER.name), f"{name}.keras"),
    )
    sample = np.random.default_rng(0).permutation(len(fold.train))[:most_rows]
    train = [fold.train[row] for row in np.sort(sample)]
    model = keras_bam.build_bam(**options)
    model.fit(*corpora.columns(train), verbose=0)
    model.save(path)
    order = np.random.default_rng(0).permutation(len(fold.test))
    return Trained(model, path, train, [fold.test[row] for row in order])
