"""Trains the ready-made model, and leaves nothing of its texts in it."""

import dataclasses
import math
import random
from collections.abc import Sequence

import keras
import numpy as np

from keras_bam.bam.model import BAM
from keras_bam.bam.recipe.corpora import Example
from keras_bam.bam.recipe.training_set import TrainingSet
from keras_bam.core.options import BamOptions
from keras_bam.core.seen import SeenExamples
from keras_bam.text.vocabulary import Vocabulary

OPTIONS = BamOptions(
    pretrained=False, evidence=False, embedding_size=64, gated_blocks=3, hidden_size=64, dropout=0.1
)

_VALIDATION_ROWS = 10_000
_WARM_UP_STEPS = 60


@dataclasses.dataclass(frozen=True, kw_only=True)
class Training:
    """Which network is trained, and how."""

    options: BamOptions = OPTIONS
    epochs: int = 2
    batch_size: int = 256
    learning_rate: float = 4e-3


def split(real: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Returns the examples to train on, and some to calibrate on. Made examples come later."""
    shuffled = random.Random(seed).sample(real, len(real))
    count = min(_VALIDATION_ROWS, len(real) // 10)
    return shuffled[count:], shuffled[:count]


def train(
    data: TrainingSet,
    validation: Sequence[Example],
    vocabulary: Vocabulary,
    vectors: np.ndarray,
    training: Training,
) -> BAM:
    """Returns the model, ready to be saved."""
    model = BAM(training.options, start=(vocabulary, vectors))
    steps = training.epochs * math.ceil(len(data.examples) / training.batch_size)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps, warmup_target=training.learning_rate, warmup_steps=_WARM_UP_STEPS
    )
    model.compile(keras.optimizers.Adam(rate))
    model.fit(
        data.texts,
        data.labels,
        training.batch_size,
        training.epochs,
        validation_data=([one.text for one in validation], [one.label for one in validation]),
        sample_weight=data.weights,
        class_weight={},
    )

    for weight in model.trainable_weights:  # At half precision, the file packs to half its size.
        weight.assign(weight.numpy().astype(np.float16))
    model.compile(None)
    model.seen = SeenExamples(forgotten=len(model.seen))
    return model
