"""The `keras-bam` command: a thin layer over the Python interface."""
