"""Text side, network and training, joined into the models that users hold."""

from keras_bam.startup import import_quietly

import_quietly("keras")
