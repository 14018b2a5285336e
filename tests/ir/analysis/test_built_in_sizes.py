"""Another size than the declared one gives the right result, or an error that names --shape."""

import pytest
import torch

import onnx_import
from tests.ir.load.models import parse, run


def model(body, shape, **weights):
    return parse(f"g (float[{shape}] x) => (float[] y) {{ {body} }}", **weights)


POOLED = "p = MaxPool<kernel_shape=[4], strides=[4]>(x) y = Reshape(p, t)"
REFUSED = {
    "merged samples": (
        model("y = Reshape(x, t)", "1, 2, 3, 3", t=[1, 2, -1]),
        (2, 2, 3, 3),
    ),
    "first sample": (model("y = Gather(x, i)", "1, 3", i=0), (2, 3)),
    "frames of the first sample": (
        model("a = Reshape(x, t) y = Slice(a, i, j)", "1, 8", t=[-1, 2], i=[1], j=[3]),
        (2, 8),
    ),
    "squeezed batch": (
        model("a = Squeeze(x, i) y = Transpose(a)", "1, 2, 3", i=[0]),
        (2, 2, 3),
    ),
    "rows that become samples": (
        model("y = Reshape(x, t)", "n, 4, 3", t=[-1, 12]),
        (1, 8, 3),
    ),
    "swapped sides": (model("y = Reshape(x, t)", "2, 6", t=[2, 2, 3]), (6, 2)),
    "after a stride": (model(POOLED, "n, 2, 8", t=[-1, 4]), (1, 2, 16)),
}


@pytest.mark.parametrize("name", REFUSED)
@pytest.mark.parametrize("flat", [False, True])
def test_a_size_that_is_built_in_is_never_silent(name, flat):
    proto, shape = REFUSED[name]
    with pytest.raises(ValueError, match=r"x must be \[.*--shape"):
        onnx_import.load(proto, flat=flat)(torch.zeros(shape))


ACCEPTED = {
    "nothing built in": (model("y = Relu(x)", "1, 3"), (2, 5)),
    "free axis": (model("y = Reshape(x, t)", "1, 2, 3, 3", t=[1, 2, -1]), (1, 2, 4, 5)),
    "free frames": (model("y = Reshape(x, t)", "1, 8", t=[1, -1, 2]), (1, 12)),
    "batch in the rows": (model("y = Reshape(x, t)", "1, 4, 6", t=[-1, 3]), (2, 5, 6)),
    "same size after a stride": (model(POOLED, "n, 2, 8", t=[-1, 4]), (1, 2, 11)),
    "cropped": (
        model(
            "a = Slice(x, i, j, k) y = Reshape(a, t)",
            "n, 6",
            i=[0],
            j=[4],
            k=[1],
            t=[-1, 2, 2],
        ),
        (2, 40),
    ),
    "same product": (model("y = Reshape(x, t)", "2, 4, 4", t=[2, 16]), (2, 2, 8)),
    "first token": (model("y = Gather<axis=1>(x, i)", "1, 4, 3", i=0), (2, 6, 3)),
    "keras dense": (
        model('y = Einsum<equation="abc,cde->abde">(x, w)', "1, 4, 3", w=(3, 2, 5)),
        (2, 6, 3),
    ),
}


@pytest.mark.parametrize("name", ACCEPTED)
def test_a_size_for_which_the_graph_is_right_is_accepted(name):
    proto, shape = ACCEPTED[name]
    module, x = onnx_import.load(proto), torch.randn(shape)
    proto.graph.input[0].type.tensor_type.ClearField("shape")
    torch.testing.assert_close(module(x), torch.tensor(run(proto, x=x.numpy())[0]))


FREED = {
    "flatten": model(
        "a = Reshape(x, t) y = Gemm(a, w)", "1, 4, 6", t=[1, -1], w=(24, 2)
    ),
    "heads": model("a = Reshape(x, t) y = Softmax(a)", "1, 4, 6", t=[1, 4, 2, 3]),
    "class token": model("y = Concat<axis=1>(c, x)", "1, 4, 6", c=(1, 1, 6)),
}


@pytest.mark.parametrize("name", FREED)
def test_a_batch_that_would_only_fail_is_freed(name):
    module, x = onnx_import.load(FREED[name]), torch.randn(3, 4, 6)
    expected = [
        torch.tensor(run(FREED[name], x=sample[None].numpy())[0]) for sample in x
    ]
    torch.testing.assert_close(module(x), torch.cat(expected))


def test_a_batch_that_the_user_fixed_stays():
    proto = model("y = Reshape(x, t)", "n, 4, 6", t=[1, 4, 2, 3])
    with pytest.raises(ValueError, match="--shape"):
        onnx_import.load(proto, dims={"n": 1})(torch.zeros(2, 4, 6))


def test_the_check_exports():
    module, x = onnx_import.load(REFUSED["after a stride"][0]), torch.randn(2, 2, 8)
    exported = torch.export.export(
        module, (x,), dynamic_shapes=[{0: torch.export.Dim("n")}]
    )
    torch.testing.assert_close(exported.module()(x), module(x))
