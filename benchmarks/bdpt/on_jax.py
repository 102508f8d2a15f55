"""Trains the package's network, with its schedule and batches, where there is no TensorFlow.

KERAS_BACKEND=jax python -m benchmarks.bdpt.on_jax FOLDER BACKBONE VARIANT SEEDS CORPORA...

FOLDER is from `benchmarks.bdpt.encode`. Corpora that are joined by commas train one model.
"""

import functools
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import jax
import keras
import numpy as np

from benchmarks.bdpt import cases
from keras_bam.checkpoints import load_checkpoint
from keras_bam.networks.bdpt import BdptNetwork
from keras_bam.options import BdptOptions
from keras_bam.training.plan import plan_epoch
from keras_bam.training.schedule import FineTuning

WIDTHS = (56, 160)  # JAX compiles for each shape.


class Trainer:
    """One compiled training step, for any number of runs."""

    def __init__(self, backbone: str, options: BdptOptions, classes: int, aspects: bool) -> None:
        checkpoint = load_checkpoint(backbone)
        self.wiring = BdptNetwork(options, checkpoint.sizes, classes, aspects)
        self.wiring.bert.load(checkpoint.weights)
        self.network = self.wiring.predictor
        self.schedule = FineTuning.for_width(checkpoint.sizes.width, options.learning_rate)
        # The rate is an argument of the step, as each corpus has its own curve.
        config = self.schedule.optimizer(1, 1).get_config() | {"learning_rate": 0.0}
        self.optimizer = keras.optimizers.Adam.from_config(config)
        self.optimizer.build(self.network.trainable_variables)
        self.step = jax.jit(self._step, donate_argnums=0)
        self.call = jax.jit(lambda state, ids: self.network.stateless_call(*state[:2], ids)[0])

    def train(self, ids: np.ndarray, truth: np.ndarray, weights: np.ndarray, seed: int) -> Any:
        """Returns the state after one run."""
        lengths, size = (ids[..., 1] > 0).sum(axis=1), self.schedule.batch_size(len(ids))
        plan = functools.partial(plan_epoch, lengths, size, self.wiring.training_tokens)
        epochs, _ = self.schedule.stopping(len(ids), 0)
        batches = [b for e in range(epochs) for b in plan(np.random.default_rng([seed, 0, e]))]
        curve = self.schedule.optimizer(len(batches) // epochs, epochs).get_config()[
            "learning_rate"
        ]
        rates = jax.vmap(keras.optimizers.schedules.deserialize(curve))(np.arange(len(batches)))

        state = self._start(seed)
        for rows, rate in zip(batches, np.asarray(rates), strict=True):
            filled = np.resize(rows, size)
            own = weights[filled] * (np.arange(size) < len(rows)) / len(rows)
            width = next(width for width in WIDTHS if width >= lengths[rows].max())
            state = self.step(state, ids[filled, :width], truth[filled], own.astype("f"), rate)
        return state

    def predict(self, state: Any, ids: np.ndarray) -> np.ndarray:
        """Returns probabilities, computed in float32."""
        groups = np.resize(np.arange(len(ids)), (len(ids) // 256 + 1, 256))
        return np.concatenate([self.call(state, ids[rows]) for rows in groups])[: len(ids)]

    def _start(self, seed: int) -> Any:
        head = self.wiring.classifier.kernel
        head.assign(keras.random.truncated_normal(head.shape, stddev=0.02, seed=seed))
        for number, variable in enumerate(self.network.non_trainable_variables):
            if variable.name == "seed_generator_state":
                variable.assign(np.array([1_000 * seed + number, 0]))
        groups = self.network.trainable_variables, self.network.non_trainable_variables
        return [[v.value.copy() for v in group] for group in (*groups, self.optimizer.variables)]

    def _step(self, state: Any, ids: Any, truth: Any, weights: Any, rate: Any) -> Any:
        def loss(trained: Any) -> tuple[Any, Any]:
            with self.wiring.bert.computing_in("bfloat16"):
                outputs, others = self.network.stateless_call(trained, state[1], ids, training=True)
            return weights @ keras.losses.sparse_categorical_crossentropy(truth, outputs), others

        gradients, others = jax.grad(loss, has_aux=True)(state[0])
        pairs = zip(self.optimizer.variables, state[2], strict=True)
        slots = [rate if variable.name == "learning_rate" else value for variable, value in pairs]
        trained, slots = self.optimizer.stateless_apply(slots, gradients, state[0])
        return [trained, others, slots]


def read(folder: str, name: str, options: BdptOptions) -> dict[str, np.ndarray]:
    """Returns an encoded corpus, whose last rows are its test set."""
    corpus = dict(np.load(Path(folder, f"{name}.npz")))
    ids = corpus["from_aspect" if options.aspect_pooling else "from_root"].astype(np.int32)
    return corpus | {"ids": np.pad(ids, [(0, 0), (0, WIDTHS[-1] - ids.shape[1]), (0, 0)])}


def compare(
    trainer: Trainer, corpora: dict[str, Any], seeds: int, parts: list[str]
) -> dict[Any, str]:
    """Trains on all of `corpora` for each seed, and returns the scores on their `parts`."""
    runs = defaultdict(list)
    for seed in range(seeds):
        kept = [(c, np.flatnonzero(~c["is_validation"][seed])) for c in corpora.values()]
        columns = (
            np.concatenate([c[key][r] for c, r in kept]) for key in ("ids", "truth", "weights")
        )
        state = trainer.train(*columns, seed)
        for name, corpus in corpora.items():
            marks = corpus["is_validation"][seed]
            places = {"validation": np.flatnonzero(marks), "test": slice(len(marks), None)}
            for part in parts:
                answers = trainer.predict(state, corpus["ids"][places[part]]).argmax(axis=1)
                runs[name, part].append(cases.scores(corpus["truth"][places[part]], answers))
    return {key: cases.summary(scores) for key, scores in runs.items()}


def main(folder: str, backbone: str, variant: str, seeds: str, *groups: str) -> None:
    """Prints a line for each corpus of each group. All must have the same classes."""
    options = BdptOptions.from_preset(**{"preset": "default"} | cases.VARIANTS[variant])
    first = read(folder, groups[0].split(",")[0], options)
    trainer = Trainer(backbone, options, int(first["truth"].max()) + 1, first["ids"][..., 2].any())
    for group in groups:
        corpora = {name: read(folder, name, options) for name in group.split(",")}
        for key, scores in compare(trainer, corpora, int(seeds), ["validation", "test"]).items():
            print(
                f"{Path(backbone).name}, {variant}, trained on {group}:", *key, scores, flush=True
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
