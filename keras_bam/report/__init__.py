"""What a whole file of reviews says: its complaints, and one page about it."""

from keras_bam.report.options import ReportOptions
from keras_bam.report.page import Report

__all__ = ["Report", "ReportOptions"]
