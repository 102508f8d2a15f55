"""Adam as one kernel. Keras's makes a dozen passes over the weights for each step."""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("keras_bam")
class FusedAdam(keras.optimizers.Adam):
    """Takes the same steps as `keras.optimizers.Adam` does on one device, on any number."""

    def _clip_gradients(self, grads: list[Any]) -> list[Any]:
        """Sums the replicas' gradients first. Keras would clip each replica's on its own."""
        dense = [tf.convert_to_tensor(gradient) for gradient in grads]
        return super()._clip_gradients(tf.distribute.get_replica_context().all_reduce("SUM", dense))

    def _all_reduce_sum_gradients(self, grads_and_vars: Any) -> Any:
        """Does nothing, as the gradients have been summed already."""
        return grads_and_vars

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        """Updates one variable, and its two moments."""
        place, step = self._get_variable_index(variable), tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[place].handle,
            v=self._velocities[place].handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=tf.cast(learning_rate, tf.float32),
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=tf.convert_to_tensor(gradient),
        )
