"""What a GPU would need, as far as a CPU can show it."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_bam.bam.schedule import FromScratch
from keras_bam.deploy import tflite
from keras_bam.training.schedule import batch_size_for
from tests.processes import python
from tests.reviews import reviews


def test_no_weight_is_int32_which_tensorflow_would_keep_off_the_gpu(model):
    variables = [*model.variables, *model.optimizer.variables]
    assert [variable.path for variable in variables if variable.dtype == "int32"] == []


def test_the_network_and_its_gradients_compile_under_xla(model):
    texts = reviews(8)[0]
    ids = keras.utils.pad_sequences(model.tokenizer.encode(texts), padding="post")

    @tf.function(jit_compile=True, autograph=False)
    def step(ids):
        with tf.GradientTape() as tape:
            loss = -tf.math.log(model.network(ids)[:, 0])
        gradient = tape.gradient(loss, model._net.embedding.embeddings.value)
        return tf.exp(-loss), tf.norm(tf.convert_to_tensor(gradient))

    probabilities, size = step(ids)
    np.testing.assert_allclose(probabilities, model.predict(texts)[:, 0], atol=1e-5)
    assert size > 0


@pytest.mark.parametrize(
    ("rows", "devices", "size"), [(50_000, 1, 64), (50_000, 4, 256), (6_000, 4, 100), (400, 4, 10)]
)
def test_the_batch_grows_with_the_devices_while_an_epoch_has_enough_steps(rows, devices, size):
    assert batch_size_for(FromScratch(0.01), rows, devices) == size


def test_memory_grows_as_needed_unless_the_user_says_otherwise():
    code = """
import os
from keras_bam.core import startup
startup.import_quietly("sys")
print(os.environ["TF_FORCE_GPU_ALLOW_GROWTH"], end="")
"""
    assert (python(code), python(code, TF_FORCE_GPU_ALLOW_GROWTH="false")) == ("true", "false")


def test_an_export_is_checked_without_tensor_float_32():
    is_on = tf.config.experimental.tensor_float_32_execution_enabled
    with tflite._full_precision():
        assert not is_on()
    assert is_on()
