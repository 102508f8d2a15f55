"""BDPT: its encoders, aspects and training."""

from keras_bam.core.extras import require
from keras_bam.core.startup import import_quietly

import_quietly("keras")
require("keras_hub", "bdpt")
