"""One module for each format, and the choice between them."""

from keras_bam.data.formats.choice import open_table

__all__ = ["open_table"]
