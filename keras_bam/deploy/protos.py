"""The protobuf messages of TF Serving's Predict call, defined without TensorFlow.

The official classes import TensorFlow. These have the same names and field numbers, and only
the fields that this package uses. Any other field of a parsed message is kept and written again.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

type Message = Any

# Each field is "[repeated | map] type name number". A map's keys are strings.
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


def _add_field(message: descriptor_pb2.DescriptorProto, declaration: str) -> None:
    *label, kind, name, number = declaration.split()
    if label == ["map"]:
        entry = message.nested_type.add(name=f"{name.title()}Entry", options={"map_entry": True})
        _add_field(entry, "string key 1")
        _add_field(entry, f"{kind} value 2")
        kind = entry.name
    field = message.field.add(name=name, number=int(number))
    field.label = field.LABEL_REPEATED if label else field.LABEL_OPTIONAL
    if kind.islower():
        field.type = getattr(field, f"TYPE_{kind.upper()}")
    else:
        field.type, field.type_name = field.TYPE_MESSAGE, kind


def _define(*names: str) -> list[Any]:
    file = descriptor_pb2.FileDescriptorProto(name="predict.proto", syntax="proto3")
    for name, declarations in _SCHEMA.items():
        message = file.message_type.add(name=name)
        for declaration in declarations:
            _add_field(message, declaration)
    pool = descriptor_pool.DescriptorPool()  # A private one cannot clash with TensorFlow's.
    pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in names]


PredictRequest, PredictResponse = _define("PredictRequest", "PredictResponse")
