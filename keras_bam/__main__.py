"""Runs the `keras-bam` command as `python -m keras_bam`."""

import sys

from keras_bam.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
