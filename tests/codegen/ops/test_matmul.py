from tests.harness import Case, check, each


@each(
    Case("batched", "(float[N,3,4] a, float[4,M] b) => (y) { y = MatMul(a, b) }"),
    Case(
        "weight",
        "(float[N,4] x) => (y) { y = MatMul(x, w) }",
        weights={"w": (4, 3)},
    ),
    Case(
        "gemm",
        "(float[N,4] x) => (y) { y = Gemm<transB=1>(x, w, b) }",
        weights={"w": (3, 4), "b": (3,)},
    ),
    Case(
        "gemm_scaled",
        """(float[4,N] a, float[3,4] b, float[N,1] c) => (y) {
            y = Gemm<alpha=0.5, beta=2.0, transA=1, transB=1>(a, b, c)
        }""",
    ),
    Case(
        "shared_weight",
        """(float[N,4] x) => (y) {
            h = MatMul(x, w)
            y = Gemm<transB=1>(h, w)
        }""",
        weights={"w": (4, 3)},
    ),
)
def test_matmul(case, snapshot):
    check(case, snapshot)


@each(
    Case(
        "vectors",
        "(float[4] a, float[N,4,3] b) => (y, z) { y = MatMul(a, b) z = MatMul(a, a) }",
    ),
    Case("integers", "(uint32[N,4] a, uint32[4,2] b) => (y) { y = MatMul(a, b) }"),
    Case(
        "column_bias",
        "(float[3,4] x) => (y) { y = Gemm(x, w, b) }",
        weights={"w": (4, 3), "b": (3, 1)},
    ),
    Case(
        "gemm_batched_transposed",
        "(float[2,4,3] a, float[4,5] b) => (y) { y = Gemm<transA=1>(a, b) }",
        opset=29,
        expected=lambda a, b: [a.swapaxes(1, 2) @ b],
    ),
)
def test_values(case):
    check(case)
