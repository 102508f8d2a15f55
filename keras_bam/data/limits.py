"""Sizes past which input is refused. Each is far above real use."""

MAX_TEXT_LENGTH = 100_000
"""Characters in one text."""

MAX_CLASSES = 200
