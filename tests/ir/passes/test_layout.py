import numpy as np

from tests.harness import Case, assert_matches, check, each, source_of
from tests.ir.passes.fusing import assert_leaves, formula, kinds, leaves, scoped

NUMBERS = {"one": 1, "zero": 0, "end": [2**63 - 1], "flat": [-1], "rows": [-1, 4]}
NUMBERS |= {f"i{i}": [i] for i in range(4)} | {"copied": [0, 0, 1, -1]}
SWAPS = "a = Transpose<perm=[1,0,2]>(x) y = Transpose<perm=[0,2,1]>(a)"
TWICE = "a = Relu(x) b = Relu(x) y = Sub(a, b)"


def case(name, body, **options):
    return formula(name, body, constants=NUMBERS, **options)


def roll(name, axis):
    body = f"a = Slice(x, i3, end, i{axis}) b = Slice(x, i0, i3, i{axis}) "
    return case(name, body + f"y = Concat<axis={axis}>(a, b)")


STACK = case(
    "stack", "a = Unsqueeze(x, i1) b = Unsqueeze(x, i1) y = Concat<axis=1>(a, b)"
)


@leaves(
    (case("times_one", "a = Mul(one, x) y = Relu(a)"), "Relu"),
    (case("zero_minus", "y = Sub(zero, x)"), "Sub"),
    (case("signed_zero", "y = Add(x, zero)"), "Add"),
    (
        case(
            "zeros_like",
            "s = Shape(x) z = ConstantOfShape(s) a = Add(x, z) y = Relu(a)",
        ),
        "Relu",
    ),
    (
        case(
            "ones_that_broadcast",
            "s = Shape(z) o = Expand(one, s) y = Mul(x, o)",
            x="float[1,4] x, float[N,4] z",
        ),
        "Expand Mul",
    ),
    (
        case(
            "trained_one",
            'y = Mul(x, "a.weight")',
            weights={"a.weight": np.float32([1])},
        ),
        "Mul",
    ),
    (case("widened", "a = Cast<to=11>(x) b = Cast<to=1>(a) y = Relu(b)"), "Relu"),
    (case("truncated", "a = Cast<to=6>(x) y = Cast<to=1>(a)"), "Cast Cast"),
    (
        case("exponential_of_zeros", "s = Shape(x) z = ConstantOfShape(s) y = Exp(z)"),
        "Full",
    ),
    (
        case(
            "and_with_all_true",
            """s = Shape(x) t = ConstantOfShape<value=bool[1] {1}>(s) y = And(b, t)""",
            x="float[N,4] x, bool[4] b",
        ),
        "Expand",
    ),
    (
        case(
            "written_broadcast",
            "s = Shape(x) e = Expand(z, s) y = Sub(x, e)",
            x="float[N,4] x, float[4] z",
        ),
        "Sub",
    ),
    (case("kept_axis", "a = ReduceMax<keepdims=0>(x, i1) y = Unsqueeze(a, i1)"), "Max"),
    (
        case("negations", "a = Less(x, zero) b = Not(a) y = Not(b)"),
        "Less",
    ),
    (
        case(
            "adjacent_runs",
            "a = Slice(x, i0, i1, i2) b = Slice(x, i1, i3, i2) y = Concat<axis=2>(a, b)",
        ),
        "Slice",
    ),
    (case("reshapes", "a = Reshape(x, flat) y = Reshape(a, rows)"), "Reshape"),
    (case("copied_sizes", "a = Flatten<axis=2>(x) y = Reshape(a, copied)"), "Reshape"),
    (case("added_axis", "y = Reshape(x, copied)"), "Unsqueeze"),
    (case("unsqueezes", "a = Unsqueeze(x, i1) y = Unsqueeze(a, i3)"), "Unsqueeze"),
    (case("transposes", SWAPS), "Transpose"),
    (
        scoped(case("transposes_of_two_modules", SWAPS), a="other"),
        "Transpose Transpose",
    ),
    (
        case(
            "carried_axis",
            "a = Unsqueeze(x, i0) b = Transpose<perm=[3,1,0,2]>(a) y = Squeeze(b, i2)",
        ),
        "Transpose",
    ),
    (case("index", "a = Slice(x, i1, i2, i2) y = Squeeze(a, i2)"), "Gather"),
    (case("slices", "a = Slice(x, i1, end, i0) y = Slice(a, i0, i2, i2)"), "Slice"),
    (
        case(
            "slices_of_one_axis", "a = Slice(x, i1, end, i2) y = Slice(a, i1, i2, i2)"
        ),
        "Slice Slice",
    ),
    (roll("roll", 2), "Roll"),
    (roll("roll_of_unknown_length", 0), "Slice Slice Concat"),
    (STACK, "Stack"),
    (scoped(case("duplicate", TWICE)), "Relu Sub"),
    (scoped(case("duplicate_in_another_module", TWICE), b="other"), "Relu Relu Sub"),
)
def test_layout(case, expected):
    assert_leaves(case, expected)


@each(roll("roll", 2), STACK)
def test_code(case, snapshot):
    check(case, snapshot)


def test_rules_reach_subgraphs_but_do_not_pull_work_into_them():
    case = Case(
        "",
        """(float[N] x, bool c) => (y) {
            outer = Sigmoid(x)
            y = If(c) <
                then_branch = a () => (float[N] p) { s = Sigmoid(x) p = Mul(x, s) },
                else_branch = b () => (float[N] q) { q = Mul(x, outer) }
            >
        }""",
        inputs=[{"c": True}, {"c": False}],
    )
    assert kinds(case) == ["Sigmoid", "If", "Swish", "Mul"]
    check(case)


def test_replaced_node_stays_if_it_alone_carries_a_size():
    body = """a = Reshape(x, rows) s = Shape<end=1>(a) b = Reshape(a, flat)
        y = Relu(b) z = ConstantOfShape(s)"""
    check(case("", body, x="float[N,M] x", outputs="y, z", sizes=[{"N": 2, "M": 6}]))


def test_long_chain_needs_no_recursion():
    steps = " ".join(f"v{i + 1} = Transpose<perm=[0,2,1]>(v{i})" for i in range(3000))
    assert kinds(formula("", steps + " y = Relu(v3000)", "float[N,3,4] v0")) == ["Relu"]


def test_fusion_can_be_turned_off():
    model = case("", "s = Sigmoid(x) y = Mul(x, s)").proto()
    assert "silu" in source_of(model)
    assert "silu" not in source_of(model, fuse=False)
    assert_matches(model, fuse=False)
