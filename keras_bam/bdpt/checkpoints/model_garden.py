"""A BERT from TensorFlow's Model Garden, read without `tf-models-official`."""

import re
from pathlib import Path

import numpy as np
import tensorflow as tf

from keras_bam.bdpt.bert import BertSizes, BertWeights
from keras_bam.bdpt.checkpoints.checkpoint import Checkpoint, is_uncased, read_tokens
from keras_bam.text.vocabulary import WordPieceVocabulary

_VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"
# BertEncoder numbers its layers, and BertEncoderV2 names them.
_FIRST_LAYERS = (
    "_embedding_layer",
    "_position_embedding_layer",
    "_type_embedding_layer",
    "_embedding_norm_layer",
)
_PARTS_OF_A_LAYER = """
    _attention_layer/_query_dense _attention_layer/_key_dense _attention_layer/_value_dense
    _attention_layer/_output_dense _attention_layer_norm _output_layer_norm
    _intermediate_dense _output_dense
""".split()


def load(prefix: Path) -> Checkpoint:
    """Reads a checkpoint such as `folder/bert_model.ckpt`, with the `vocab.txt` beside it."""
    tensors = _encoder_tensors(prefix)

    def part(name: str) -> list[np.ndarray]:
        return [
            tensors[f"{name}/{w}"]
            for w in (("gamma", "beta") if "norm" in name else ("kernel", "bias"))
        ]

    words, positions, segments = (tensors[f"{name}/embeddings"] for name in _FIRST_LAYERS[:3])
    count = sum(name.endswith("_query_dense/kernel") for name in tensors)
    layers = [
        [array for name in _PARTS_OF_A_LAYER for array in part(f"_transformer_layers/{n}/{name}")]
        for n in range(count)
    ]
    sizes = BertSizes(
        tokens=len(words),
        width=words.shape[1],
        layers=count,
        heads=len(tensors["_transformer_layers/0/_attention_layer/_query_dense/bias"]),
        inner_width=len(tensors["_transformer_layers/0/_intermediate_dense/bias"]),
        positions=len(positions),
        segments=len(segments),
        epsilon=1e-12,
        approximate_gelu=True,
    )
    embeddings = [words, segments, positions, *part(_FIRST_LAYERS[3])]
    tokens = read_tokens(prefix.with_name("vocab.txt"))
    vocabulary = WordPieceVocabulary(tokens, is_uncased(tokens), is_uncased(tokens))
    return Checkpoint(sizes, vocabulary, BertWeights(embeddings, layers, part("_pooler_layer")))


def _encoder_tensors(prefix: Path) -> dict[str, np.ndarray]:
    """Returns the encoder's tensors, under BertEncoderV2's names."""
    try:
        reader = tf.train.load_checkpoint(str(prefix))
        keys = [key for key in reader.get_variable_to_shape_map() if "OPTIMIZER_SLOT" not in key]
        tensors = {k.removesuffix(_VALUE): reader.get_tensor(k) for k in keys if k.endswith(_VALUE)}
    except (tf.errors.OpError, IndexError, RuntimeError) as error:
        raise ValueError(f"{prefix} is a damaged checkpoint ({error}).") from error
    # The encoder may have been saved as `encoder`, as `model`, or inside a pretrainer.
    layer = re.compile(
        r"(.*)(layer_with_weights-\d+|_transformer_layers/\d+)/_attention_layer_norm/beta"
    )
    roots = [match[1] for match in map(layer.fullmatch, tensors) if match]
    if not roots:
        raise ValueError(f"{prefix} holds no Model Garden BertEncoder for TensorFlow 2.")
    names = [
        *_FIRST_LAYERS,
        *(f"_transformer_layers/{n}" for n in range(len(roots))),
        "_pooler_layer",
    ]
    renames = {f"layer_with_weights-{number}": name for number, name in enumerate(names)}
    own = (key.removeprefix(roots[0]).partition("/") for key in tensors if key.startswith(roots[0]))
    return {
        f"{renames.get(top, top)}/{rest}": tensors[f"{roots[0]}{top}/{rest}"]
        for top, _, rest in own
        if rest
    }
