"""Public corpora by name. They are downloaded from their mirrors, and are not ours to license."""

from keras_bam.datasets.corpora import NAMES, load

__all__ = ["NAMES", "load"]
