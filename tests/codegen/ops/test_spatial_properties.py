"""Random windows, pads and resizes against onnxruntime. EXAMPLES=2000 searches longer."""

import os

import numpy as np
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from onnx import helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as ort

from onnx_import.ir.nodes.resize import COORDINATES
from tests.harness import assert_matches, session
from tests.values import random_array

seeded = settings(
    max_examples=int(os.environ.get("EXAMPLES", "40")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
REFUSED = (ort.Fail, ort.InvalidArgument, ort.NotImplemented, ort.RuntimeException)
AUTO_PADS = ["NOTSET"] * 3 + ["VALID", "SAME_UPPER", "SAME_LOWER"]


class Drawer:
    def __init__(self, data):
        self.draw, self.rng = data.draw, np.random.default_rng(0)

    def one(self, *options):
        return self.draw(st.sampled_from(options))

    def ints(self, low, high, count):
        return self.draw(
            st.lists(st.integers(low, high), min_size=count, max_size=count)
        )

    def array(self, shape, dtype="float32"):
        return random_array(self.rng, np.dtype(dtype), shape)

    def window(self, rank, *, dilated=True):
        attributes = {
            "kernel_shape": self.ints(1, 4, rank),
            "strides": self.ints(1, self.one(3, 6), rank),
            "auto_pad": self.one(*AUTO_PADS),
        }
        if dilated and attributes["auto_pad"] in ("NOTSET", "VALID"):
            attributes["dilations"] = self.ints(1, self.one(1, 2), rank)
        if attributes["auto_pad"] == "NOTSET":
            before = [self.one(*range(k)) for k in attributes["kernel_shape"]]
            after = [self.one(*range(k)) for k in attributes["kernel_shape"]]
            attributes["pads"] = before + self.one(before, after)
        return attributes

    def sizes_for(self, window):
        """Spatial sizes that hold at least one window."""
        kernel = np.array(window["kernel_shape"])
        extents = (kernel - 1) * window.get("dilations", 1) + 1
        pads = np.reshape(window.get("pads", [0, 0] * len(kernel)), (2, -1)).sum(0)
        least = 1 if "SAME" in window["auto_pad"] else np.maximum(extents - pads, 1)
        return (least + np.array(self.ints(0, 6, len(kernel)))).tolist()

    def compare(self, op, opset, x, operands=(), outputs=("y",), **attributes):
        """Sizes are static or dynamic; operands are constants or inputs."""
        names = ["" if a is None else f"p{i}" for i, a in enumerate(operands)]
        given = {name: array for name, array in zip(names, operands) if name}
        fed = given if self.one(False, False, True) else {}
        feed, is_dynamic = {"x": x, **fed}, self.one(False, True)
        inputs = [
            helper.make_tensor_value_info(
                name,
                helper.np_dtype_to_tensor_dtype(a.dtype),
                [None] * a.ndim if is_dynamic and name == "x" else a.shape,
            )
            for name, a in feed.items()
        ]
        graph = helper.make_graph(
            [helper.make_node(op, ["x", *names], outputs, **attributes)],
            "main",
            inputs,
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            [numpy_helper.from_array(a, n) for n, a in given.items() if n not in fed],
        )
        opsets = [helper.make_opsetid("", opset)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        try:
            expected = session(model).run(None, feed)
        except REFUSED:
            assume(False)
        assume(expected[0].size or op == "Pad")  # F.interpolate makes no empty image
        assert_matches(model, [feed], expected=expected)


@seeded
@given(st.data())
def test_conv(data):
    pick = Drawer(data)
    window, groups = pick.window(pick.one(1, 2, 3)), pick.one(1, 2)
    x = pick.array([2, 2 * groups, *pick.sizes_for(window)])
    weight = pick.array([3 * groups, 2, *window["kernel_shape"]])
    bias = pick.one(None, pick.array([3 * groups]))
    pick.compare("Conv", pick.one(7, 11, 22), x, [weight, bias], group=groups, **window)


@seeded
@given(st.data())
def test_conv_transpose(data):
    pick = Drawer(data)
    rank, groups = pick.one(1, 2, 3), pick.one(1, 2)
    window, sizes = pick.window(rank), pick.ints(1, 5, rank)
    window["dilations"] = pick.ints(1, 2, rank)
    window["output_padding"] = [pick.one(*range(s)) for s in window["strides"]]
    if pick.one(False, False, True):
        spans = (np.array(window["kernel_shape"]) - 1) * window["dilations"] + 1
        whole = (np.array(sizes) - 1) * window["strides"] + spans
        window["output_shape"] = np.maximum(whole + pick.ints(-3, 2, rank), 1).tolist()
    x = pick.array([2, 2 * groups, *sizes])
    operands = [pick.array([2 * groups, 3, *window["kernel_shape"]])]
    operands.append(pick.one(None, pick.array([3 * groups])))
    opset = pick.one(7, 11, 22)
    pick.compare("ConvTranspose", opset, x, operands, group=groups, **window)


@seeded
@given(st.data())
def test_pooling(data):
    pick = Drawer(data)
    op, opset = (
        pick.one("MaxPool", "AveragePool", "LpPool"),
        pick.one(22, 19, 12, 10, 8),
    )
    ceil_since, dilated_since = {"MaxPool": (10, 10), "AveragePool": (10, 19)}.get(
        op, (18, 18)
    )
    window = pick.window(pick.one(1, 2, 3), dilated=opset >= dilated_since)
    sizes, outputs, dtype = pick.sizes_for(window), ["y"], "float32"
    if opset >= ceil_since:
        window["ceil_mode"] = pick.one(0, 1)
    if op == "MaxPool":
        outputs = pick.one(["y"], ["y", "indices"])
        window["storage_order"] = pick.one(0, 1)
        dtype = pick.one("float32", "int8") if opset >= 12 else dtype
    elif op == "AveragePool":
        window["count_include_pad"] = pick.one(0, 1)
    else:
        window["p"] = pick.one(1, 2, 3)
    # A dilated window could step over a shorter axis and see nothing but padding.
    sizes = np.maximum(sizes, window.get("dilations", 1)).tolist()
    x = pick.array([2, 2, *sizes], dtype)
    pick.compare(op, opset, x, outputs=outputs, **window)


@seeded
@given(st.data())
def test_pad(data):
    pick = Drawer(data)
    rank, opset = pick.one(1, 2, 3, 4, 5), pick.one(21, 18, 13, 11, 7)
    mode = pick.one("constant", "reflect", "edge", *["wrap"] * (opset >= 19))
    dtype = pick.one("float32", "float32", "int64", "uint8") if opset > 7 else "float32"
    x, axes = pick.array(pick.ints(1, 5, rank), dtype), None
    if opset >= 18 and pick.one(False, True):
        order = pick.draw(st.permutations(range(rank)))[: pick.one(1, 2)]
        axes = np.array(order) - pick.one(0, rank)
    count = rank if axes is None else len(axes)
    pads = np.reshape(pick.ints(pick.one(0, -2), pick.one(1, 4), 2 * count), (2, -1))
    pads[:, : pick.one(*range(count))] = 0
    if opset < 11:
        pick.compare("Pad", opset, x, mode=mode, pads=pads.ravel().tolist(), value=1.5)
    else:
        operands = [pads.ravel(), pick.one(None, np.array(3, dtype)), axes]
        pick.compare("Pad", opset, x, operands[: 2 + (opset >= 18)], mode=mode)


SCALES = [2, 1, 3, 0.5, 1.5, 0.75, 0.6, 0.7, 1.1, 2.3, 1 / 3]


@seeded
@given(st.data())
def test_resize(data):
    pick = Drawer(data)
    opset, mode = pick.one(19, 13, 11), pick.one("nearest", "linear", "cubic")
    rank, axes = pick.one(
        (4, [2, 3]), (4, [1, 2]), (2, [0, 1]), (3, [2]), (5, [2, 3, 4])
    )
    coordinates = [c for c in COORDINATES if opset == 11 or c != "tf_half_pixel_for_nn"]
    if axes == [1, 2]:  # onnxruntime crops these unlike the same image channels first
        coordinates.remove("tf_crop_and_resize")
    shape = np.full(rank, 2)
    shape[axes] = pick.ints(1, 14, len(axes))
    attributes = {
        "mode": mode,
        "coordinate_transformation_mode": pick.one(*coordinates),
        "nearest_mode": pick.one(
            "floor", "round_prefer_floor", "round_prefer_ceil", "ceil"
        ),
        "extrapolation_value": 7.0,
    }
    if mode == "cubic":
        attributes["cubic_coeff_a"] = pick.one(-0.75, -0.5)
        attributes["exclude_outside"] = pick.one(0, 1)
    scales, sizes = np.ones(rank, np.float32), shape.copy()
    scales[axes] = [pick.one(*SCALES) for _ in axes]
    sizes[axes] = pick.ints(1, 24, len(axes))
    roi = np.float32([[0] * rank, [1] * rank])
    roi[:, axes] += np.reshape(pick.ints(-3, 3, 2 * len(axes)), (2, -1)) / 8
    if opset >= 18:
        attributes["antialias"] = pick.one(0, 0, int(mode != "nearest"))
        if pick.one(False, True):
            attributes["axes"] = axes
            scales, sizes, roi = scales[axes], sizes[axes], roi[:, axes]
    if pick.one(False, True):
        operands = [roi.ravel(), scales]
    else:
        operands = [roi.ravel(), None if opset > 11 else np.float32([]), sizes]
        if "axes" in attributes:
            policy = pick.one("stretch", "not_larger", "not_smaller")
            attributes["keep_aspect_ratio_policy"] = policy
    pick.compare("Resize", opset, pick.array(shape), operands, **attributes)


@seeded
@given(st.data())
def test_upsample(data):
    pick = Drawer(data)
    op, opset = pick.one(("Resize", 10), ("Upsample", 9), ("Upsample", 7))
    x, mode = pick.array([2, 2, *pick.ints(1, 14, 2)]), pick.one("nearest", "linear")
    scales = np.float32([1, 1, pick.one(*SCALES), pick.one(*SCALES)])
    if opset == 7:
        pick.compare(op, opset, x, mode=mode, scales=scales.tolist())
    else:
        pick.compare(op, opset, x, [scales], mode=mode)
