"""A default BAM for each corpus's first fold, trained once in a process."""

import dataclasses
import functools
import itertools
import tempfile
from pathlib import Path

import numpy as np

import keras_bam
from benchmarks import corpora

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
    def export(self) -> Path:
        """The version folder of its SavedModel."""
        return self.model.export(self.path.with_suffix(""))


@functools.cache
def trained(name: str) -> Trained:
    """Returns the corpus's model."""
    fold, path = next(corpora.folds(name)), Path(_FOLDER.name, f"{name}.keras")
    model = keras_bam.build_bam()
    model.fit(*corpora.columns(fold.train), verbose=0)
    model.save(path)
    order = np.random.default_rng(0).permutation(len(fold.test))
    return Trained(model, path, fold.train, [fold.test[row] for row in order])
