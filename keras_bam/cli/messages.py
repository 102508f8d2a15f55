"""Messages for standard error, which name flags where the library names keywords."""

import re
import sys

_FLAGS = {
    "skip_learnt=False": "--all-rows",
    "int8=False": "--float",
    "embed=True": "--embedded",
    "dates=None": "--date-column none",
}
"""The flags that are not named as their keywords are."""


def tell(message: object) -> None:
    """Prints to standard error, which is for all but results."""
    print(_with_flags(str(message)), file=sys.stderr)


def _with_flags(message: str) -> str:
    """Rewrites the Python keywords in a message as flags.

    >>> _with_flags("Give `text_column=`, `header=False` or `label_map='stars'`.")
    'Give --text-column, --no-header or --label-map stars.'
    """

    def as_flag(keyword: re.Match[str]) -> str:
        name, value = keyword[1].replace("_", "-"), keyword[2].strip("'\"")
        flags = {"True": f"--{name}", "False": f"--no-{name}"}
        return _FLAGS.get(keyword[0].strip("`")) or flags.get(value, f"--{name} {value}".strip())

    return re.sub(r"`([a-z]\w*)=([^`]*)`", as_flag, message)
