"""TensorFlow's threads do not survive a fork, so a forked process would wait for them for ever."""

import os

_owner: int | None = None


def claim_tensorflow() -> None:
    """Notes that this process runs TensorFlow; or refuses, if the one it was forked from did."""
    global _owner
    _owner = _owner or os.getpid()
    if _owner != os.getpid():
        raise RuntimeError(
            "This process was forked after TensorFlow had started, so TensorFlow cannot run in "
            "it. To answer with a BAM, use keras_bam.load_predictor, which works after a fork. "
            "Or load the model only after the fork, or start workers with the 'spawn' method."
        )
