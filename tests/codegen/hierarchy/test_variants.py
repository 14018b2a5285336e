"""Named modules that differ a little, and what the names of other exporters give."""

import pytest
import torch

import onnx_import
from onnx_import.codegen.lower.in_place import MIN_DEEP
from tests.harness import assert_matches, make_feeds, snapshot_of, source_of
from tests.models.networks import Network


class Scoped(Network):
    """Writes the dynamo exporter's metadata for the modules in `scope`."""

    scope = ()

    def run(self, name, kind, step, *arguments):
        outer, self.scope = self.scope, (*self.scope, (name, kind))
        result = step(*arguments)
        self.scope = outer
        return result

    def node(self, op, *inputs, **attributes):
        output = super().node(op, *inputs, **attributes)
        names = [name for name, _ in self.scope]
        paths = [".".join(names[:end]) for end in range(len(names) + 1)]
        classes = ["Net", *(kind for _, kind in self.scope)]
        for key, items in (("name_scopes", paths), ("class_hierarchy", classes)):
            entry = {"key": f"pkg.torch.onnx.{key}", "value": repr([*items, op])}
            self.nodes[-1].metadata_props.add(**entry)
        return output

    def unit(self, x, width, kernel=1, activation="Relu", groups=1):
        y = self.run("0", "Conv2d", self.conv, x, width, kernel, None, 1, groups)
        return self.run("1", activation, self.node, activation, y)

    def dense_block(self, x, depth):
        def layer(*features):
            y = self.concat(*features) if features[1:] else x
            return self.node(
                "Relu", self.run("conv", "Conv2d", self.conv, y, 2, 3, None)
            )

        features = [x]
        for index in range(depth):
            features.append(self.run(f"layer{index + 1}", "Layer", layer, *features))
        return self.concat(*features)

    def mobile_block(self, x, hidden, kernel, activation, gate, residual):
        def body(y):
            steps = [("Unit", self.unit, hidden, 1, activation)] if hidden != 4 else []
            steps.append(("Unit", self.unit, hidden, kernel, activation, hidden))
            steps += [("Gate", self.gate, gate)] if gate else []
            steps.append(("Conv2d", self.conv, 4, 1, None))
            for index, (kind, step, *settings) in enumerate(steps):
                y = self.run(str(index), kind, step, y, *settings)
            return y

        y = self.run("body", "Sequential", body, x)
        return self.node("Add", x, y) if residual else y


def assert_right(model):
    assert_matches(model, make_feeds(model), tolerance=1e-4)


@pytest.mark.parametrize("depths", [(2, 3), (4, 6)], ids=str)
def test_dense_blocks_keep_their_own_layers(depths):
    net, x = Scoped(), "x"
    for index, depth in enumerate(depths):
        x = net.run(f"block{index}", "Dense", net.dense_block, x, depth)
    model = net.model(x)
    assert_right(model)
    assert (
        f"block1.layer{depths[1]}.conv.weight" in onnx_import.load(model).state_dict()
    )
    assert source_of(model).count("class Layer") == 1


def test_an_activation_that_is_passed_stays_a_function():
    net, x = Scoped(), "x"
    for index in range(MIN_DEEP):
        activation = "HardSwish" if index % 4 else "Relu"

        def unit(y, activation=activation):
            return net.node(
                activation, net.run("conv", "Conv2d", net.conv, y, 4, 1, None)
            )

        x = net.run(f"unit{index}", "Unit", unit, x)
    model = net.model(x)
    assert_right(model)
    assert "activation: Callable = F.hardswish" in source_of(model)
    assert "activation=F.relu_" in source_of(model)


def test_sequentials_of_different_lengths_share_a_class_and_a_table(snapshot):
    net = Scoped()
    x = net.run("stem", "Conv2d", net.conv, "x", 4, 3, None)
    settings = [
        (4, 3, "Relu", 0, True),
        (16, 3, "Relu", 0, False),
        (24, 5, "HardSwish", 10, True),
        (40, 3, "HardSwish", 12, True),
        (48, 5, "Relu", 14, False),
    ]
    for index, row in enumerate(settings):
        x = net.run(f"blocks.{index}", "Mobile", net.mobile_block, x, *row)
    model = net.model(x)
    assert snapshot_of(model) == snapshot
    assert_right(model)
    keys = onnx_import.load(model).state_dict()
    last = [
        f"blocks.{i}.body.{index}.weight" for i, index in enumerate([1, 2, 3, 3, 3])
    ]
    assert keys.keys() >= set(last)


def test_a_sum_that_was_fused_into_the_next_norm_ends_its_own_block():
    """As onnxruntime-genai writes its decoders, with the operator in each key."""
    net, x, y = Network(), "x", None

    def step(index, module, op, *inputs, weight=None, shape=()):
        if weight:
            net.weight(*shape)
            net.weights[-1].name = f"layers.{index}.{module}.{weight}"
            inputs += (net.weights[-1].name,)
        output = net.node(op, *inputs)
        net.nodes[-1].name = f"/layers.{index}/{module}/{op}"
        return output

    def normed(index, module):
        total = step(index, module, "Add", x, y) if y else x
        norm = {"weight": "weight", "shape": (16,)}
        return total, step(index, module, "LayerNormalization", total, **norm)

    for index in range(3):
        for norm, layer in (("norm", "o_proj"), ("post_norm", "down_proj")):
            x, y = normed(index, norm)
            y = step(index, layer, "MatMul", y, weight="MatMul.weight", shape=(16, 16))
    model = net.model(normed(3, "final_norm")[1], shape=("N", 16))
    assert_right(model)
    layers = onnx_import.load(model).layers
    assert len({type(layer) for layer in layers[:3]}) == 1
    assert type(layers[0].o_proj) is torch.nn.Linear


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("time2freq/stft-imag/kernel:0", "stft_imag.weight"),
        ("model/scorer/Conv2D/ReadVariableOp:0", "scorer.weight"),
        ("conv2_se_1_weights", "conv2_se_1.weight"),
        ("model/conv2d_7/kernel:0", "conv.weight"),
    ],
)
def test_a_name_that_the_author_chose_is_kept(name, key):
    net = Network()
    model = net.model(net.conv("x", 2))
    model.graph.initializer[0].name = model.graph.node[0].input[1] = name
    assert key in onnx_import.load(model).state_dict()
