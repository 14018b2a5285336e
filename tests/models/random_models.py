"""Seeded random models made of nested blocks that repeat, with flaws in the repeats."""

import random

import numpy as np
from onnx import TensorProto, helper, numpy_helper

WIDTH = 4
STYLES = ("torchscript", "dynamo", "weights", "anonymous", "scrambled")


def random_model(seed):
    return _Writer(seed).model()


def _plan(rng, depth):
    """A module's steps. Operands count back from the newest value."""
    steps = []
    for index in range(rng.randint(2, 5)):
        kinds = [
            "linear",
            "unary",
            "binary",
            "number",
            "sizes",
            "gain",
            "table",
            "branch",
        ]
        kind = rng.choice(kinds + ["child", "list", "list", "twice"] * (depth > 0))
        inner = _plan(rng, depth - 1) if kind in ("child", "list", "twice") else None
        operands = [rng.choice([0, 0, 0, 1, 2]), rng.randint(0, 3)]
        steps.append((kind, f"{kind}{index}", operands, rng.random(), inner))
    return steps


class _Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.style = STYLES[seed % len(STYLES)]
        self.nodes, self.weights, self.scopes = [], {}, [()]
        self.inputs, self.outputs, self.everything = ["x", "side"], [], ["x", "side"]
        self.count = 0

    def model(self):
        self.outputs.append(self.run(_plan(self.rng, 3), (), ["side", "x"]))

        def info(name):
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N", WIDTH])

        inputs, outputs = (
            list(map(info, names)) for names in (self.inputs, self.outputs)
        )
        graph = helper.make_graph(
            self.nodes, "g", inputs, outputs, self.weights.values()
        )
        opsets = [helper.make_opsetid("", 18)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def node(self, op, scope, *inputs, **attributes):
        self.count += 1
        node = helper.make_node(op, inputs, [f"v{self.count}"], **attributes)
        self.scopes.append(scope)
        if self.style == "scrambled" and self.rng.random() < 0.15:
            scope = self.rng.choice(self.scopes)
        if self.style in ("torchscript", "scrambled"):
            node.name = "/".join(["", *scope, f"{op}_{self.count}"])
        elif self.style == "dynamo":
            paths = [".".join(scope[:end]) for end in range(len(scope) + 1)]
            classes = ["Net", *(name.split(".")[0].title() for name in scope)]
            for key, items in (("name_scopes", paths), ("class_hierarchy", classes)):
                node.metadata_props.add(
                    key=f"pkg.torch.onnx.{key}", value=repr([*items, op])
                )
        self.nodes.append(node)
        return node.output[0]

    def weight(self, path, *shape):
        key = ".".join(path)
        if key not in self.weights:
            name = f"w{len(self.weights)}" if self.style == "anonymous" else key
            array = self.numbers.normal(0, 0.5, shape).astype(np.float32)
            self.weights[key] = numpy_helper.from_array(array, name)
        return self.weights[key].name

    def constant(self, scope, value, dtype=np.float32):
        return self.node(
            "Constant", scope, value=numpy_helper.from_array(np.array(value, dtype))
        )

    def run(self, plan, scope, arguments):
        values = list(arguments)
        for kind, name, operands, choice, inner in plan:
            a, b = (values[-1 - min(back, len(values) - 1)] for back in operands)
            if self.rng.random() < 0.03:  # a connection from far away
                b = self.rng.choice(self.everything)
            values.append(self.step(kind, name, a, b, choice, inner, scope))
            self.everything.append(values[-1])
        return self.node("Tanh", scope, self.node("Add", scope, *values[-2:]))

    def step(self, kind, name, a, b, choice, inner, scope):
        own = (*scope, name)
        if self.rng.random() < 0.1:  # this repeat is slightly unlike the others
            choice = self.rng.random()
        match kind:
            case "linear":
                y = self.node(
                    "MatMul", own, a, self.weight((*own, "weight"), WIDTH, WIDTH)
                )
                return self.node("Add", own, y, self.weight((*own, "bias"), WIDTH))
            case "unary":
                return self.node(
                    ["Relu", "Sin", "Neg", "Sigmoid"][int(choice * 4)], scope, a
                )
            case "binary":
                return self.node(
                    ["Add", "Sub", "Mul", "Max"][int(choice * 4)], scope, a, b
                )
            case "number":
                return self.node("Mul", scope, a, self.constant(scope, choice))
            case "gain":
                return self.node("Mul", scope, a, self.weight((*own, "gain"), WIDTH))
            case "table":
                order = self.constant(
                    scope, [[3, 1, 0, 2], [1, 0, 0, 3]][choice < 0.5], np.int64
                )
                return self.node("Gather", scope, a, order, axis=1)
            case "sizes":
                rows = self.node("Shape", scope, b, end=1)
                shape = self.node(
                    "Concat", scope, self.constant(scope, [-1], np.int64), rows, axis=0
                )
                turned = self.node("Reshape", scope, a, shape)
                return self.node("Transpose", scope, turned, perm=[1, 0])
            case "branch":
                return self.branch(own, a, b)
            case "child":
                return self.run(inner, own, [b, a])
            case "twice":
                return self.run(
                    inner,
                    own,
                    [a, self.node("Cos", scope, self.run(inner, own, [b, a]))],
                )
        return self.repeat(name, a, b, choice, inner, scope)

    def repeat(self, name, a, b, choice, inner, scope):
        for index in range(self.rng.randint(2, 4)):
            if choice < 0.2:  # each block has an input of its own, as with a KV cache
                self.inputs.append(b := f"past.{len(self.inputs)}")
            result = self.run(inner, (*scope, f"{name}.{index}"), [b, a])
            if choice < 0.3:
                self.outputs.append(self.node("Neg", scope, result))
            a, b = result, a if choice > 0.7 else b
        return a

    def branch(self, scope, a, b):
        total = self.node("ReduceSum", scope, a, keepdims=0)
        condition = self.node("Greater", scope, total, self.constant(scope, 0.123))
        outer, branches = self.nodes, {}
        for key, operand in (("then_branch", a), ("else_branch", b)):
            self.nodes = []
            result = self.step("linear", key, operand, b, 0, None, scope)
            output = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
            branches[key] = helper.make_graph(self.nodes, key, [], [output])
        self.nodes = outer
        return self.node("If", scope, condition, **branches)
