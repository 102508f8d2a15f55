"""What the training of both models shares: batches, calibration, strategies and backups."""

from keras_bam.core.startup import import_quietly

import_quietly("keras")
