import numpy as np
import pytest

from tests.harness import check, each
from tests.ir.passes.fusing import (
    assert_leaves,
    assert_not_fused,
    formula,
    kinds,
    leaves,
)

NUMBERS = {"last": [-1], "column": [-1, 1], "i0": [0], "i1": [1], "i2": [2], "i3": [3]}
NUMBERS |= {"seven": 7}
RANGES = """zero = Squeeze(i0) one = Squeeze(i1) size = Shape(x)
    n = Gather(size, zero) m = Gather(size, one)
    all_rows = Range(zero, n, one) rows = Reshape(all_rows, column)
    all_columns = Range(zero, m, one) """


def grid(first, second):
    """The indices that TorchScript writes for `x[first, second]`."""
    return f"""both = Add({first}, {second}) grid = Shape(both)
    e1 = Expand({first}, grid) u1 = Unsqueeze(e1, last)
    e2 = Expand({second}, grid) u2 = Unsqueeze(e2, last)
    indices = Concat<axis=-1>(u1, u2) """


def case(name, body, x="float[N,M] x", **options):
    return formula(name, RANGES + body, x, constants=NUMBERS, **options)


def stored(name, indices, attributes=""):
    indices = np.array(indices)
    shape = [*indices.shape[:-1], *(5, 4)[indices.shape[-1] :]]
    inputs = f"float[5,4] x, float{shape} u"
    body = f"y = ScatterND{attributes}(x, indices, u)"
    return formula(name, body, inputs, weights={"indices": indices})


FILLED = "u = Expand(seven, grid) y = ScatterND(x, indices, u)"
FOUND = "keep = Less(x, z) f = NonZero(keep) indices = Transpose(f) "
COLUMN = case("column", grid("rows", "last") + FILLED)
SELECTED = formula("selected", "z = Neg(x) " + FOUND + "y = GatherND(x, indices)")
ASSIGNED = formula(
    "assigned",
    "z = Neg(x) "
    + FOUND
    + """count = Shape<end=1>(indices) flat = Reshape(z, last)
    u = Slice(flat, i0, count) y = ScatterND(x, indices, u)""",
    constants=NUMBERS,
)


@leaves(
    (COLUMN, "SliceAssignment"),
    (
        case(
            "run",
            "some = Slice(all_columns, i1, last) " + grid("rows", "some") + FILLED,
        ),
        "SliceAssignment",
    ),
    (stored("stored_rows", [[0], [2], [4]]), "SliceAssignment"),
    (stored("stored_block", [[[1, 2], [1, 3]], [[2, 2], [2, 3]]]), "SliceAssignment"),
    (
        case(
            "between_transposes",
            """some = Slice(all_columns, i1, i3) indices = Unsqueeze(some, last)
            a = Transpose(x) b = Transpose(u) s = ScatterND(a, indices, b)
            y = Transpose(s)""",
            "float[N,20] x, float[N,2] u",
        ),
        "SliceAssignment",
    ),
    (
        case(
            "element",
            """v = Unsqueeze(u, i1) s = Shape(v) indices = Expand(one, s)
            y = ScatterElements<axis=1>(x, indices, v)""",
            "float[3,M] x, float[3] u",
        ),
        "SliceAssignment",
    ),
    (
        case(
            "gathered",
            "some = Range(one, m, one) "
            + grid("rows", "some")
            + "y = GatherND(x, indices)",
        ),
        "Slice",
    ),
    (
        case(
            "flat_gather",
            """flat = Flatten<axis=2>(x) o = Mul(rows, m) i = Add(all_columns, o)
            y = Gather(flat, i)""",
        ),
        "Unsqueeze",
    ),
    (SELECTED, "Neg Less MaskedSelection"),
    (ASSIGNED, "Neg Less MaskedAssignment"),
    (
        formula(
            "selected_and_assigned",
            "z = Neg(x) "
            + FOUND
            + "u = GatherND(z, indices) y = ScatterND(x, indices, u)",
        ),
        "Neg Less MaskedSelection MaskedAssignment",
    ),
)
def test_grids(case, expected):
    assert_leaves(case, expected)


@each(
    stored("uneven", [[0], [1], [3]]),
    stored("backwards", [[2], [1]]),
    stored("across_zero", [[-1], [0]]),
    stored("diagonal", [[0, 0], [1, 1]]),
    stored("transposed_block", [[[1, 2], [2, 2]], [[1, 3], [2, 3]]]),
    stored("summed", [[0], [1]], '<reduction="add">'),
)
def test_near_miss(case):
    assert_not_fused(case, "SliceAssignment")


def frames(name, count, length):
    body = f"""a = Constant<value_int={count}>() b = Constant<value_int={length}>()
        starts = Range(zero, a, one) lifted = Reshape(starts, column) o = Mul(lifted, m)
        steps = Range(zero, b, one) i = Add(o, steps)
        flat = Flatten<axis=2>(x) y = Gather(flat, i)"""
    return case(name, body, "float[12,10] x")


@pytest.mark.parametrize(
    ("case", "is_slice"),
    [(frames("corner", 9, 8), True), (frames("overlapping", 9, 20), False)],
    ids=["corner", "overlapping"],
)
def test_flat_gather_is_a_slice_only_within_the_rows(case, is_slice):
    assert ("Gather" not in kinds(case)) == is_slice
    check(case)


def test_positions_that_are_not_transposed_are_no_mask():
    body = """f = NonZero(keep) indices = Transpose<perm=[0,1]>(f)
        y = GatherND(x, indices)"""
    keep = [[False, True], [False, True]]
    check(formula("", body, "float[2,2] x, bool[2,2] keep", inputs={"keep": keep}))


SET_VALUE = """size = Shape(x) width = Gather(size, i1) stop = Min(width, end)
    place = Slice(x, start, stop, i1, step) shape = Shape(place)
    lifted = Unsqueeze(u, i1) updates = Expand(lifted, shape)
    a = Squeeze(start) b = Squeeze(stop) c = Squeeze(step) run = Range(a, b, c)
    line = Reshape(run, upright) rows = Slice(shape, i0, i1) depth = Slice(shape, i2, i3)
    repeats = Concat<axis=0>(rows, i1, depth) indices = Tile(line, repeats)
    y = ScatterElements<axis=1>(x, indices, updates)"""
LINES = NUMBERS | {"upright": [1, -1, 1], "step": [1]}


def set_value(name, x="float[N,6,3] x, float[N,3] u", before="", **bounds):
    """Paddle's `x[:, start:end:step] = u[:, None]`."""
    return formula(name, before + SET_VALUE, x, constants=LINES | bounds)


def scattered(name, indices, attributes="axis=1"):
    indices = np.array(indices)
    inputs = f"float[2,6] x, float{list(indices.shape)} u"
    body = f"y = ScatterElements<{attributes}>(x, indices, u)"
    return formula(name, body, inputs, weights={"indices": indices})


# The last two steps lie past the end, and so write nothing.
STEPWISE = formula(
    "stepwise",
    """count = Constant<value_int=7>()
    y = Loop(count, "", first) <body = step (int64 i, bool go, float[N,5,3] x) =>
    (bool again, float[N,5,3] y) {
        again = Identity(go) start = Reshape(i, i1) end = Add(start, i1)
        u = ReduceSum<keepdims=0>(x, i1) """
    + SET_VALUE
    + "}>",
    "float[N,5,3] first",
    constants=LINES,
)


@each(
    set_value("one_column", start=[2], end=[3]),
    set_value("columns", start=[1], end=[4]),
    set_value("past_the_end", start=[3], end=[99]),
    set_value("every_other", start=[1], end=[6], step=[2]),
    set_value("fixed_sizes", "float[2,6,3] x, float[2,3] u", start=[1], end=[4]),
    set_value("free_width", "float[N,M,3] x, float[N,3] u", start=[1], end=[3]),
    scattered("stored_lines", [[1, 3, 5], [1, 3, 5]]),
    STEPWISE,
)
def test_scatter_of_a_run_is_an_assignment(case):
    assert "SliceAssignment" in kinds(case)
    assert_not_fused(case, "ScatterElements", "Tile")


@each(
    scattered("other_lines", [[1, 2], [2, 3]]),
    scattered("one_line_of_two", [[1, 2]]),
    scattered("run_across_lines", [[1], [2]]),
    scattered("summed_lines", [[1, 2], [1, 2]], 'axis=1, reduction="add"'),
    scattered("lines_backwards", [[2, 1], [2, 1]]),
    formula(
        "tiled_across_lines",
        """n = Shape<end=1>(x) b = Squeeze(n) a = Squeeze(i0) c = Squeeze(i1)
        run = Range(a, b, c) line = Reshape(run, column) repeats = Concat<axis=0>(i1, n)
        indices = Tile(line, repeats) u = Cast<to=1>(indices)
        y = ScatterElements<axis=1>(x, indices, u)""",
        "float[N,40] x",
        constants=NUMBERS,
    ),
)
def test_other_scatters_stay(case):
    assert_not_fused(case, "SliceAssignment")


@each(COLUMN, SELECTED, ASSIGNED, STEPWISE)
def test_code(case, snapshot):
    check(case, snapshot)
