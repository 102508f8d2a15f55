"""The HTML of explanations and reports."""

from keras_bam.pages.rendering import render, save, source

__all__ = ["render", "save", "source"]
