"""Random nests of branches and loops, whose states change size, swap and shadow."""

import itertools
import random

import numpy as np
import pytest

from tests.harness import assert_matches, parse

FEEDS = [
    {"x": np.float32(x), "z": np.float32(z), "n": np.array(n)}
    for x, z, n in (([0.5], [-1, 2], 2), ([1, -2, 0.3], [0.1], 0), ([-3, 1], [1, 1], 1))
]
CONSTANTS = "int64[1] zero = {0}, int64[1] two = {2}, float half = {0.5}"


class Program:
    """Every value in a pool is a float vector with at least one element."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        self.lines = []
        self.weights = {}
        self.style = (
            seed % 3
        )  # modules show in node names, in weight names, or not at all
        self.scope = ["model"]

    def names(self, count):
        return [f"v{next(self.numbers)}" for _ in range(count)]

    def op(self, call, count=1):
        names = self.names(count)
        label = f'["/{"/".join(self.scope)}/{names[0]}"]' * (self.style == 0)
        self.lines.append(f"{label} {', '.join(names)} = {call}")
        return names[0] if count == 1 else names

    def pick(self, pool):
        return self.random.choice(pool + pool[-3:] * 3)

    def condition(self, pool):
        a = self.pick(pool)
        if self.random.random() < 0.5:
            return self.op(f"Less(two, {self.op(f'Shape({a})')})")
        return self.op(f"Less({self.op(f'ReduceMax({a})')}, half)")

    def graph(self, inputs, results):
        outer, self.lines = self.lines, []
        outputs = ", ".join([self.op(f"Identity({name})") for name in results()])
        text, self.lines = "\n".join(self.lines), outer
        return f"g ({inputs}) => ({outputs}) {{ {text} }}"

    def block(self, pool, depth, count):
        pool = list(pool)
        for _ in range(self.random.randint(0 if depth < 2 else 3, 4)):
            steps = [self.plain, self.plain, self.weighted]
            steps += [self.branch, self.loop, self.module] * (depth > 0)
            pool += self.random.choice(steps)(pool, depth - 1)
        return [self.pick(pool) for _ in range(count)]

    def plain(self, pool, _):
        a, b = self.pick(pool), self.pick(pool)
        size = self.op(f"Cast<to=1>({self.op(f'Shape({b})')})")
        head = self.op(f"Slice({b}, zero, two)")
        calls = [f"Sin({a})", f"Add({a}, {size})", f"Concat<axis=0>({a}, {head})"]
        calls += [f"Sub({a}, {self.op(f'ReduceMean({b})')})", f"Neg({head})"]
        return [self.op(self.random.choice(calls))]

    def weighted(self, pool, _):
        (name,) = self.names(1)
        name = ".".join([*self.scope, name, "weight"]) if self.style < 2 else name
        self.weights[name] = (9,)
        scale = self.op(f'ReduceMean("{name}")')
        return [self.op(f"Mul({self.pick(pool)}, {scale})")]

    def module(self, pool, depth):
        self.scope += self.names(1)
        results = self.block(pool + self.weighted(pool, depth), depth, 2)
        self.scope.pop()
        return results

    def branch(self, pool, depth):
        test, count = self.condition(pool), self.random.randint(1, 2)
        a, b = (self.graph("", lambda: self.block(pool, depth, count)) for _ in "ab")
        return np.ravel(
            self.op(f"If({test}) <then_branch={a}, else_branch={b}>", count)
        ).tolist()

    def loop(self, pool, depth):
        counter, go, *states = self.names(4)

        def results():
            position = self.op(f"Cast<to=1>({counter})")
            inner = [*pool, self.op(f"Add({states[0]}, {position})"), *states]
            *updated, item = self.block(inner, depth, 3)
            test = self.random.choice([go, self.condition(updated + states)])
            return [test, *updated, self.op(f"ReduceMin<keepdims=0>({item})")]

        declared = ", ".join(f"float[?] {name}" for name in states)
        body = self.graph(f"int64 {counter}, bool[1] {go}, {declared}", results)
        test = self.random.choice(['""', self.condition(pool)])
        a, b = self.pick(pool), self.pick(pool)
        *final, items = self.op(f"Loop(n, {test}, {a}, {b}) <body={body}>", 3)
        return [self.op(f"Concat<axis=0>({items}, {a})"), *final]


def random_model(seed):
    program = Program(seed)
    inputs = "float[N] x, float[M] z, int64 n"
    text = program.graph(inputs, lambda: program.block(["x", "z"], 3, 3))
    text = text.removeprefix("g ").replace(") {", f") <{CONSTANTS}> {{", 1)
    return parse(text, weights=program.weights)


@pytest.mark.parametrize("seed", range(25))
def test_random_programs(seed):
    assert_matches(random_model(seed), FEEDS)
