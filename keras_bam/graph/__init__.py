"""TensorFlow ops that both models and their exports are made of."""

from keras_bam.core.startup import import_quietly

import_quietly("tensorflow")
