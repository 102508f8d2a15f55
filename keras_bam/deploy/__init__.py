"""From a trained model to a server, a phone or a cluster."""

from keras_bam.core.startup import import_quietly

import_quietly("tensorflow")
