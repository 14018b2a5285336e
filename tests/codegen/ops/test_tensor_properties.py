"""Random slices, reshapes, reductions and size arithmetic against onnxruntime."""

import numpy as np
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from onnxruntime.capi import onnxruntime_pybind11_state as ort

from tests.harness import assert_matches, make_feeds, parse, session

REJECTIONS = (ort.Fail, ort.InvalidArgument, ort.RuntimeException, ort.NotImplemented)
seeded = settings(
    max_examples=30,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
EXTREMES = [2**31 - 1, 2**63 - 1, -(2**31), -(2**63) + 1, -(2**63)]
BOUNDS = st.integers(-6, 6) | st.sampled_from(EXTREMES)
SIZES = st.sampled_from([2, 3, 4, 1, 6, 0])


class Program:
    """A model under construction whose input `x` has fixed and dynamic sizes."""

    def __init__(self, draw, dtype="float", min_rank=1):
        self.draw = draw
        self.filled = []  # must not be empty: see the limits of their readers
        self.rank = draw(st.integers(min_rank, 3))
        self.shape = [draw(SIZES | st.just(name)) for name in "ABC"[: self.rank]]
        self.inputs = [f"{dtype}{self.shape or ''} x".replace("'", "")]
        self.lines, self.weights, self.fed = [], {}, {}

    def pick(self, *choices):
        return self.draw(st.sampled_from(choices))

    def axes(self, min_size=1):
        order = self.draw(st.permutations(range(self.rank)))
        chosen = order[: self.draw(st.integers(min_size, self.rank))]
        return [axis - self.pick(0, self.rank) for axis in chosen]

    def constant(self, value):
        self.weights[name := f"c{len(self.weights)}"] = np.int64(value)
        return name

    def parameter(self, values):
        """A vector that is a constant or, less often, an input."""
        if self.pick(True, True, True, False):
            return self.constant(values)
        self.fed[name := f"p{len(self.fed)}"] = values
        self.inputs.append(f"int64[{self.pick(len(values), name.upper())}] {name}")
        return name

    def add(self, op, *inputs):
        self.lines.append(f"v{len(self.lines)} = {op}({', '.join(inputs)})")
        return f"v{len(self.lines) - 1}"

    def size(self, tensor, axis):
        return self.add("Gather", self.add("Shape", tensor), self.constant([axis]))

    def formula(self, tensor, depth=2):
        """A vector of one integer, computed from the sizes of `tensor`."""
        kind = self.pick("size", "number", *["binary", "binary", "other"] * (depth > 0))
        if kind == "size":
            return self.size(tensor, self.draw(st.integers(-self.rank, self.rank - 1)))
        if kind == "number":
            return self.constant([self.draw(st.integers(-3, 4))])
        a = self.formula(tensor, depth - 1)
        if kind == "binary":
            op = self.pick(
                "Add", "Sub", "Mul", "Min", "Max", "Div", "Mod", "Mod<fmod=1>"
            )
            if op[:3] in ("Div", "Mod"):
                return self.add(op, a, self._nonzero(tensor))
            return self.add(op, a, self.formula(tensor, depth - 1))
        op = self.pick("Neg", "Abs", "Less", "Equal", "GreaterOrEqual", "ReduceProd")
        if op in ("Neg", "Abs"):
            return self.add(op, a)
        b = self.formula(tensor, depth - 1)
        if op == "ReduceProd":
            return self.add(op, self.add("Concat<axis=0>", a, b))
        return self.add("Where", self.add(op, a, b), self.formula(tensor, 0), a)

    def _nonzero(self, tensor):
        number = self.constant([self.pick(2, 3, -2, 1, -1)])
        at_least_one = self.add("Max", self.size(tensor, 0), self.constant([1]))
        return self.pick(number, at_least_one, self.add("Mul", number, at_least_one))

    def vector(self, element, count):
        return self.add("Concat<axis=0>", *[element() for _ in range(count)])

    def check(self, *outputs):
        """Compare on those of several input sizes that onnxruntime accepts."""
        shapes = [self.add("Shape", output) for output in outputs]
        outputs = [*outputs, *shapes, *(self.add("Size", v) for v in self.filled)]
        text = f"({', '.join(self.inputs)}) => ({', '.join(outputs)})"
        model = parse(text + " {\n" + "\n".join(self.lines) + "\n}", 21, self.weights)
        sizes = [{name: self.draw(SIZES) for name in "ABC"} for _ in range(4)]
        feeds = [
            f for f in make_feeds(model, self.fed, sizes) if self._is_valid(model, f)
        ]
        assume(feeds)
        assert_matches(model, feeds)

    def _is_valid(self, model, feed):
        try:
            results = session(model).run(None, feed)
        except REJECTIONS:
            return False
        return all(results[len(results) - len(self.filled) :])


@seeded
@given(st.data())
def test_slice(data):
    program = Program(data.draw)
    axes = program.axes()
    starts, ends = ([data.draw(BOUNDS) for _ in axes] for _ in range(2))
    steps = [program.pick(1, 1, -1, 2, -2, 3, 2**62, -(2**62)) for _ in axes]
    parameters = map(program.parameter, (starts, ends, axes, steps))
    program.check(program.add("Slice", "x", *parameters))


@seeded
@given(st.data())
def test_reduce(data):
    op = data.draw(
        st.sampled_from("Sum Mean Prod Min Max L1 L2 SumSquare LogSumExp".split())
    )
    dtypes = ["float", "double"] + ["int32"] * (op not in ("Prod", "LogSumExp"))
    program = Program(data.draw, data.draw(st.sampled_from(dtypes)), min_rank=0)
    flags = f"keepdims={program.pick(0, 1)}, noop_with_empty_axes={program.pick(0, 1)}"
    axes = program.parameter(program.axes(min_size=0))
    program.filled += ["x"] * (op == "Mean")
    program.check(program.add(f"Reduce{op}<{flags}>", "x", axes))


@seeded
@given(st.data())
def test_size_arithmetic(data):
    program = Program(data.draw)
    program.check(program.vector(lambda: program.formula("x", depth=3), 2))


def reshaped(program, x):
    def element():
        a, b = (program.size(x, program.pick(*range(program.rank))) for _ in range(2))
        number = program.parameter([program.pick(1, 2, 0, 3)])
        return program.pick(
            a, a, number, program.add("Mul", a, b), program.formula(x, 1)
        )

    rank = program.pick(1, 2, 3)
    elements = [element() for _ in range(rank)]
    if has_free := program.pick(True, True, False):
        elements[program.pick(*range(rank))] = program.constant([-1])
    shape, program.rank = program.add("Concat<axis=0>", *elements), rank
    program.filled += [x] * has_free
    return program.add(
        f"Reshape<allowzero={0 if has_free else program.pick(0, 1)}>", x, shape
    )


def expanded(program, x):
    count = program.pick(1, 2, 3)
    shape = program.vector(
        lambda: program.pick(program.constant([1]), program.formula(x, 0)), count
    )
    program.rank = max(program.rank, count)
    return program.add("Expand", x, shape)


def sliced(program, x):
    start, end = program.formula(x, 1), program.formula(x, 1)
    axis, step = program.axes()[0], program.pick(1, 1, 2, -1)
    end = program.pick(end, end, program.constant([2**63 - 1]))
    return program.add("Slice", x, start, end, *map(program.constant, ([axis], [step])))


def joined(program, x):
    return program.add(f"Concat<axis={program.axes()[0]}>", x, x)


def flattened(program, x):
    axis, program.rank = program.pick(*range(-program.rank, program.rank + 1)), 2
    return program.add(f"Flatten<axis={axis}>", x)


def counted(program, x):
    start, limit = (program.add("Squeeze", program.formula(x, 1)) for _ in range(2))
    program.rank = 1
    return program.add(
        "Range", start, limit, program.constant(program.pick(1, 1, 2, -1, -3))
    )


@seeded
@given(st.data())
def test_chains_that_read_their_own_sizes(data):
    program, tensors = Program(data.draw), ["x"]
    for _ in range(program.pick(1, 2, 3)):
        step = program.pick(
            reshaped, reshaped, expanded, sliced, joined, flattened, counted
        )
        tensors.append(step(program, tensors[-1]))
    program.check(*tensors[1:])
