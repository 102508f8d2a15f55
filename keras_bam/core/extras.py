"""Parts that are not in every installation."""

import importlib.util


class MissingExtraError(ImportError):
    """Something must be installed first. The message gives the command."""


def require(module: str, extra: str) -> None:
    """Raises `MissingExtraError`, unless `module` is installed."""
    if not importlib.util.find_spec(module):
        raise MissingExtraError(
            f"This needs {module}. In your copy of keras_bam, run: pip install '.[{extra}]'"
        )


def require_gensim() -> None:
    """Raises `MissingExtraError` where gensim could not be installed with the package."""
    if not importlib.util.find_spec("gensim"):
        raise MissingExtraError(
            "fastText vectors, word2vec vectors and files of vectors need gensim, which PyPI has "
            "only for Python 3.13. Use that Python, or `conda install -c conda-forge gensim`, or "
            "choose `vectors='svd'`."
        )


def require_tensorflow() -> None:
    """Raises `MissingExtraError` where only the runtime is installed."""
    if not all(map(importlib.util.find_spec, ("tensorflow", "tensorflow_text", "keras"))):
        raise MissingExtraError(
            "Training, exporting, serving, BDPT and models saved by keras_bam 0.1.0 need "
            "TensorFlow, and only the runtime is installed. On Linux "
            "(x86-64, or WSL2 on Windows) or on a Mac with Apple Silicon, run this in your copy "
            "of keras_bam: pip install ."
        )
