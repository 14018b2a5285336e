import torch

import onnx_import
from tests.ir.passes.fusing import assert_leaves, formula, leaves

AXES = {"first": [0], "second": [1], "last": [-1], "both": [1, 2]}


def chain(name, body, x="float[N,3,4] x", **constants):
    return formula(name, body, x, constants=AXES | constants)


THROUGH_UNIT_AXIS = (
    "a = Unsqueeze(x, first) b = Transpose<perm=[2,0,1,3]>(a) y = Squeeze(b, second)"
)


@leaves(
    (chain("negated", "y = Mul(x, minus)", minus=-1.0), "Neg"),
    (chain("kept_and_dropped", "a = ReduceMax(x, last) y = Squeeze(a, last)"), "Max"),
    (
        chain(
            "other_axis_dropped",
            "a = ReduceMax(x, last) y = Squeeze(a, second)",
            "float[N,1,4] x",
        ),
        "Max Squeeze",
    ),
    (
        chain(
            "moved_and_reduced",
            "a = Transpose<perm=[2,0,1]>(x) y = ReduceSum<keepdims=0>(a, first)",
        ),
        "Sum",
    ),
    (
        chain(
            "moved_and_kept",
            "a = Transpose<perm=[2,0,1]>(x) y = ReduceSum<keepdims=0>(a, last)",
        ),
        "Transpose Sum",
    ),
    (
        chain(
            "copied",
            "a = Unsqueeze(x, first) b = Add(a, zero) y = Squeeze(b, first)",
            zero=0.0,
        ),
        "Add",
    ),
    (
        chain("exact_cast", "a = Cast<to=7>(x) y = Cast<to=1>(a)", "int32[N,3] x"),
        "Cast",
    ),
    (chain("rounding_cast", "a = Cast<to=10>(x) y = Cast<to=11>(a)"), "Cast Cast"),
    (
        chain(
            "split_and_squeezed",
            "a = Reshape(x, heads) y = Squeeze(a, last)",
            heads=[-1, 3, 2, 2, 1],
        ),
        "Reshape",
    ),
    (chain("through_unit_axis", THROUGH_UNIT_AXIS), "Transpose"),
    (
        chain(
            "unit_axis_moved", "a = Unsqueeze(x, last) y = Transpose<perm=[0,3,1,2]>(a)"
        ),
        "Unsqueeze",
    ),
    (
        chain(
            "merged_and_split",
            "a = Reshape(x, rows) b = Transpose(a) y = Reshape(b, back)",
            rows=[-1, 4],
            back=[4, -1, 3],
        ),
        "Transpose",
    ),
    (
        chain(
            "split_elsewhere",
            "a = Reshape(x, rows) b = Transpose(a) y = Reshape(b, back)",
            rows=[-1, 4],
            back=[4, 3, -1],
        ),
        "Reshape Transpose Reshape",
    ),
)
def test_leftovers(case, expected):
    assert_leaves(case, expected)


def test_a_batch_of_one_is_not_taken_for_an_added_axis():
    model = onnx_import.load(chain("", THROUGH_UNIT_AXIS, "float[1,3,4] x").proto())
    x = torch.randn(2, 3, 4)
    assert model(x).equal(x.transpose(0, 1))
