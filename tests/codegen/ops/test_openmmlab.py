"""onnxruntime cannot run these, so each is compared with its standard form or numpy."""

import numpy as np
import pytest

from tests.harness import Case, check, each, parse, session

HEADER = '<ir_version: 10, opset_import: ["": 11, "mmcv": 1, "mmdeploy": 1]> main '


def case(name, signature, node, expected, outputs="y", **settings):
    text = f"{HEADER}({signature}) => ({outputs}) {{ {outputs} = {node} }}"
    return Case(name, text, expected=expected, **settings)


def like(name, signature, node, standard, weights=None, **settings):
    twin = parse(f"({signature}) => (y) {{ {standard} }}", 19, weights)

    def expected(*arrays):
        names = [info.name for info in twin.graph.input]
        return session(twin).run(None, dict(zip(names, arrays)))

    return case(name, signature, node, expected, weights=weights or {}, **settings)


DEFORMED = "float[2,4,5,6] x, float[2,36,3,4] offset"
WINDOW = "stride=[2,1], padding=[1,0], dilation=1, groups=2, deform_groups=2"
STANDARD = "DeformConv<strides=[2,1], pads=[1,0,1,0], group=2, offset_group=2>"


@each(
    like(
        "grid_sampler",
        "float[1,2,4,4] x, float[1,3,2,2] p",
        "mmdeploy.grid_sampler<interpolation_mode=1, padding_mode=2, align_corners=0>"
        "(x, p)",
        'y = GridSample<mode="nearest", padding_mode="reflection">(x, p)',
    ),
    like(
        "deform_conv",
        DEFORMED,
        f"mmcv.MMCVDeformConv2d<{WINDOW}, bias=0, im2col_step=32>(x, offset, w)",
        f"y = {STANDARD}(x, w, offset)",
        {"w": (6, 2, 3, 3)},
    ),
    like(
        "modulated",
        f"{DEFORMED}, float[2,18,3,4] mask",
        f"mmdeploy.MMCVModulatedDeformConv2d<{WINDOW}>(x, offset, mask, w, b)",
        f"y = {STANDARD}(x, w, offset, b, mask)",
        {"w": (6, 2, 3, 3), "b": (6,)},
    ),
    like(
        "roi_align",
        "float[2,3,9,9] x, float[2,5] rois",
        "mmcv.MMCVRoiAlign<output_height=2, output_width=3, spatial_scale=0.5, "
        'sampling_ratio=2, mode="avg", aligned=1>(x, rois)',
        """boxes = Constant<value=float[2,4] {1, 2, 9, 12, 0, 3, 15, 7}>()
        images = Constant<value_ints=[1, 0]>()
        y = RoiAlign<output_height=2, output_width=3, spatial_scale=0.5,
            sampling_ratio=2>(x, boxes, images)""",
        inputs={"rois": [[1, 1, 2, 9, 12], [0, 0, 3, 15, 7]]},
    ),
    like(
        "instance_norm",
        "float[N,3,4,4] x",
        "mmdeploy.TRTInstanceNormalization<epsilon=0.01>(x, w, b)",
        "y = InstanceNormalization<epsilon=0.01>(x, w, b)",
        {"w": (3,), "b": (3,)},
    ),
    case(
        "scatter",
        "float[3] x, int32[1,1] i, float[1] v",
        "mmdeploy.ScatterND(x, i, v)",
        lambda x, i, v: [np.r_[x[:2], v]],
        inputs={"i": [[2]]},
    ),
    case(
        "gather_top_k",
        "float[2,5,4] x, int32[2,2] i",
        "mmdeploy.GatherTopk(x, i)",
        lambda x, i: [np.take_along_axis(x, i[..., None], 1)],
        inputs={"i": [[4, 0], [1, 3]]},
    ),
    case(
        "cummin",
        "float[3] x",
        "mmcv.cummin<dim=0>(x)",
        [np.float32([2, 2, 1]), np.array([0, 0, 2])],
        "y, i",
        inputs={"x": [2, 3, 1]},
    ),
)
def test_code(case, snapshot):
    check(case, snapshot)


@pytest.mark.parametrize(
    ("mode", "axis", "towards_start"),
    [(0, 2, True), (1, 2, False), (2, 3, True), (3, 3, False)],
)
def test_corner_pool(mode, axis, towards_start):
    def expected(x):
        flipped = (axis,) if towards_start else ()
        return [
            np.flip(np.maximum.accumulate(np.flip(x, flipped), axis), flipped).copy()
        ]

    node = f"mmcv.MMCVCornerPool<mode={mode}>(x)"
    check(case("", "float[1,2,H,W] x", node, expected))
