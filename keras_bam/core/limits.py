"""Sizes past which input is refused. Each is far above real use."""

MAX_TEXT_LENGTH = 100_000
"""Characters in one text."""

MAX_CLASSES = 200

MAX_ROW_LENGTH = 2_000_000
"""Characters in one line or cell of a table."""

MAX_COLUMNS = 2_000

MAX_WHOLE_FILE = 2**30
"""Bytes in a JSON or XML document, which cannot be read a row at a time."""

MAX_FILES = 1_000_000
"""Files in a folder or an archive."""


def max_unpacked(packed: int) -> int:
    """Returns how many bytes an archive of `packed` bytes may hold. Reviews pack 3 to 1."""
    return min(max(200 * packed, 100 * 2**20), 16 * 2**30)
