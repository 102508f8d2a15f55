"""The package's own Predict messages equal TF Serving's on the wire."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2

from keras_bam.deploy import messages, protos
from tests.processes import python


def assert_fields_match(ours, official):
    assert ours.name == official.name
    assert ours.GetOptions().map_entry == official.GetOptions().map_entry
    for field in ours.fields:
        other = official.fields_by_name[field.name]
        kind = other.TYPE_INT32 if other.enum_type else other.type
        assert (field.number, field.type) == (other.number, kind)
        assert field.is_repeated == other.is_repeated
        if field.message_type:
            assert_fields_match(field.message_type, other.message_type)


@pytest.mark.parametrize("name", ["PredictRequest", "PredictResponse"])
def test_each_field_is_the_official_one(name):
    assert_fields_match(getattr(protos, name).DESCRIPTOR, getattr(predict_pb2, name).DESCRIPTOR)


def test_a_relayed_request_keeps_the_fields_that_are_not_defined_here():
    fields = messages.make_request("hotel", "spans", {"text": [b"a", b"\xff"], "start": [0, -1]})
    request = predict_pb2.PredictRequest(client_id=b"caller")
    request.MergeFromString(protos.PredictRequest(**fields).SerializeToString())
    request.model_spec.version.value = 0
    request.inputs["other"].CopyFrom(tf.make_tensor_proto(0.5, tf.float64))
    relayed = protos.PredictRequest.FromString(request.SerializeToString()).SerializeToString()
    assert predict_pb2.PredictRequest.FromString(relayed) == request


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int64, object])
@pytest.mark.parametrize("shape", [(0, 2), (1,), (2, 3)])
def test_tensors_are_written_and_read_as_tensorflow_does(dtype, shape):
    array = np.arange(np.prod(shape)).reshape(shape)
    array = array.astype(bytes).astype(object) if dtype is object else array.astype(dtype)
    theirs = tf.make_tensor_proto(array)
    ours = messages.make_tensor(theirs.dtype, shape, array.ravel().tolist())
    response = predict_pb2.PredictResponse(outputs={"theirs": theirs})
    response.outputs["ours"].MergeFromString(ours.SerializeToString())
    np.testing.assert_array_equal(tf.make_ndarray(response.outputs["ours"]), array, strict=True)
    for tensor in protos.PredictResponse.FromString(response.SerializeToString()).outputs.values():
        np.testing.assert_array_equal(messages.to_array(tensor), array, strict=True)


def test_the_connection_and_its_messages_need_no_tensorflow():
    code = "import sys, keras_bam.deploy.connection; print('tensorflow' in sys.modules)"
    assert python(code) == "False\n"
