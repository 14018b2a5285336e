"""Random chains of the operators that the rules rewrite, against onnxruntime."""

import random

import numpy as np
import pytest

from tests.harness import Case, check
from tests.ir.passes.fusing import numbers, scoped

SIZES = [{"N": 5, "M": 7}, {"N": 1, "M": 7}, {"N": 5, "M": 1}]


class Chain:
    """Follows the shape at the first of SIZES, where 5 and 7 mark the dynamic axes."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.lines, self.weights = [], {}
        self.name, self.shape = "x", [5, 2, 7, 4]
        self.earlier = []

    def constant(self, value):
        name = f"c{len(self.lines)}"
        self.lines.append(numbers(**{name: value}))
        return name

    def node(self, text):
        self.lines.append(f"v{len(self.lines)} = {text}")
        return f"v{len(self.lines) - 1}"

    def apply(self, op, *operands, shape=None):
        self.earlier.append((self.name, self.shape))
        self.name = self.node(f"{op}({', '.join([self.name, *operands])})")
        self.shape = self.shape if shape is None else list(shape)

    def axis(self):
        return self.rng.randrange(len(self.shape))

    def transpose(self):
        perm = self.rng.sample(range(len(self.shape)), len(self.shape))
        if len(perm) == 4 and self.rng.random() < 0.6:
            perm = self.rng.choice([[0, 2, 3, 1], [0, 3, 1, 2]])
        self.apply(f"Transpose<perm={perm}>", shape=[self.shape[i] for i in perm])

    def unsqueeze(self):
        axis = self.axis()
        shape = [*self.shape[:axis], 1, *self.shape[axis:]]
        self.apply("Unsqueeze", self.constant([axis]), shape=shape)

    def squeeze(self):
        if 1 in self.shape[1:]:
            axis = self.shape.index(1, 1)
            shape = self.shape[:axis] + self.shape[axis + 1 :]
            self.apply("Squeeze", self.constant([axis]), shape=shape)

    def merge(self):
        axis, ones = self.axis(), [1] * self.rng.randrange(2)
        shape = [*self.shape[:axis], *ones, int(np.prod(self.shape[axis:]))]
        self.apply("Reshape", self.constant([0] * axis + ones + [-1]), shape=shape)

    def restore(self):
        fits = [e for e in self.earlier if np.prod(e[1]) == np.prod(self.shape)]
        if fits:
            name, shape = self.rng.choice(fits)
            self.apply("Reshape", self.node(f"Shape({name})"), shape=shape)

    def slice(self):
        axis = self.axis()
        if self.shape[axis] in (2, 4):
            shape = [*self.shape[:axis], 1, *self.shape[axis + 1 :]]
            start = self.rng.choice([0, 1, -2])
            bounds = [self.constant([i]) for i in (start, start + 1, axis)]
            self.apply("Slice", *bounds, shape=shape)

    def arithmetic(self):
        alike = [name for name, shape in self.earlier if shape == self.shape]
        other = self.rng.choice([*alike, self.constant(self.rng.choice([0, 1, 2]))])
        self.apply(self.rng.choice(["Add", "Sub", "Mul"]), other)

    def weight(self):
        axis = self.axis()
        if self.shape[axis] in (2, 4):
            name = f"layer{len(self.lines)}.weight"
            self.weights[name] = (self.shape[axis], *[1] * len(self.shape[axis + 1 :]))
            self.apply(self.rng.choice(["Add", "Mul"]), f'"{name}"')

    def silu(self):
        self.apply("Mul", self.node(f"Sigmoid({self.name})"))

    def rms_norm(self):
        squares = self.node(f"Mul({self.name}, {self.name})")
        mean = self.node(f"ReduceMean({squares}, {self.constant([self.axis()])})")
        padded = self.node(f"Add({mean}, {self.constant(0.5)})")
        self.apply("Div", self.node(f"Sqrt({padded})"))

    def case(self):
        steps = [self.transpose, self.unsqueeze, self.squeeze, self.merge, self.restore]
        steps = 2 * steps + [self.slice, self.arithmetic, self.weight]
        for step in self.rng.choices([*steps, self.silu, self.rms_norm], k=14):
            step()
        self.apply("Relu")
        inner = self.rng.choice(self.earlier)[0]
        body = "\n".join([*self.lines, f"y = Neg({self.name}) z = Neg({inner})"])
        text = f"(float[N,2,M,4] x) => (y, z) {{ {body} }}"
        case = Case("", text, weights=self.weights, sizes=SIZES, tolerance=1e-4)
        return scoped(case) if self.rng.random() < 0.5 else case


@pytest.mark.parametrize("seed", range(25))
def test_random_chain(seed):
    check(Chain(seed).case())
