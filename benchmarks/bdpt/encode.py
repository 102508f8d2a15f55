"""Parses and tokenises the corpora, for `benchmarks.bdpt.on_jax`.

python -m benchmarks.bdpt.encode FOLDER
"""

import sys
from pathlib import Path

import keras
import numpy as np

from benchmarks.bdpt import cases, splits
from keras_bam.checkpoints import load_checkpoint
from keras_bam.data.classes import class_numbers, class_weights
from keras_bam.options import DEFAULT_BACKBONES
from keras_bam.text.characters import language_of
from keras_bam.text.feed import encode
from keras_bam.text.syntax import DEFAULT_PARSERS, Syntax
from keras_bam.text.task import Task
from keras_bam.text.wordpiece import WordPieceTokenizer


def main(folder: str) -> None:
    """Writes one file for each corpus. MiniLM has the tokens of the English BERT-base."""
    for name in cases.CORPORA:
        (rows, _), test = splits.other_rows(name), splits.test_rows(name)
        inputs = {role: rows.inputs[role] + test.inputs[role] for role in rows.inputs}
        classes, language = sorted(set(rows.labels)), language_of(rows.texts)
        vocabulary = load_checkpoint(DEFAULT_BACKBONES[language]).vocabulary
        tokens = {}
        for key, from_aspect in (("from_aspect", True), ("from_root", False)):
            task = Task(
                tuple(classes), tuple(inputs), Syntax(DEFAULT_PARSERS[language], from_aspect)
            )
            encoded = encode(
                WordPieceTokenizer(vocabulary, task.graph_inputs, 512), task.feed(inputs)
            )
            encoded = [row.tolist() or [[0] * 5] for row in encoded]
            tokens[key] = keras.utils.pad_sequences(encoded, dtype="int16", padding="post")
        truth = class_numbers(rows.labels + test.labels, classes)
        np.savez_compressed(
            Path(folder, name),
            truth=truth,
            weights=class_weights(None, rows.labels, classes)[truth],
            is_validation=[splits.is_validation(name, seed) for seed in range(cases.SEEDS)],
            **tokens,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
