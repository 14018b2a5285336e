"""A freed batch gives each sample its original result, or is refused by node."""

import numpy as np
import pytest

from onnx_import.errors import UnsupportedError
from onnx_import.ir.edit import edit_model
from onnx_import.ir.load import load_model
from tests.ir.load.models import parse, random, run


def case(body, shape="1, 4, 6", opset=18, **weights):
    return parse(f"g (float[{shape}] x) => (float[] y) {{ {body} }}", opset, **weights)


def free(model, size="batch", axis=0):
    dims = model.graph.input[0].type.tensor_type.shape.dim
    shape = [dim.dim_param or dim.dim_value for dim in dims]
    shape[axis] = size
    return edit_model(load_model(model), shapes={"x": shape}).proto


def assert_keeps_samples(model, size="batch", axis=0):
    dims = model.graph.input[0].type.tensor_type.shape.dim
    batches = random(3, *(dim.dim_value or 5 for dim in dims))
    (actual,) = run(free(model, size, axis), x=np.concatenate(batches, axis))
    expected = np.concatenate([run(model, x=batch)[0] for batch in batches], axis)
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)


CONDITION = "u = RandomUniformLike(w) s = ReduceSum<keepdims=0>(u) c = IsNaN(s)"
FREED = {
    "flatten": case(
        "a = Reshape(x, t) y = Gemm(a, w, b)", t=[1, -1], w=(24, 2), b=(2,)
    ),
    "rows": case(
        "a = Reshape(x, t) b = Gemm(a, w) y = Reshape(b, u)",
        t=[4, 6],
        w=(6, 2),
        u=[1, 4, 2],
    ),
    "time_major_heads": case(
        """a = Transpose<perm=[1, 0, 2]>(x) b = Reshape(a, heads)
        q = Transpose<perm=[1, 0, 2]>(b) k = Transpose<perm=[1, 2, 0]>(b)
        s = MatMul(q, k) p = Softmax(s) v = MatMul(p, q) c = Transpose<perm=[1, 0, 2]>(v)
        d = Reshape(c, rows) e = Reshape(d, back) y = Transpose<perm=[1, 0, 2]>(e)""",
        heads=[4, 2, 3],
        rows=[4, 6],
        back=[4, 1, 6],
    ),
    "class_token": case(
        "a = Concat<axis=1>(c, x) b = Add(a, p) y = Gather<axis=1>(b, i)",
        c=(1, 1, 6),
        p=(1, 5, 6),
        i=1,
    ),
    "flat_indices": case("a = Reshape(x, t) y = Gather(a, i)", t=[-1], i=[[[3, -1]]]),
    "coordinates": case("y = GatherND(x, i)", i=[[[0, 3], [0, 1]]]),
    "resize": case('y = Resize(x, "", "", t)', "1, 2, 3, 3", t=[1, 2, 6, 6]),
    "scales": case('y = Resize(x, "", s)', "1, 2, 3, 3", s=np.float32([1, 1, 2, 2])),
    "slice": case("y = Slice(x, a, b)", a=[0, 1], b=[1, 3]),
    "old_slice": case("y = Slice<starts=[0, 1], ends=[1, 3]>(x)", opset=9),
    "expand": case("a = Unsqueeze(x, i) y = Expand(a, t)", i=[1], t=[1, 2, 4, 6]),
    "size_arithmetic": case(
        "s = Shape(x) n = ReduceProd(s) t = Concat<axis=0>(one, n) y = Reshape(x, t)",
        one=[1],
    ),
    "dynamic_length": case(
        "s = Shape<end=2>(x) t = Concat<axis=0>(s, h) y = Reshape(x, t)",
        "1, T, 6",
        h=[2, 3],
    ),
    "inferred_length": case("y = Reshape(x, t)", "1, T, 6", t=[1, -1, 3]),
    "lstm_state": case(
        """a = Transpose<perm=[1, 0, 2]>(x) b = LSTM<hidden_size=2>(a, w, r, "", "", h, h)
        c = Squeeze(b, i) y = Transpose<perm=[1, 0, 2]>(c)""",
        w=(1, 8, 6),
        r=(1, 8, 2),
        h=(1, 1, 2),
        i=[1],
    ),
    "computed_pads": case(
        "s = Shape<start=1>(x) d = Sub(k, s) p = Concat<axis=0>(z, d) y = Pad(x, p)",
        "1, T",
        k=[8],
        z=[0, 0, 0],
    ),
    "merged_free_axes": case("y = Reshape(x, t)", "1, 2, H, W", t=[1, 2, -1]),
    "einsum": case('y = Einsum<equation="nij,nkj,k->ni">(x, x, w)', w=(4,)),
    "branches": case(
        f"""{CONDITION} y = If(c) <then_branch = a () => (r) {{ r = Reshape(x, t) }},
            else_branch = b () => (r) {{ n = Neg(x) r = Reshape(n, t) }}>""",
        t=[1, 24],
        w=(3,),
    ),
    "loop_from_zeros": case(
        """last, all = Loop(n, "", zeros) <body = b (int64 i, bool go, float[1, 6] h) => (on, next, row) {
            on = Identity(go) item = Gather<axis=1>(x, i) flat = Reshape(item, t)
            next = Add(h, flat) row = Tanh(next)
        }>
        rows = Transpose<perm=[1, 0, 2]>(all) end = Unsqueeze(last, one) y = Concat<axis=1>(rows, end)""",
        n=4,
        zeros=np.zeros((1, 6), np.float32),
        t=[1, 6],
        one=[1],
    ),
    "function_called_twice": parse(
        """g (float[1, 4, 6] x) => (float[] y) {
            a = local.regroup<sizes=[1, 6, 4]>(x) y = local.regroup<sizes=[1, 24]>(a)
        }
        <domain: "local", opset_import: ["": 18]> regroup<sizes>(x) => (y) {
            t = Constant<value_ints: ints = @sizes>() r = Reshape(x, t) y = Softmax(r)
        }""",
        imports=', "local": 1',
    ),
    "layers": case(
        """a = Conv(x, w) b = Pad(a, p) c = Tile(b, r) d, e = Split<axis=1, num_outputs=2>(c)
        f = LayerNormalization(e, g) h = CumSum(f, i) j = ReduceMean<keepdims=0>(h, k)
        y = Flatten(j)""",
        w=(2, 4, 3),
        p=[0, 0, 1, 0, 0, 0],
        r=[1, 2, 1],
        g=(5,),
        i=2,
        k=[1],
    ),
}


@pytest.mark.parametrize("name", FREED)
@pytest.mark.parametrize("size", ["batch", 3])
def test_each_sample_keeps_its_result(name, size):
    assert_keeps_samples(FREED[name], size)


def test_a_batch_of_another_size_or_on_another_axis():
    assert_keeps_samples(case("y = Reshape(x, t)", "2, 4, 6", t=[2, -1]))
    assert_keeps_samples(case("y = Reshape(x, t)", "4, 1, 6", t=[4, 1, 2, 3]), axis=1)


def test_inputs_share_a_batch_by_name():
    model = parse(
        "g (float[1, 2] a, float[1, 2] b) => (float[1, 2] y) { y = Sub(a, b) }"
    )
    freed = edit_model(load_model(model), shapes={"a": ["n", 2], "b": ["n", 2]}).proto
    a, b = random(2, 3, 2)
    np.testing.assert_array_equal(run(freed, a=a, b=b)[0], a - b)
    assert freed.graph.output[0].type.tensor_type.shape.dim[0].dim_param == "n"


REFUSED = {
    "first_sample": case("[it] y = Gather(x, i)", i=0),
    "global_mean": case("[it] m = ReduceMean(x) y = Sub(x, m)"),
    "softmax": case("[it] y = Softmax<axis=0>(x)"),
    "flat_softmax": case("a = Transpose(x) [it] y = Softmax(a)", opset=11),
    "stacked": case("[it] y = Concat<axis=0>(x, x)"),
    "repeated": case("[it] y = Expand(x, t)", t=[3, 4, 6]),
    "broadcast": case("[it] y = Add(x, w)", w=(3, 4, 6)),
    "outer_product": case("a = Transpose(x) [it] y = MatMul(a, x)", "1, 4"),
    "contraction": case("a = Transpose(x) [it] y = Gemm(x, a)", "1, 4"),
    "squeezed": case("[it] y = Squeeze(x)"),
    "merged_output": case("[it] a = Reshape(x, t) y = Neg(a)", t=[4, 6]),
    "merged_slice": case(
        "a = Reshape(x, t) [it] y = Slice(a, i, j)", t=[4, 6], i=[0], j=[2]
    ),
    "scatter": case("[it] y = ScatterND(x, i, u)", i=[[0, 1]], u=(1, 6)),
    "pool_indices": case("[it] y, i = MaxPool<kernel_shape=[2]>(x)"),
    "einsum": case('[it] y = Einsum<equation="nij,mij->nm">(x, x)'),
    "inside_a_branch": case(
        f"""{CONDITION} y = If(c) <then_branch = a () => (r) {{ r = Neg(x) }},
            else_branch = b () => (r) {{ [it] r = Softmax<axis=0>(x) }}>""",
        w=(3,),
    ),
    "branch_on_a_sample": case(
        """s = ReduceSum<keepdims=0>(x, axes) c = IsNaN(s) [it] y = If(c)
            <then_branch = a () => (r) { r = Neg(x) }, else_branch = b () => (r) { r = Abs(x) }>""",
        axes=[1, 2],
    ),
    "loop_until_a_sample_ends": case(
        """[it] y = Loop(n, "", x) <body = b (int64 i, bool go, float[1, 4, 6] h) => (on, next) {
            next = Neg(h) s = ReduceSum<keepdims=0>(h, axes) on = IsNaN(s)
        }>""",
        n=4,
        axes=[1, 2],
    ),
    "shape_output": case("[it] s = Shape(x) y = ConstantOfShape(s)"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_proven_is_refused(name):
    with pytest.raises(
        UnsupportedError, match="batch size of 'x'.* node 'it'[ ,].*--cut-output"
    ):
        free(REFUSED[name])
