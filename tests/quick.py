"""A BAM that trains in half the time, for tests that are not about the defaults."""

import keras_bam

QUICK = {"pretrained": False, "topics": 0}


def quick_bam(**options):
    return keras_bam.build_bam(**QUICK | options)
