"""Small networks without any names, made of the blocks that real ones have."""

import random

import numpy as np
from onnx import TensorProto, helper, numpy_helper

ACTIVATIONS = ["Relu", "HardSwish", "LeakyRelu", "Elu", None]


class Network:
    """Tensors are names. `channels` has the width of each."""

    def __init__(self, seed=0):
        self.rng, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.nodes, self.weights, self.channels = [], [], {"x": 4}

    def model(self, *outputs, shape=("N", 4, 8, 8), names=None):
        for output, name in zip(outputs, names or ()):
            self.nodes.append(helper.make_node("Identity", [output], [name]))
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)
        results = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
            for name in names or dict.fromkeys(outputs)
        ]
        graph = helper.make_graph(self.nodes, "g", [x], results, self.weights)
        opsets = [helper.make_opsetid("", 18)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def node(self, op, *inputs, channels=None, **attributes):
        output = f"{len(self.nodes)}_"
        self.nodes.append(helper.make_node(op, inputs, [output], **attributes))
        self.channels[output] = channels or self.channels[inputs[0]]
        return output

    def constant(self, array):
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def weight(self, *shape):
        scale = np.prod(shape[1:]) ** -0.5
        return self.constant(self.numbers.normal(0, scale, shape).astype(np.float32))

    def concat(self, *parts):
        width = sum(self.channels[part] for part in parts)
        return self.node("Concat", *parts, axis=1, channels=width)

    def conv(self, x, width, kernel=1, activation="Relu", stride=1, groups=1):
        weight = self.weight(width, self.channels[x] // groups, kernel, kernel)
        window = {"pads": [kernel // 2] * 4, "strides": [stride] * 2, "group": groups}
        y = self.node("Conv", x, weight, self.weight(width), channels=width, **window)
        return self.node(activation, y) if activation else y

    def upsample(self, x):
        return self.node("Resize", x, "", self.constant(np.float32([1, 1, 2, 2])))

    def gate(self, x, width):
        y = self.conv(self.node("GlobalAveragePool", x), width)
        return self.node("Mul", x, self.conv(y, self.channels[x], 1, "Sigmoid"))

    def inverted(self, x, hidden=12, activation="Relu", gate=0, residual=True):
        y = self.conv(x, hidden, 1, activation)
        y = self.conv(y, hidden, 3, activation, groups=hidden)
        y = self.conv(self.gate(y, gate) if gate else y, self.channels[x], 1, None)
        return self.node("Add", x, y) if residual else y

    def basic(self, x, width, activation="Relu", ending="Relu"):
        y = self.conv(self.conv(x, width, 3, activation), width, 3, None)
        shortcut = x if width == self.channels[x] else self.conv(x, width, 1, None)
        y = self.node("Add", y, shortcut)
        return self.node(ending, y) if ending else y

    def dense(self, x, depth, growth=2):
        features = [x]
        for _ in range(depth):
            y = self.concat(*features) if features[1:] else x
            features.append(self.conv(self.conv(y, 6), growth, 3, None))
        return self.concat(*features)

    def cascade(self, x, depth):
        features = [self.conv(x, 4), self.conv(x, 4)]
        for _ in range(depth):
            features.append(self.basic(features[-1], 4))
        return self.conv(self.concat(*features), 8)

    def branches(self, x, depths):
        ends = []
        for depth in depths:
            ends.append(x)
            for _ in range(depth):
                ends[-1] = self.conv(ends[-1], 4, 3)
        return self.concat(*ends)

    def level(self, x, inner):
        """One level of a U-Net."""
        y = self.upsample(inner(self.conv(x, 8, 3, stride=2)))
        return self.conv(self.conv(self.concat(y, x), 8, 3), 4, 3)

    def exchange(self, x):
        fine, coarse = self.basic(x, 4), self.basic(self.conv(x, 8, 3, stride=2), 8)
        up = self.upsample(self.conv(coarse, 4, 1, None))
        down = self.conv(fine, 8, 3, None, stride=2)
        fine, coarse = self.node("Add", fine, up), self.node("Add", down, coarse)
        return self.concat(
            self.node("Relu", fine), self.upsample(self.node("Relu", coarse))
        )

    def linear(self, x, weight):
        return self.node("MatMul", x, weight)

    def transformer_weights(self):
        return [self.weight(16, 16) for _ in range(7)] + [
            self.weight(16),
            self.weight(16),
        ]

    def transformer(self, x, weights, pre_norm=True):
        q, k, v, o, gate, up, down, *scales = weights

        def attend(x):
            keys = self.node("Transpose", self.linear(x, k), perm=[0, 2, 1])
            scores = self.node("Softmax", self.node("MatMul", self.linear(x, q), keys))
            return self.linear(self.node("MatMul", scores, self.linear(x, v)), o)

        def feed(x):
            raised, gated = self.linear(x, up), self.node("Relu", self.linear(x, gate))
            return self.linear(self.node("Mul", raised, gated), down)

        for branch, scale in zip((attend, feed), scales):
            y = self.node("LayerNormalization", x, scale) if pre_norm else x
            x = self.node("Add", x, branch(y))
            x = x if pre_norm else self.node("LayerNormalization", x, scale)
        return x


def random_network(seed):
    """Runs of blocks that differ in everything that a class may take as an argument."""
    net = Network(seed)
    choice, number = net.rng.choice, net.rng.randint

    def inverted(x):
        return net.inverted(
            x, choice([8, 12, 24]), choice(ACTIVATIONS), choice([0, 2, 3]), number(0, 2)
        )

    def basic(x):
        return net.basic(x, choice([4, 8]), choice(ACTIVATIONS), choice(ACTIVATIONS))

    def plain(x):
        y = net.conv(x, choice([4, 8]), choice([1, 3]), choice(ACTIVATIONS))
        window = {"kernel_shape": [3, 3], "pads": [1] * 4}
        return net.node("MaxPool", y, **window) if number(0, 1) else y

    blocks = [
        *(inverted, inverted, basic, basic, plain, net.exchange),
        lambda x: net.dense(x, number(2, 5)),
        lambda x: net.cascade(x, number(1, 3)),
        lambda x: net.branches(x, [number(0, 2), number(1, 2), number(1, 3)]),
        lambda x: net.level(x, lambda y: net.level(y, basic)),
    ]
    x, taps = net.conv("x", 8, 3), []
    for _ in range(number(2, 4)):
        block = choice(blocks)
        for _ in range(number(1, 4)):
            x = block(x)
            if net.rng.random() < 0.1:  # a value from inside a block is a result too
                taps.append(choice(net.nodes[-4:]).output[0])
        if net.rng.random() < 0.4:
            taps.append(net.conv(net.conv(x, 4, 3), 2, 1, None))
    return net.model(x, *taps)
