import pytest
import torch

import onnx_import
from tests.harness import check, source_of
from tests.ir.passes.fusing import assert_leaves, formula, kinds, leaves, scoped
from tests.ir.passes.test_grids import NUMBERS as GRID_NUMBERS
from tests.ir.passes.test_grids import RANGES, grid

NUMBERS = {"lowest": -3.4028234663852886e38, "zero": 0.0, "one": 1.0, "minus": -1.0}
NUMBERS |= {"i0": [0], "i1": [1], "i2": [2], "end": [2**63 - 1]}
NUMBERS |= {"heads": [-1, 2, 2]}
COUNT = "first = Constant<value=int64 {0}>() step = Constant<value=int64 {1}>() "


def case(name, body, x, **options):
    return formula(name, body, x, constants=NUMBERS, **options)


def merged(name, padding):
    """transformers hides the keys where the sum of its two masks is 0."""
    body = f"""c = Cast<to=1>(hidden) m = Mul(c, lowest) s = Add(m, {padding})
        e = Equal(s, zero) y = Where(e, lowest, m)"""
    hidden = {"hidden": [[True, False, False], [False, True, False]]}
    return case(name, body, "bool[2,3] hidden", inputs=hidden)


def triangle(name, comparison):
    body = f"""{COUNT} size = Shape(x) n = Squeeze(size) sizes = Concat<axis=0>(size, size)
        full = Expand(minus, sizes) t = Trilu(full, step) r = Range(first, n, step)
        rows = Unsqueeze(r, i1) above = {comparison}(r, rows) c = Cast<to=1>(above)
        y = Mul(t, c)"""
    return case(name, body, "float[N] x", sizes=[{"N": 1}, {"N": 4}])


@leaves(
    (merged("no_padding", "one"), "Cast Mul"),
    (merged("all_padding", "zero"), "Cast Mul Add Equal Where"),
    (triangle("triangle_cut_twice", "Greater"), "Range Unsqueeze Greater Where"),
    (
        case(
            "last_rows_are_all",
            "n = Shape<end=1>(x) s = Neg(n) a = Slice(x, s, end, i0) y = Relu(a)",
            "float[N,3] x",
        ),
        "Relu",
    ),
)
def test_idle_steps(case, expected):
    assert_leaves(case, expected)


def test_a_comparison_that_cuts_more_keeps_the_triangle():
    other = triangle("", "Less")
    assert "Trilu" in kinds(other)
    check(other)


def written_back(name, part):
    body = RANGES + grid("rows", "i0") + f"{part} y = ScatterND(x, indices, u)"
    return formula(name, body, "float[N,1,3] x", constants=GRID_NUMBERS)


@leaves(
    (written_back("itself", "u = Identity(x)"), ""),
    (written_back("another", "u = Neg(x)"), "Neg Squeeze SliceAssignment"),
)
def test_assignments(case, expected):
    assert_leaves(case, expected)


def attention(index, mask):
    return f"""t{index} = Transpose<perm=[0,2,1]>(k) r{index} = MatMul(q{index}, t{index})
        s{index} = Add(r{index}, {mask}) p{index} = Softmax(s{index})
        q{index + 1} = MatMul(p{index}, k) """


TWO_BLOCKS = case(
    "mask_of_the_first_block",
    """n = Shape<start=1, end=2>(k) cut = Slice(m, i0, n, i2)
    rows = Shape<start=1, end=2>(q0) sizes = Concat<axis=0>(i1, rows, n)
    zeros = Expand(zero, sizes) mask = Add(zeros, cut) """
    + "".join(attention(index, "mask") for index in range(2))
    + "y = Identity(q2)",
    "float[N,L,4] q0, float[N,S,4] k, float[N,1,9] m",
)


@leaves(
    (
        scoped(TWO_BLOCKS, **dict.fromkeys(["t1", "r1", "s1", "p1", "q2"], "next")),
        "Slice DotProductAttention Slice DotProductAttention",
    )
)
def test_each_block_cuts_the_mask_and_adds_no_zeros(case, expected):
    assert_leaves(case, expected)


def test_a_batch_that_is_declared_equal_is_not_trusted_for_a_result():
    body = (
        """n = Shape<end=1>(q) shape = Concat<axis=0>(n, heads) y = Reshape(k, shape)"""
    )
    regrouped = case("", body, "float[N,3] q, float[N,S,4] k")
    assert " or " not in source_of(regrouped.proto()).partition("def forward")[2][:200]
    model, k = onnx_import.load(regrouped.proto()), torch.randn(1, 6, 4)
    assert model(torch.ones(2, 3), k).equal(k.reshape(2, 3, 2, 2))
    with pytest.raises(RuntimeError):
        model(torch.ones(0, 3), k)
