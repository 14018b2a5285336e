import io
import itertools

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator
from PIL import Image

import onnx_import
from onnx_import.errors import InvalidModelError, UnsupportedError
from tests.harness import Case, check, each, parse

rng = np.random.default_rng(0)
EVEN = [{"H": 4, "W": 6}, {"H": 8, "W": 2}]


def case(name, signature, call, outputs="y", **options):
    return Case(
        name, f"({signature}) => ({outputs}) {{ {outputs} = {call} }}", **options
    )


def by_reference(case):
    """For what onnxruntime cannot run."""
    model = case.proto()
    names = [info.name for info in model.graph.input]
    evaluator = ReferenceEvaluator(model)
    case.expected = lambda *values: evaluator.run(None, dict(zip(names, values)))
    return case


def integers(**arrays):
    return {name: np.array(values) for name, values in arrays.items()}


@each(
    case("depth_to_space", "float[N,8,H,W] x", "DepthToSpace<blocksize=2>(x)"),
    case(
        "pixel_shuffle", "float[N,8,H,W] x", 'DepthToSpace<blocksize=2, mode="CRD">(x)'
    ),
    case(
        "space_to_depth", "float[N,3,H,W] x", "SpaceToDepth<blocksize=2>(x)", sizes=EVEN
    ),
    case(
        "fold",
        "float[N,12,20] x",
        "Col2Im<pads=[1,0,1,0]>(x, image, block)",
        weights=integers(image=[4, 6], block=[2, 3]),
    ),
    case(
        "fold_uneven",
        "float[N,12,9] x",
        "Col2Im<pads=[2,0,0,0], strides=[2,1], dilations=[2,1]>(x, image, block)",
        weights=integers(image=[8, 4], block=[3, 2]),
    ),
    Case(
        "max_unpool",
        """(float[N,2,H,W] x) => (y) {
            pooled, indices = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x)
            y = MaxUnpool<kernel_shape=[2,2], strides=[2,2]>(pooled, indices)
        }""",
        sizes=EVEN,
    ),
    case(
        "center_crop_pad",
        "float[N,7,2] x",
        "CenterCropPad<axes=[1,-1]>(x, shape)",
        weights=integers(shape=[4, 5]),
    ),
    case("lrn", "float[N,6,3,3] x", "LRN<size=3, alpha=0.5>(x)"),
    case("grid_sample", "float[2,3,4,5] x, float[2,H,W,2] grid", "GridSample(x, grid)"),
    case(
        "affine_grid",
        "float[2,2,3] theta",
        "AffineGrid(theta, size)",
        weights=integers(size=[2, 1, 3, 4]),
    ),
    case(
        "deform_conv",
        "float[N,4,5,6] x, float[N,24,3,4] offset, float[N,12,3,4] mask",
        """DeformConv<group=2, offset_group=2, strides=[2,1], pads=[1,0,0,0],
            dilations=[1,1]>(x, w, offset, b, mask)""",
        weights={"w": (6, 2, 2, 3), "b": (6,)},
    ),
    by_reference(
        case(
            "causal_conv",
            "float[N,3,L] x, float[N,3,3] past",
            'CausalConvWithState<activation="silu">(x, w, b, past)',
            "y, present",
            opset=27,
            weights={"w": (3, 1, 4), "b": (3,)},
        )
    ),
)
def test_vision(case, snapshot):
    check(case, snapshot)


@each(
    case(
        "center_crop_pad_dynamic",
        "float[H,W] x",
        "CenterCropPad(x, shape)",
        weights=integers(shape=[5, 3]),
        sizes=EVEN,
    ),
    case(
        "center_crop_pad_run_time",
        "float[H,W] x, int64[2] shape",
        "CenterCropPad(x, shape)",
        inputs={"shape": [5, 3]},
        sizes=EVEN,
    ),
    by_reference(
        case(
            "fold_1d",
            "float[2,6,3] x",
            "Col2Im<pads=[2,0], strides=[2], dilations=[2]>(x, image, block)",
            weights=integers(image=[8], block=[3]),
        )
    ),
    by_reference(case("lrn_even", "float[6,6,3,3] x", "LRN<size=4, alpha=0.5>(x)")),
    by_reference(case("lrn_half", "float16[4,4,2,2] x", "LRN<size=3, alpha=0.5>(x)")),
    by_reference(
        case(
            "grid_1d",
            "float[2,3,5] x, float[2,9,1] g",
            'GridSample<mode="cubic">(x, g)',
        )
    ),
    by_reference(
        case(
            "causal_conv_without_state",
            "float[2,3,L] x",
            "CausalConvWithState<dilation=2>(x, w)",
            "y, present",
            opset=29,
            weights={"w": (3, 1, 3)},
        )
    ),
)
def test_unusual_forms(case):
    check(case)


@pytest.mark.parametrize("corners", [0, 1])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(
    ("mode", "axes"), [*itertools.product(["linear", "nearest"], [2, 3]), ("cubic", 2)]
)
def test_grid_sample_modes(mode, axes, padding, corners):
    sizes = ",".join("546"[:axes])
    inputs = f"float[2,2,{sizes}] x, float[2,{sizes},{axes}] grid"
    attributes = f'mode="{mode}", padding_mode="{padding}", align_corners={corners}'
    check(case("", inputs, f"GridSample<{attributes}>(x, grid)"))


def encoded(pixels):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "PNG")
    return np.frombuffer(stream.getvalue(), np.uint8)


def test_image_decoder(snapshot):
    pixels = rng.integers(0, 256, (4, 5, 3), np.uint8)
    call, data = 'ImageDecoder<pixel_format="BGR">(data)', encoded(pixels)
    whole = {"inputs": {"data": data}, "expected": [pixels[..., ::-1]]}
    check(case("", "uint8[N] data", call, **whole), snapshot)
    damaged = {"inputs": {"data": data[:60]}, "expected": [pixels[:0, :0]]}
    check(case("", "uint8[N] data", call, **damaged))


@pytest.mark.parametrize(
    ("inputs", "call", "error", "message"),
    [
        (
            "float[1,6,2,2] x",
            "DepthToSpace<blocksize=2>(x)",
            InvalidModelError,
            "multiple",
        ),
        (
            "string[1,4,2,2] x",
            "DepthToSpace<blocksize=2>(x)",
            UnsupportedError,
            "strings",
        ),
        (
            "float[1,1,2,2,2] x, float[1,2,2,2,3] g",
            'GridSample<mode="cubic">(x, g)',
            UnsupportedError,
            "cubic",
        ),
    ],
)
def test_refusals(inputs, call, error, message):
    with pytest.raises(error, match=message):
        onnx_import.load(parse(f"({inputs}) => (y) {{ y = {call} }}"))
