"""Names for what Keras leaves untyped."""

from typing import Any

type Tensor = Any
"""A tensor of whichever back end is in use, or a symbolic one."""

type Shape = tuple[int | None, ...]
