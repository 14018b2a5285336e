"""Values on both sides of forward(), and comparing them."""

import numpy as np
import onnx
import torch

from onnx_import.output.torch_values import to_torch

RELATIVE = {"float16": 1e-2, "bfloat16": 4e-2}


def random_array(rng, dtype, shape):
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return np.asarray(
            rng.integers(0 if dtype.kind == "u" else -9, 10, shape), dtype
        )
    return np.asarray(rng.standard_normal(shape)).astype(dtype)


def plain(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic) else value


def assert_same(actual, expected, tolerance=1e-5):
    """`tolerance` is absolute, as a share of the largest expected value."""
    expected = plain(expected)
    if isinstance(expected, list):
        assert isinstance(actual, list | tuple) and len(actual) == len(expected)
        for pair in zip(actual, expected):
            assert_same(*pair, tolerance)
    elif isinstance(expected, dict):
        assert list(actual) == list(expected)
        for key, item in expected.items():
            assert type(actual[key]) is type(item)
            assert actual[key] == item or abs(actual[key] - item) <= tolerance
    elif not isinstance(expected, np.ndarray):
        assert actual == expected
    elif expected.dtype.kind in "OUS":
        assert isinstance(actual, np.ndarray) and actual.dtype == object
        assert (actual.shape, actual.tolist()) == (expected.shape, expected.tolist())
    else:
        wanted = to_torch(expected)
        assert isinstance(actual, torch.Tensor)
        assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
        if not actual.is_floating_point():
            np.testing.assert_array_equal(actual.numpy(), wanted.numpy())
            return
        got, want = actual.detach().double().numpy(), wanted.double().numpy()
        scale = min(np.abs(want[np.abs(want) < 1e30]).max(initial=0), 100)
        rtol = RELATIVE.get(expected.dtype.name, 1e-4) if tolerance else 0
        atol = max(tolerance, rtol / 10) * scale + 1e-7 * bool(tolerance)
        np.testing.assert_allclose(got, want, rtol=rtol, atol=atol)
