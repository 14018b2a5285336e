import numpy as np

from tests.harness import Case, check, each

ITEMS = [np.full((n, 2), n, np.float32) for n in (1, 2, 3)]
SEQUENCE = "seq(float[?,2])"


@each(
    Case(
        "edit",
        f"""({SEQUENCE} s, float[4,2] x, int64 p) => ({SEQUENCE} t, y, n) {{
            longer = SequenceInsert(s, x, p)
            t = SequenceErase(longer, p)
            y = SequenceAt(t, p)
            n = SequenceLength(t)
        }}""",
        inputs=[{"s": ITEMS, "p": p} for p in (0, 2, -1, -3)],
    ),
    Case(
        "loop",
        """(float[3,N] x) => (y) {
            rows = SplitToSequence<keepdims=0>(x)
            n = SequenceLength(rows)
            none = SequenceEmpty()
            all = Loop(n, "", none) <
                body = g (int64 i, bool go, seq(float[]) s) => (on, seq(float[]) t) {
                    on = Identity(go)
                    row = SequenceAt(rows, i)
                    item = Neg(row)
                    t = SequenceInsert(s, item)
                }>
            y = ConcatFromSequence<axis=-1, new_axis=1>(all)
        }""",
    ),
    Case(
        "map",
        f"""({SEQUENCE} s, float[2] x) => ({SEQUENCE} t) {{
            t = SequenceMap(s, x) <
                body = g (float[?,2] a, float[2] b) => (float[?,2] c) {{ c = Add(a, b) }}>
        }}""",
        inputs={"s": ITEMS},
    ),
    Case(
        "optional",
        """(optional(float[2]) o) => (y, optional(float[2]) none) <float[2] w = {1, 2}> {
            c = OptionalHasElement(o)
            y = If(c) <
                then_branch = g () => (a) { a = OptionalGetElement(o) },
                else_branch = g () => (a) { a = Identity(w) }>
            none = Optional<type = float[2]>()
        }""",
        inputs=[{"o": None}, {"o": np.ones(2, np.float32)}],
    ),
)
def test_sequences(case, snapshot):
    check(case, snapshot)


@each(
    *(
        Case(
            f"split_{dtype}",
            f"""({dtype}[2,N] x, int64[2] sizes) => (a, b, c, d) <int64 two = {{2}}> {{
                a = SplitToSequence<axis=-1>(x, two)
                b = SplitToSequence<axis=1>(x, sizes)
                c = SplitToSequence<keepdims=0>(x)
                d = ConcatFromSequence<axis=1>(b)
            }}""",
            inputs=[{"x": x, "sizes": [1, 2]}],
        )
        for dtype, x in (("float", np.eye(2, 3)), ("string", [[*"abc"], [*"def"]]))
    ),
    Case(
        "split_nothing",
        "(float[N] x) => (s) { s = SplitToSequence(x) }",
        sizes=[{"N": 0}, {"N": 2}],
    ),
    Case(
        "constant_positions",
        f"""({SEQUENCE} s, float[4,2] x) => (a, b, c, y) <int64 p = {{-2}}> {{
            a = SequenceErase(s)
            b = SequenceErase(s, p)
            c = SequenceInsert(s, x, p)
            pair = SequenceConstruct(x, x)
            y = SequenceAt(pair, p)
        }}""",
        inputs={"s": ITEMS},
    ),
    Case(
        "map_to_sizes",
        f"""({SEQUENCE} s) => (seq(int64[2]) t) {{
            t = SequenceMap(s) <body = g (float[?,2] a) => (int64[2] b) {{ b = Shape(a) }}>
        }}""",
        inputs={"s": ITEMS},
    ),
    Case(
        "map_two_sequences",
        f"""({SEQUENCE} s) => ({SEQUENCE} t, seq(int64[2]) u) {{
            t, u = SequenceMap(s, s) <
                body = g (float[?,2] a, float[?,2] b) => (float[?,2] c, int64[2] d) {{
                    c = Mul(a, b)
                    d = Shape(c)
                }}>
        }}""",
        inputs={"s": ITEMS},
    ),
)
def test_results(case):
    check(case)
