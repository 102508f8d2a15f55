"""Pads texts of similar lengths together, and runs an engine over them."""

from collections.abc import Iterator

import numpy as np

from keras_bam.runtime.engine import Engine
from keras_bam.text.features import map_chunks
from keras_bam.text.tokenizer import Tokenizer, Tokens

WIDTHS = np.unique(np.ceil(2 ** np.arange(0, 30, 1 / 6))).astype(np.int32)
"""The widths of batches. There are few, as oneDNN compiles a kernel for each shape."""

BATCH_TOKENS = 2**13
"""Few enough for a batch's activations to stay in the processor's cache."""

TOKEN_OUTPUTS = ("contribution", "attention", "topic", "topic_weight")
"""The outputs that have a value for each token. The others have a row for each text."""


def run_texts(
    engine: Engine, signature: str, tokenizer: Tokenizer, texts: list[str]
) -> dict[str, np.ndarray]:
    """Returns a signature's outputs, and then the texts' `lengths` in tokens. Uses every core."""

    def run(rows: slice) -> dict[str, np.ndarray]:
        tokens = tokenizer(texts[rows])
        return run_batches(engine, signature, tokens) | {"lengths": tokens.lengths}

    return concatenate(map_chunks(run, texts))


def concatenate(parts: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Joins the outputs of several chunks of texts."""
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def run_batches(
    engine: Engine, signature: str, tokens: Tokens, **columns: np.ndarray
) -> dict[str, np.ndarray]:
    """Returns a signature's outputs for all texts, in order.

    Args:
        engine: What runs the network.
        signature: The function to run.
        tokens: The texts.
        **columns: The function's other inputs, with a row for each text.
    """
    lengths, results = tokens.lengths, {}
    if len(lengths) == 1 and len(tokens.ids):  # One text needs no padding.
        outputs = engine(signature, ids=tokens.ids[np.newaxis], **columns)
        return {name: out[0] if name in TOKEN_OUTPUTS else out for name, out in outputs.items()}

    starts = np.cumsum(lengths) - lengths
    for rows, width in _plan(lengths, engine.call_tokens):
        is_token = np.arange(width) < lengths[rows, np.newaxis]
        indices = (starts[rows, np.newaxis] + np.arange(width))[is_token]
        ids = np.zeros(is_token.shape, np.int32)
        ids[is_token] = tokens.ids[indices]
        outputs = engine(signature, ids=ids, **{name: c[rows] for name, c in columns.items()})
        for name, output in outputs.items():
            where, values = (indices, output[is_token]) if name in TOKEN_OUTPUTS else (rows, output)
            if name not in results:
                size = len(tokens.ids) if name in TOKEN_OUTPUTS else len(lengths)
                results[name] = np.empty((size, *values.shape[1:]), values.dtype)
            results[name][where] = values
    if not results:  # One blank text gives the outputs' shapes.
        blank = Tokens(tokens.ids, np.zeros(1, np.int64))
        zeros = {name: np.zeros((1, *c.shape[1:]), c.dtype) for name, c in columns.items()}
        return {k: v[:0] for k, v in run_batches(engine, signature, blank, **zeros).items()}
    return results


def _plan(lengths: np.ndarray, call_tokens: int) -> Iterator[tuple[np.ndarray, int]]:
    """Yields each batch's rows and width. It ends where padding costs more than another call."""
    order = np.argsort(-lengths, kind="stable")
    widths = WIDTHS[np.searchsorted(WIDTHS, lengths[order])]
    start = 0
    while start < len(order):
        width = int(widths[start])
        padding = np.cumsum(width - widths[start : start + max(BATCH_TOKENS // width, 1)])
        end = start + int(np.searchsorted(padding, call_tokens, "right"))
        yield order[start:end], width
        start = end
