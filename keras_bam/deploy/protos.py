"""The protobuf messages of TF Serving's Predict call, defined without TensorFlow.

The official classes import TensorFlow. These have the same names and field numbers, and only
the fields that this package uses. Any other field of a parsed message is kept and written again.
"""

from typing import Any

from keras_bam.core.protobuf_schema import define_messages

type Message = Any

_SCHEMA = {
    "Int64Value": ["int64 value 1"],
    "Dim": ["int64 size 1"],
    "TensorShapeProto": ["repeated Dim dim 2"],
    "TensorProto": [
        "int32 dtype 1",  # An enum, which is an int32 on the wire.
        "TensorShapeProto tensor_shape 2",
        "bytes tensor_content 4",
        "repeated float float_val 5",
        "repeated int32 int_val 7",
        "repeated bytes string_val 8",
        "repeated int64 int64_val 10",
    ],
    "ModelSpec": [
        "string name 1",
        "Int64Value version 2",
        "string signature_name 3",
        "string version_label 4",
    ],
    "PredictRequest": [
        "ModelSpec model_spec 1",
        "map TensorProto inputs 2",
        "repeated string output_filter 3",
    ],
    "PredictResponse": ["map TensorProto outputs 1", "ModelSpec model_spec 2"],
}


PredictRequest, PredictResponse, TensorProto = define_messages(
    _SCHEMA, "PredictRequest", "PredictResponse", "TensorProto"
)
