"""Training on several devices, and on several machines."""

import hashlib
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
import tensorflow as tf


def strategy_for_this_machine() -> tf.distribute.Strategy:
    """Returns the strategy for the cluster in `TF_CONFIG`; or else for every GPU here.

    It must be called before TensorFlow has run anything.
    """
    if tf.distribute.cluster_resolver.TFConfigClusterResolver().cluster_spec():
        return tf.distribute.MultiWorkerMirroredStrategy()
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def is_chief(strategy: tf.distribute.Strategy) -> bool:
    """Says whether this is the process that writes files."""
    return not _has_workers(strategy) or bool(strategy.extended.should_checkpoint)


def require_agreement(strategy: tf.distribute.Strategy, what: str, value: bytes) -> None:
    """Stops every worker, unless all of them have the same `value`."""
    if not _has_workers(strategy):
        return
    digest = tf.constant(np.frombuffer(hashlib.sha256(value).digest(), np.int64)[np.newaxis])
    digests = strategy.gather(strategy.run(tf.function(lambda: tf.identity(digest))), axis=0)
    if (digests.numpy() != digest.numpy()).any():
        raise ValueError(f"The workers do not have the same {what}. Each must be given all of it.")


def follow_chief(strategy: tf.distribute.Strategy, variables: Iterable[keras.Variable]) -> None:
    """Gives every worker the chief's values, as another kind of CPU may round otherwise."""
    if not _has_workers(strategy):
        return

    def from_first_replica(value: tf.Tensor) -> tf.Tensor:
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        return tf.where(replica == 0, value, tf.zeros_like(value))

    for variable in variables:
        if keras.backend.is_float_dtype(variable.dtype):
            shares = strategy.run(from_first_replica, [tf.constant(variable.numpy())])
            variable.assign(strategy.reduce("SUM", shares, axis=None))


def separate_noise(strategy: tf.distribute.Strategy, model: keras.Model) -> None:
    """Gives each replica seeds of its own. Keras mirrors them, and with them all dropout."""
    seeds = [variable for variable in model.variables if variable.name == "seed_generator_state"]

    @tf.function(autograph=False)
    def separate() -> None:
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        for seed in seeds:
            seed.assign(seed + tf.cast(tf.stack([replica, 0]), seed.dtype))

    if strategy.num_replicas_in_sync > 1:
        strategy.run(separate)


class WorkerSteps(keras.Model):
    """Lets Keras 3's `fit` run on several devices or workers.

    Keras builds from the mean of the replicas' batches, which turns ids into floats. With workers,
    it also averages each of a step's logs over an axis that a scalar lacks.
    """

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        """As in Keras."""
        return self._with_axis(super().train_step(data))

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        """As in Keras."""
        return self._with_axis(super().test_step(data))

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        strategy = self.distribute_strategy
        if _has_workers(strategy):
            return
        if strategy.num_replicas_in_sync > 1 and iterator is not None:
            _, _, batches = next(iter(iterator))
            iterator, data_batch = None, strategy.experimental_local_results(next(batches))[0]
        super()._maybe_symbolic_build(iterator, data_batch)

    def _with_axis(self, logs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        if not _has_workers(self.distribute_strategy):
            return logs
        return {name: tf.reshape(value, [1]) for name, value in logs.items()}


def _has_workers(strategy: tf.distribute.Strategy) -> bool:
    replicas = strategy.num_replicas_in_sync
    return bool(replicas > 1 and replicas > len(strategy.extended.worker_devices))
