"""Every storage form of a tensor gives the same array."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from onnx_import.errors import InvalidModelError, LimitError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.load import load_model
from tests.ir.load.models import dense


def read(tensor):
    return load_model(dense()).tensor(tensor).read()


@pytest.mark.parametrize("shape", [(), (0, 3), (7,), (3, 5)])
@pytest.mark.parametrize("dtype", [d for d in DType if d != DType.STRING], ids=str)
def test_raw_and_typed_storage(dtype, shape):
    numbers = np.random.default_rng(0).choice([-2, -1, 0, 1], shape)
    if dtype.is_unsigned or dtype == DType.FLOAT8E8M0:
        numbers = np.abs(numbers) + 1
    array = np.asarray(numbers, np.float32).astype(dtype.numpy)
    typed = helper.make_tensor("t", dtype, shape, array.ravel())
    for tensor in (numpy_helper.from_array(array), typed):
        result = read(tensor)
        assert (result.dtype, result.shape) == (array.dtype, shape)
        assert result.tolist() == array.tolist()


def test_strings_are_kept_exactly():
    tensor = TensorProto(data_type=8, dims=[2], string_data=["é".encode(), b"a\0"])
    assert read(tensor).tolist() == ["é", "a\0"]


def test_any_nonzero_byte_is_true():
    tensor = TensorProto(data_type=9, dims=[2], raw_data=b"\0\xff")
    assert read(tensor).view(np.uint8).tolist() == [0, 1]


def sparse(indices, shape=(2, 3)):
    values = numpy_helper.from_array(np.float32([5, 7]), "s")
    return helper.make_sparse_tensor(
        values, numpy_helper.from_array(np.array(indices)), shape
    )


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse(indices):
    assert read(sparse(indices)).tolist() == [[0, 5, 0], [0, 0, 7]]


@pytest.mark.parametrize(
    ("tensor", "error", "cause"),
    [
        (
            TensorProto(data_type=1, dims=[2], raw_data=bytes(4)),
            InvalidModelError,
            "8 bytes",
        ),
        (TensorProto(data_type=1, dims=[2**40]), InvalidModelError, "values"),
        (TensorProto(data_type=1, int64_data=[1]), InvalidModelError, "1 values"),
        (TensorProto(data_type=1, dims=[-1]), InvalidModelError, "impossible"),
        (TensorProto(data_type=1, dims=[0, 2**62, 4]), InvalidModelError, "impossible"),
        (TensorProto(data_type=1, dims=[1] * 70), LimitError, "70 dimensions"),
        (TensorProto(data_type=8, string_data=[b"\xff"]), InvalidModelError, "UTF-8"),
        (TensorProto(), InvalidModelError, "no element type"),
        (TensorProto(data_type=99), UnsupportedError, "type 99"),
        (sparse([1, 6]), InvalidModelError, "out of range"),
        (sparse([-1, 2]), InvalidModelError, "out of range"),
        (sparse([[0, 3], [1, 0]]), InvalidModelError, "out of range"),
        (sparse([1, 1]), InvalidModelError, "duplicate"),
        (sparse([1, 2, 3]), InvalidModelError, "do not fit"),
        (sparse([1, 2], (2**20, 2**20)), LimitError, "dense form"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_tensors_are_refused_before_reading(tensor, error, cause):
    with pytest.raises(error, match=cause):
        load_model(dense()).tensor(tensor)
