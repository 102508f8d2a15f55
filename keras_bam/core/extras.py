"""Parts that are installed on request."""

import importlib.util


class MissingExtraError(ImportError):
    """Something must be installed first. The message gives the command."""


def require(module: str, extra: str) -> None:
    """Raises `MissingExtraError`, unless `module` is installed."""
    if not importlib.util.find_spec(module):
        raise MissingExtraError(
            f"This needs {module}. In your copy of keras_bam, run: pip install '.[{extra}]'"
        )
