"""Pretrained encoders, from wherever they are kept."""

from keras_bam.bdpt.checkpoints.sources import load_checkpoint

__all__ = ["load_checkpoint"]
