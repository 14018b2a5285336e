import numpy as np

from tests.harness import Case, check, each

UNIQUE = "=> (y, first, inverse, counts) { y, first, inverse, counts = Unique"
ROWS = {"x": [[3, 1], [0, 2], [3, 1], [0, 1]]}


@each(
    Case(
        "one_hot",
        "(int64[N,9] i) => (y) { y = OneHot(i, depth, values) }",
        weights={"depth": np.int64(5), "values": np.float32([0, 1])},
    ),
    Case(
        "compress",
        "(float[N,4] x, bool[4] keep) => (y) { y = Compress<axis=1>(x, keep) }",
    ),
    Case("unique", f"(int64[N,9] x) {UNIQUE}(x) }}"),
    Case(
        "eye",
        "(float[N,M] x) => (y, z) { y = EyeLike(x) z = EyeLike<k=-1, dtype=7>(x) }",
    ),
    Case(
        "reverse_sequence",
        "(float[4,3,N] x, int64[3] n) => (y) { y = ReverseSequence(x, n) }",
        inputs={"n": [4, 1, 2]},
    ),
    Case(
        "cache",
        '(float[2,N,4,3] c, float[2,N,2,3] u, int64[2] at) => (y, z) { y = TensorScatter<mode="circular">(c, u, at) z = TensorScatter(c, u) }',
        opset=24,
        inputs={"at": [3, 1]},
    ),
    Case(
        "is_inf",
        "(float[4] x) => (y, z) { y = IsInf(x) z = IsInf<detect_positive=0>(x) }",
        inputs={"x": [np.inf, -np.inf, np.nan, 1]},
    ),
)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    Case(
        "one_hot_computed",
        "(float[N,2] i, float depth, float[2] values) => (y) { y = OneHot<axis=-2>(i, depth, values) }",
        inputs={"i": [[1.5, -1], [7, 0]], "depth": 3},
    ),
    Case(
        "compress_short",
        "(float[N,4] x, bool[5] keep) => (y) { y = Compress(x, keep) }",
    ),
    Case(
        "compress_nothing",
        "(float[N,4] x, bool[2] keep) => (y) { y = Compress<axis=-1>(x, keep) }",
        inputs={"keep": [0, 0]},
    ),
    Case("unique_rows", f"(float[4,2] x) {UNIQUE}<axis=0>(x) }}", inputs=ROWS),
    Case(
        "unique_unsorted",
        f"(float[4,2] x) {UNIQUE}<axis=-2, sorted=0>(x) }}",
        inputs=ROWS,
    ),
    Case("unique_empty", f"(float[0] x) {UNIQUE}(x) }}"),
    Case(
        "unique_strings",
        f"(string[4] x) {UNIQUE}(x) }}",
        inputs={"x": ["b", "", "a", "b"]},
    ),
)
def test_values(case):
    check(case)
