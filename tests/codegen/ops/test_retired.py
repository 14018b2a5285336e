import numpy as np
import pytest

import onnx_import
from onnx_import.errors import InvalidModelError
from tests.harness import Case, check, each


def on_image(name, node, **settings):
    return Case(name, f"(float[N,3,H,7] x) => (y) {{ y = {node} }}", 8, **settings)


@each(
    on_image("image_scaler", "ImageScaler<scale=0.125, bias=[0.5, -0.25, 1.0]>(x)"),
    on_image("affine", "Affine<alpha=2.0, beta=0.5>(x)"),
    on_image("scale", "Scale<scale=3.0>(x)"),
    on_image("scaled_tanh", "ScaledTanh<alpha=1.7159, beta=0.6667>(x)"),
    on_image("softplus", "ParametricSoftplus<alpha=2.0, beta=-50.0>(x)"),
    on_image("crop", "Crop<border=[1, 2, 3, 0]>(x)"),
    on_image("mean_only", "MeanVarianceNormalization<normalize_variance=0>(x)"),
    Case(
        "dynamic_slice",
        "(float[4,5] x, int32[2] a, int32[2] b) => (y) { y = DynamicSlice(x, a, b) }",
        9,
        inputs={"a": [1, -4], "b": [100, -1]},
    ),
)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    on_image("no_bias", "ImageScaler<scale=0.5, bias=[0.0, 0.0, 0.0]>(x)"),
    on_image("one_bias", "ImageScaler<bias=[-1.0, -1.0, -1.0]>(x)"),
    on_image("defaults", "Affine(x)"),
    on_image("crop_all_sides", "Crop<border=[2, 1, 3, 1]>(x)"),
    on_image("crop_to_size", "Crop<border=[2, 1, 0, 0], scale=[2, 4]>(x)"),
    on_image("thresholded", "ThresholdedRelu<alpha=0.25>(x)"),
    on_image("per_channel", "MeanVarianceNormalization<across_channels=0>(x)"),
    on_image("across_channels", "MeanVarianceNormalization<across_channels=1>(x)"),
    on_image(
        "slice_on_axes",
        "DynamicSlice(x, a, b, axes)",
        weights={"a": np.array([1]), "b": np.array([-2]), "axes": np.array([3])},
    ),
    on_image("memcpy", "MemcpyToHost(x)", expected=lambda x: [x]),
)
def test_values(case):
    check(case)


@pytest.mark.parametrize(
    "node", ["ImageScaler<bias=[1.0]>(x)", "Crop<border=[1, 1]>(x)", "ScaledTanh(x)"]
)
def test_attributes_that_do_not_fit_are_refused(node):
    with pytest.raises(InvalidModelError):
        onnx_import.load(on_image("", node).proto())
