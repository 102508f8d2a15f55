"""Scores a column of a Spark DataFrame with an export."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from keras_bam.core import extras
from keras_bam.deploy import embedded, messages, versions


def classify_udf(folder: str | os.PathLike[str], batch_size: int = 4_096) -> Any:
    """Returns a Spark function from a column of texts to `label`, `score` and `probabilities`.

    A model of several labels also gives `labels`.

    Each executor needs TensorFlow, tensorflow-text, pandas and pyarrow, but not keras_bam.

    Args:
        folder: What `model.export` wrote to, at a path that every executor has. The version
            that is newest now serves for the whole job.
        batch_size: Texts in one call of the model.
    """
    extras.require("pyspark", "spark")
    from pyspark.ml.functions import predict_batch_udf
    from pyspark.sql.types import ArrayType, FloatType, StringType, StructField, StructType

    path = str(versions.newest_first(Path(folder))[0].resolve())
    signature = messages.DEFAULT_SIGNATURE
    function = embedded.Version(Path(path)).signatures[signature]
    specs = function.structured_input_signature[1]
    types = {"label": StringType(), "score": FloatType(), "probabilities": ArrayType(FloatType())}
    if "labels" in function.structured_outputs:
        types["labels"] = ArrayType(StringType())
    fields = list(types)
    if "syntax" in specs:
        raise ValueError("This model needs a parser. For Spark, train one with `syntax=False`.")
    names = sorted(specs, key=lambda name: name != "text")

    # Spark sends this function by value, so it must use nothing of this package.
    def load() -> Callable[..., Any]:
        # Without this, the first worker on a machine would take all of its GPU's memory.
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
        import tensorflow as tf
        import tensorflow_text  # noqa: F401  It registers the tokenizer's op.

        model = tf.saved_model.load(path)

        def strings(column: np.ndarray) -> tf.Tensor:
            return tf.constant(
                [cell if isinstance(cell, str) else "" for cell in column], tf.string
            )

        def classify(*columns: np.ndarray) -> Any:
            inputs = dict(zip(names, map(strings, columns), strict=True))
            results = {k: v.numpy() for k, v in model.signatures[signature](**inputs).items()}
            results["label"] = np.array([x.decode() or None for x in results["label"]], object)
            if "labels" not in results:
                return results
            # Spark takes lists of different lengths only a row at a time.
            results["labels"] = [
                np.array([x.decode() for x in row if x], object) for row in results["labels"]
            ]
            rows = zip(*(results[field] for field in fields), strict=True)
            return [dict(zip(fields, row, strict=True)) for row in rows]

        # Spark needs a function with exactly one parameter for each column.
        return (lambda a: classify(a)) if len(names) == 1 else (lambda a, b: classify(a, b))

    result = StructType([StructField(*field) for field in types.items()])
    return predict_batch_udf(load, return_type=result, batch_size=batch_size)
