"""One page about a whole file of reviews."""

from keras_bam.report.options import ReportOptions
from keras_bam.report.page import Report

__all__ = ["Report", "ReportOptions"]
