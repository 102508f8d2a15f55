"""Measures keras_bam beside its peers. docs/benchmarks.md has the method and the figures."""
