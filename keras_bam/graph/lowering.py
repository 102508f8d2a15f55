"""Rewrites a graph for TFLite: with its weights as constants, and with only built-in ops.

The converter leaves the weights of several signatures as variables, and LiteRT copies each
variable at every call, however large it is. Some ops of gradients are not built in.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow as tf

_Rule = Callable[..., Sequence[tf.Tensor]]
_SAMPLE_SIZES = (3, 7)
_BROADCAST_AXES = "BroadcastGradientArgs"


def lower(signatures: Mapping[str, Any]) -> dict[str, Any]:
    """Returns equal concrete functions, which share one copy of the weights as they are now."""
    variables = {id(v.handle): v for function in signatures.values() for v in function.variables}
    weights = {key: variable.read_value() for key, variable in variables.items()}

    def lowered(function: Any) -> Any:
        captures = [weights.get(id(tensor), tensor) for tensor in function.captured_inputs]
        rules = _RULES | _broadcast_rule(function, captures)

        def call(**inputs: tf.Tensor) -> Any:
            outputs = _replay(function, function.outputs, rules, inputs, captures)
            return tf.nest.pack_sequence_as(function.structured_outputs, outputs)

        specs = {spec.name: spec for spec in _input_specs(function)}
        return tf.function(call, autograph=False).get_concrete_function(**specs)

    return {name: lowered(function) for name, function in signatures.items()}


def _broadcast_rule(function: Any, captures: Sequence[tf.Tensor]) -> dict[str, _Rule]:
    """Returns the rule for the axes that a broadcast's gradient is summed over.

    They are the same for any batch and length, so they are read from one run. Summing over an
    axis of size 1 changes nothing.
    """
    operations = function.graph.get_operations()
    axes = [output for op in operations if op.type == _BROADCAST_AXES for output in op.outputs]
    if not axes:
        return {}
    sample = {
        spec.name: tf.ones([n or _SAMPLE_SIZES[i] for i, n in enumerate(spec.shape)], spec.dtype)
        for spec in _input_specs(function)
    }
    run = tf.function(lambda: _replay(function, axes, _READS, sample, captures), autograph=False)
    known = {tensor.name: value.numpy() for tensor, value in zip(axes, run(), strict=True)}
    return {_BROADCAST_AXES: lambda op, *_: [tf.constant(known[t.name]) for t in op.outputs]}


def _input_specs(function: Any) -> list[tf.TensorSpec]:
    """Leaves out the arguments that were left as `None`."""
    return [s for s in tf.nest.flatten(function.structured_input_signature) if s is not None]


def _replay(
    function: Any,
    outputs: Sequence[tf.Tensor],
    rules: Mapping[str, _Rule],
    inputs: Mapping[str, tf.Tensor],
    captures: Sequence[tf.Tensor],
) -> list[tf.Tensor]:
    """Copies the ops that `outputs` need into the current graph. Those with a rule are replaced."""
    operations = function.graph.get_operations()
    needed = {tensor.op.name for tensor in outputs}
    for op in reversed(operations):
        if op.name in needed:
            needed.update(tensor.op.name for tensor in op.inputs)

    graph = tf.compat.v1.get_default_graph()
    values = [*(inputs[spec.name] for spec in _input_specs(function)), *captures]
    copies = {t.op.name: [tf.identity(v)] for t, v in zip(function.inputs, values, strict=True)}
    for op in operations:
        if op.name in needed and op.name not in copies:
            arguments = [copies[tensor.op.name][tensor.value_index] for tensor in op.inputs]
            if op.type in rules:
                copies[op.name] = list(rules[op.type](op, *arguments))
            else:
                attributes = dict(op.node_def.attr)
                copies[op.name] = graph.create_op(op.type, arguments, attrs=attributes).outputs
    return [copies[tensor.op.name][tensor.value_index] for tensor in outputs]


def _concat_offsets(op: Any, axis: tf.Tensor, *shapes: tf.Tensor) -> list[tf.Tensor]:
    along = tf.one_hot(axis, shapes[0].shape[0], dtype=tf.int32)
    offsets = [tf.zeros_like(shapes[0])]
    for shape in shapes[:-1]:
        offsets.append(offsets[-1] + shape * along)
    return offsets


def _slice_gradient(op: Any, shape: tf.Tensor, *arguments: tf.Tensor) -> list[tf.Tensor]:
    """Takes the same slice of the elements' indices, and puts the gradient at those."""
    *bounds, gradient = arguments
    masks = {name: op.get_attr(name) for name in op.node_def.attr if name.endswith("_mask")}
    size = tf.reduce_prod(shape)
    indices = tf.strided_slice(tf.reshape(tf.range(size), shape), *bounds, **masks)
    flat = tf.math.unsorted_segment_sum(tf.reshape(gradient, [-1]), tf.reshape(indices, [-1]), size)
    return [tf.reshape(flat, shape)]


_READS: dict[str, _Rule] = {
    "ReadVariableOp": lambda op, value: [value],
    "ResourceGather": lambda op, value, indices: [tf.gather(value, indices)],
}
_RULES: dict[str, _Rule] = _READS | {
    "ConcatOffset": _concat_offsets,
    "ReluGrad": lambda op, gradient, output: [gradient * tf.cast(output > 0, gradient.dtype)],
    "ShapeN": lambda op, *tensors: [tf.shape(tensor) for tensor in tensors],
    "StridedSliceGrad": _slice_gradient,
}
