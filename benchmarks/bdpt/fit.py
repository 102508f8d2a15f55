"""Trains and tests through the public interface.

python -m benchmarks.bdpt.fit restaurants,laptops default [BACKBONE [SEEDS]]
"""

import dataclasses
import sys

import numpy as np

import keras_bam
from benchmarks.bdpt import cases, splits
from keras_bam.data.classes import class_numbers
from keras_bam.data.rows import Rows


def main(corpora: str, variant: str, backbone: str | None = None, seeds: str = "1") -> None:
    """Trains one model on all of `corpora` for each seed, and prints its scores on each."""
    names = corpora.split(",")
    whole = Rows.joined(
        corpora, [dataclasses.replace(splits.other_rows(n)[0], columns={}) for n in names]
    )
    runs = {name: [] for name in names}
    for seed in range(int(seeds)):
        marks = np.concatenate([splits.is_validation(name, seed) for name in names])
        training, validation = whole.keep(~marks), whole.keep(marks)
        model = keras_bam.build_bdpt(backbone, seed=seed, **cases.VARIANTS[variant])
        model.fit(
            training.inputs, training.labels, validation_data=(validation.inputs, validation.labels)
        )
        for name in names:
            test = splits.test_rows(name)
            truth = class_numbers(test.labels, model.classes)
            runs[name].append(cases.scores(truth, model.predict(test.inputs).argmax(axis=1)))
    for name in names:
        print(f"{name}: {cases.summary(runs[name])}")


if __name__ == "__main__":
    main(*sys.argv[1:])
