"""Defines protobuf messages from a short schema.

Generated classes may import TensorFlow, or need a later protobuf than the one that is installed.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory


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


def define_messages(schema: Mapping[str, Sequence[str]], *names: str) -> list[Any]:
    """Returns the classes with these names.

    Args:
        schema: Each message's fields, as "[repeated | map] type name number". A map's keys are
            strings.
        *names: The messages to return.
    """
    file = descriptor_pb2.FileDescriptorProto(name="messages.proto", syntax="proto3")
    for name, declarations in schema.items():
        message = file.message_type.add(name=name)
        for declaration in declarations:
            _add_field(message, declaration)
    pool = descriptor_pool.DescriptorPool()  # A private one cannot clash with TensorFlow's.
    pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in names]
