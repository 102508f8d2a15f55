"""From a trained model to a server, a phone or a cluster."""

from keras_bam.startup import import_quietly

import_quietly("tensorflow")
