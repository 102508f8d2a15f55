"""Names for what Keras leaves untyped."""

from typing import Any, TypeAlias

Tensor: TypeAlias = Any
"""A tensor of whichever back end is in use, or a symbolic one."""

Shape: TypeAlias = tuple[int | None, ...]
