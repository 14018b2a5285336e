import numpy as np
import pytest

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.fused import DotProductAttention
from tests.harness import Case, check, each, source_of
from tests.ir.passes.fusing import assert_not_fused, formula, simplified

QKV = "float[N,2,L,4] q, float[N,2,S,4] k, float[N,2,S,3] v"
STATIC = "float[1,2,3,4] q, float[1,2,3,4] k, float[1,2,3,4] v"
NUMBERS = {"two": 2, "one": 1, "zero": 0, "root": 0.5**0.5, "odd": 0.3, "last": [3]}
NUMBERS |= {"lowest": -3.4028234663852886e38, "low": -1e4, "i0": [0], "i2": [2]}
SWAP = "t = Transpose<perm=[0,1,3,2]>(k) "
PRODUCT = SWAP + "r = MatMul(q, t) "
SCALED = PRODUCT + "u = Div(r, two) "
END = " p = Softmax(s) y = MatMul(p, v)"
GUARDED = " p = Softmax(s) n = IsNaN(p) g = Where(n, zero, p) y = MatMul(g, v)"
HIDDEN = {"hidden": np.float32(-np.inf)}
KEEP = {"keep": [[True, False, True], [False] * 3, [True] * 3]}
SQUARE = "size = Shape<start=-2>(u) "
ONES = SQUARE + "ones = Expand(one, size) "


def case(name, body, x=QKV, changes=None, **options):
    return formula(name, body, x, constants=NUMBERS | (changes or {}), **options)


def projected(name, body, others="", weights=None, **options):
    """Keys and values come from one input, as in a transformer."""
    body = "k = MatMul(x, wk) v = MatMul(x, wv) " + SCALED + body
    weights = {"wk": (4, 4), "wv": (4, 4)} | HIDDEN | (weights or {})
    inputs = "float[1,2,3,4] q, float[1,2,3,4] x" + others
    return case(name, body, inputs, weights=weights, **options)


def masked(name, body):
    return projected(name, body, ", bool[3,3] keep", inputs=KEEP)


def stored(name, table, body="s = Where(table, u, lowest)"):
    return projected(name, body + END, weights={"table": table})


def unused_slot(name, keep, body="s = Where(keep, u, hidden)"):
    """The last key is given as NaN."""
    keys = np.linspace(-1, 1, 24, dtype=np.float32).reshape(1, 2, 3, 4)
    keys[:, :, -1] = np.nan
    inputs = STATIC + f", bool{list(np.shape(keep))} keep"
    feed = {"k": keys, "keep": keep}
    return case(name, SCALED + body + END, inputs, inputs=feed, weights=HIDDEN)


CACHE = case(
    "unused_slot_of_a_cache",
    "new = MatMul(q, wk) k = Concat<axis=2>(past, new) "
    + SCALED
    + "s = Where(drop, lowest, u)"
    + END,
    "float[1,1,2,4] q, float[1,1,1,4] past, float[1,1,3,4] v, bool[2,3] drop",
    inputs={
        "past": np.full((1, 1, 1, 4), np.nan, np.float32),
        "drop": [[True, False, True], [True, False, False]],
    },
    weights={"wk": (4, 4)},
)


def outgrown(name, mask, sizes, body="s = Add(u, m)", inputs=QKV, **options):
    """The scores have a size of 1 where the mask has more."""
    sizes = [{"N": 2, "L": 3, "S": 3, "M": 3} | sizes]
    inputs += f", float[{mask}] m"
    return case(name, SCALED + body + END, inputs, sizes=sizes, **options)


def grouped(name, axis, copies):
    repeat = "".join(
        f"{x}1 = Unsqueeze({x}0, axis) {x}2 = Expand({x}1, copies) "
        f"{x} = Reshape({x}2, heads) "
        for x in "kv"
    )
    changes = {"axis": [axis], "copies": copies, "heads": [1, 6, 5, 4]}
    inputs = "float[1,6,3,4] q, float[1,2,5,4] k0, float[1,2,5,4] v0"
    return case(name, repeat + SCALED + "s = Identity(u)" + END, inputs, changes)


FUSED = [
    (case("divided", PRODUCT + "s = Div(r, two)" + END), {}),
    (case("unscaled", SWAP + "s = MatMul(q, t)" + END), {"scale": 1.0}),
    (
        case("query_scaled", SWAP + "a = Mul(odd, q) s = MatMul(a, t)" + END),
        {"scale": 0.3},
    ),
    (
        case(
            "split", SWAP + "a = Mul(q, root) b = Mul(t, root) s = MatMul(a, b)" + END
        ),
        {},
    ),
    (
        case(
            "matrices",
            "s = MatMul(q, t)" + END,
            "float[L,4] q, float[4,S] t, float[S,3] v",
        ),
        {"scale": 1.0},
    ),
    (
        case(
            "dynamic_head_size",
            PRODUCT
            + "d = Shape<start=3>(q) f = Cast<to=1>(d) h = Sqrt(f) s = Div(r, h)"
            + END,
            QKV.replace(",4]", ",D]"),
        ),
        {},
    ),
    (
        case(
            "key_through_matrices",
            """m = Reshape(k, merged) w = Transpose<perm=[0,2,1]>(m)
            t = Reshape(w, split) r = MatMul(q, t) s = Div(r, two)"""
            + END,
            STATIC,
            {"merged": [-1, 3, 4], "split": [1, 2, 4, 3]},
        ),
        {},
    ),
    (
        case(
            "key_of_any_length_through_matrices",
            """n = Shape<end=1>(k) length = Shape<start=2, end=3>(k)
            merged = Concat<axis=0>(any, length, four)
            split = Concat<axis=0>(n, i2, four, length)
            m = Reshape<allowzero=1>(k, merged) w = Transpose<perm=[0,2,1]>(m)
            t = Reshape<allowzero=1>(w, split) r = MatMul(q, t) s = Div(r, two)"""
            + END,
            changes={"any": [-1], "four": [4]},
        ),
        {},
    ),
    (
        case("added", SCALED + "s = Add(m, u)" + END, QKV + ", float[S] m"),
        {"mask": DType.FLOAT32},
    ),
    (
        case(
            "bias_and_mask",
            SCALED + "a = Add(u, b) s = Add(a, m)" + END,
            QKV + ", float[2,L,S] b, float[N,1,1,S] m",
        ),
        {"mask": DType.FLOAT32},
    ),
    (
        masked("guarded", "m = Where(keep, zero, hidden) s = Add(u, m)" + GUARDED),
        {"mask": DType.BOOL},
    ),
    (masked("inverted", "s = Where(keep, hidden, u)" + GUARDED), {"mask": DType.BOOL}),
    (
        masked("finite_row_attends_evenly", "s = Where(keep, u, lowest)" + END),
        {"mask": DType.FLOAT32},
    ),
    (
        case(
            "triangle",
            SCALED + ONES + "l = Trilu<upper=0>(ones) e = Equal(l, zero) "
            "m = Where(e, lowest, zero) s = Add(u, m)" + END,
        ),
        {"causal": True},
    ),
    (
        case(
            "triangle_without_diagonal",
            SCALED
            + SQUARE
            + "f = Expand(lowest, size) m = Trilu(f) s = Add(u, m)"
            + END,
        ),
        {"mask": DType.FLOAT32},
    ),
    (stored("stored_triangle", np.tri(3, dtype=bool)), {"causal": True}),
    (stored("stored_upper_triangle", np.tri(3, dtype=bool).T), {"mask": DType.FLOAT32}),
    (stored("keeps_everything", np.ones((3, 1), bool)), {}),
    (unused_slot("unused_slot", [[[[True, True, False]]]]), {"mask": DType.BOOL}),
    (
        unused_slot("dropped_slot", [False, False, True], "s = Where(keep, lowest, u)"),
        {"mask": DType.FLOAT32},
    ),
    (CACHE, {"mask": DType.FLOAT32}),
    (outgrown("more_batches", "M,1,L,S", {"N": 1}), {"mask": DType.FLOAT32}),
    (outgrown("more_rows", "M,S", {"L": 1}), {"mask": DType.FLOAT32}),
    (
        outgrown("more_columns", "M", {"S": 1}, inputs=QKV.replace("S,3", "M,3")),
        {"mask": DType.FLOAT32},
    ),
    (
        outgrown(
            "triangle_with_more_batches",
            "M,1,3,3",
            {"N": 1},
            """size = Shape(m) e = Expand(lowest, size) above = Constant<value_int=1>()
            table = Trilu(e, above) s = Add(u, table)""",
            STATIC.replace("[1", "[N"),
        ),
        {"causal": True},
    ),
    (
        outgrown(
            "open_mask_with_more_batches",
            "M,1,1,1",
            {"N": 1},
            "size = Shape(m) e = Expand(zero, size) s = Add(u, e)",
        ),
        {},
    ),
    (grouped("grouped", 2, [1, 2, 3, 5, 4]), {"grouped": True}),
    (grouped("tiled_heads", 1, [1, 3, 2, 5, 4]), {}),
]


@pytest.mark.parametrize("case, fields", FUSED, ids=[case.name for case, _ in FUSED])
def test_fused(case, fields):
    node = simplified(case.proto()).outputs[0].producer
    assert isinstance(node, DotProductAttention)
    found = {"scale": node.scale, "causal": node.causal, "grouped": node.grouped}
    found["mask"] = node.mask and node.mask.dtype
    assert {name: value for name, value in found.items() if value} == fields
    check(case)


@each(
    case("over_queries", SCALED + "p = Softmax<axis=2>(u) y = MatMul(p, v)"),
    case("weights_are_output", SCALED + "s = Identity(u)" + END, outputs="y, p"),
    case("negative_scale", SCALED + "s = Identity(u)" + END, changes={"two": -2}),
    case(
        "scaled_mask",
        PRODUCT + "a = Add(r, m) s = Div(a, two)" + END,
        QKV + ", float[S] m",
    ),
    case(
        "mask_adds_batches",
        SCALED + "s = Add(u, m)" + END,
        STATIC + ", float[5,1,3,3] m",
    ),
    masked("mild_fill", "s = Where(keep, u, low)" + END),
    stored("filled_with_zero", np.tri(3, dtype=bool), "s = Where(table, u, zero)"),
    unused_slot("slot_hidden_from_some_queries", np.tri(3, dtype=bool)),
)
def test_near_miss(case):
    assert_not_fused(case, "DotProductAttention")


def test_axes_of_one_name_need_no_broadcast():
    model = case("", SCALED + "s = Add(u, m)" + END, QKV + ", float[N,1,L,S] m").proto()
    assert "expand" not in source_of(model)


def test_scores_of_two_inputs_are_broadcast_to_a_mask():
    inputs = "float[N,2,3,4] a, float[K,2,3,4] b, float[N,2,3,4] k, float[N,2,3,4] v"
    body = "q = Add(a, b) " + SCALED + "s = Add(u, m)" + END
    sizes = [{"N": 1, "K": 1, "M": 3}]
    check(case("", body, inputs + ", float[M,1,3,3] m", sizes=sizes))


def test_a_key_that_is_repeated_along_its_length_is_not_grouped():
    model = grouped("", 2, [1, 2, 3, 5, 4]).model.replace("5,4] k0", "S,4] k0")
    check(Case("", model, sizes=[{"S": 1}, {"S": 5}]))


def test_code(snapshot):
    check(grouped("grouped", 2, [1, 2, 3, 5, 4]), snapshot)
