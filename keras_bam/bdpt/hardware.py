"""What this machine's processors can do."""

import functools
from pathlib import Path

import tensorflow as tf

_FIRST_GPUS_WITH_IT = (8, 0)


def has_gpu() -> bool:
    """Says whether TensorFlow will use a GPU."""
    return bool(tf.config.get_visible_devices("GPU"))


@functools.cache
def has_bfloat16() -> bool:
    """Says whether the GPUs, or else the CPU, have bfloat16. Where it is emulated, it is slow."""
    if gpus := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        return all(d.get("compute_capability", (0, 0)) >= _FIRST_GPUS_WITH_IT for d in details)
    flags = Path("/proc/cpuinfo")
    return flags.exists() and b"avx512_bf16" in flags.read_bytes()
