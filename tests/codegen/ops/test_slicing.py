import numpy as np
import pytest

from tests.harness import Case, check, each, source_of

END = 2**63 - 1


@each(
    Case("concat", "(float[N,2] a, float[N,M] b) => (y) { y = Concat<axis=1>(a, b) }"),
    Case(
        "slice",
        "(float[N,5,6] x) => (y) { y = Slice(x, starts, ends, axes, steps) }",
        weights={"starts": [1, 0], "ends": [END, -1], "axes": [0, -1], "steps": [1, 2]},
    ),
    Case(
        "slice_backwards",
        "(float[N,5] x) => (y) { y = Slice(x, starts, ends, axes, steps) }",
        weights={
            "starts": [-1, 3],
            "ends": [-END, 0],
            "axes": [0, 1],
            "steps": [-1, -2],
        },
    ),
    Case(
        "slice_computed",
        "(float[N,5] x, int64[1] end) => (y) { y = Slice(x, one, end, one) }",
        weights={"one": [1]},
    ),
    Case(
        "gather",
        "(float[N,20,3] x, int64[M] i) => (a, b) { a = Gather<axis=1>(x, i) b = Gather<axis=2>(x, last) }",
        weights={"last": np.int64(-1)},
    ),
    Case(
        "embedding",
        '(int64[2] ids) => (y) { y = Gather("embed.weight", ids) }',
        weights={"embed.weight": (5, 4)},
        inputs={"ids": [4, 0]},
    ),
)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    Case(
        "indices_across_zero",
        "(float[N,3] x) => (y) { y = Gather<axis=1>(x, i) }",
        weights={"i": [-1, 0, 1]},
    ),
    Case(
        "empty_vector_joined",
        "(float[0] a, float[N,3] b) => (y) { y = Concat<axis=0>(a, b) }",
        expected=lambda a, b: [b],
    ),
)
def test_values(case):
    check(case)


PARAMETERS = {"zero": [0], "one": [1], "back": [-1], "edge": [-END], "twice": [2, 1]}
PARAMETERS |= {"rows": [[1], [0]], "grid": [[2, 0, 1], [0, 1, 2]], "lengths": [2, 1, 2]}
PARAMETERS |= {"keep": [True, False], "parts": [1, 2]}
MOVES = {
    "Reshape(x, back)": lambda x: x.ravel(),
    "Flatten<axis=0>(x)": lambda x: x.reshape(1, -1),
    "Unsqueeze(x, one)": lambda x: x[:, None],
    "Transpose(x)": lambda x: x.T,
    "Concat<axis=1>(x, x)": lambda x: np.concatenate([x, x], 1),
    "Slice(x, one, back, one)": lambda x: x[:, 1:-1],
    "Slice(x, back, edge, one, back)": lambda x: x[:, ::-1],
    "Gather(x, rows)": lambda x: x[[[1], [0]], :],
    "Expand(x, cube)": lambda x: np.stack([x, x]),
    "Tile(x, twice)": lambda x: np.tile(x, (2, 1)),
    "GatherND(x, rows)": lambda x: x[::-1],
    "GatherElements<axis=1>(x, grid)": lambda x: np.stack([x[0, [2, 0, 1]], x[1]]),
    "ScatterND(x, rows, x)": lambda x: x[::-1],
    "ScatterElements<axis=1>(x, grid, x)": lambda x: np.stack([x[0, [1, 2, 0]], x[1]]),
    "Compress<axis=0>(x, keep)": lambda x: x[:1],
    "ReverseSequence(x, lengths)": lambda x: x[[[1, 0, 1], [0, 1, 0]], [0, 1, 2]],
    "Split<axis=1>(x, parts)": lambda x: x[:, :1],
}
ELEMENTS = {
    "string": [["a", "", "é"], ["b c", "a", "z"]],
    "bool": [[1, 0, 0], [1, 1, 0]],
    "uint16": [[0, 1, 2**15], [2**16 - 1, 4, 5]],
    "uint32": [[0, 1, 2**31], [2**32 - 1, 4, 5]],
    "uint64": [[0, 1, 2**63], [2**64 - 1, 4, 5]],
    "float8e5m2": [[0, 0.5, -2], [np.inf, 4, np.nan]],
}


@pytest.mark.parametrize("dtype", ELEMENTS)
def test_every_type_can_be_moved(dtype):
    outputs = [f"y{i}" for i in range(len(MOVES))]
    body = "\n".join(
        f"{y}{', rest' * ('Split' in call)} = {call}" for y, call in zip(outputs, MOVES)
    )
    case = Case(
        "",
        f"({dtype}[N,3] x) => ({', '.join(outputs)}) {{ {body} }}",
        weights=PARAMETERS | {"cube": [2, 1, 1]},
        inputs=[{"x": ELEMENTS[dtype]}],
        expected=lambda x: [move(x) for move in MOVES.values()],
    )
    check(case)


@pytest.mark.parametrize(
    ("outputs", "lengths"), [("a,b", [0, 1, 2, 3]), ("a,b,c", [0, 2, 4, 5, 6])]
)
def test_split_gives_every_part_even_if_the_last_is_empty(outputs, lengths):
    split = f"{outputs} = Split<num_outputs={len(outputs.split(','))}>(x)"
    text = f"(float[N,2] x) => ({outputs}) {{ {split} }}"
    check(Case("", text, sizes=[{"N": n} for n in lengths]))


@pytest.mark.parametrize(("axis", "is_plain"), [(1, True), (-1, False)])
def test_a_computed_slice_of_unknown_rank(axis, is_plain):
    text = """(float[2,5] x, int64[R] shape, int64[1] end) => (y) {
        any = Reshape(x, shape)
        y = Slice(any, one, end, axis)
    }"""
    inputs = [{"shape": [1, 5, 2], "end": [end]} for end in (-1, 3, END, -END)]
    case = Case("", text, weights={"one": [1], "axis": [axis]}, inputs=inputs)
    check(case)
    assert ("[:, 1 : end.item()]" in source_of(case.proto())) == is_plain
