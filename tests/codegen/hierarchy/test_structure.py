"""Modules and classes that only the wiring shows."""

import re

import numpy as np
import onnx
import pytest
import torch

import onnx_import
from tests.harness import assert_matches, make_feeds, snapshot_of, source_of
from tests.models.networks import Network

TOKENS = ("N", 5, 16)


def mobile(net):
    x = net.conv("x", 8, 3)
    for settings in [
        (16, "Relu", 0, False),
        (24, "Relu", 0, True),
        (24, "HardSwish", 6, True),
        (40, "HardSwish", 12, False),
        (48, "HardSwish", 16, True),
    ]:
        x = net.inverted(x, *settings)
    return net.model(x)


def residual(net):
    x = net.conv("x", 8, 3)
    for width in (8, 8, 16, 16, 32):
        x = net.basic(x, width)
    return net.model(x)


def dense(net):
    x = net.dense(net.conv("x", 8, 3), depth=4)
    return net.model(net.dense(net.conv(x, 6, 3, stride=2), depth=6))


def u_net(net):
    def bottom(x):
        return net.conv(net.conv(x, 8, 3), 8, 3)

    x = net.level(net.conv("x", 4, 3), lambda y: net.level(net.conv(y, 8, 3), bottom))
    return net.model(net.conv(x, 2, 1, None))


def detector(net):
    x, heads = net.conv("x", 8, 3), []
    for width in (8, 16, 32):
        x = net.basic(net.basic(net.conv(x, width, 3, stride=2), width), width)
        heads.append(net.conv(net.conv(x, 12, 3), 2, 1, None))
    return net.model(*heads, names=["small", "medium/boxes:0", "count"])


def one_layer(net):
    y = net.transformer("x", net.transformer_weights(), pre_norm=False)
    return net.model(y, shape=TOKENS)


def shared_layers(net):
    x, weights = net.linear("x", net.weight(16, 16)), net.transformer_weights()
    for _ in range(4):
        x = net.transformer(x, weights)
    return net.model(x, shape=TOKENS)


@pytest.mark.parametrize(
    "build", [mobile, residual, dense, u_net, detector, one_layer, shared_layers]
)
def test_source(build, snapshot):
    model = build(Network())
    assert snapshot_of(model) == snapshot
    assert_matches(model, make_feeds(model), tolerance=1e-4)


def classes(model):
    return set(re.findall(r"^class (\w+)", source_of(model), re.MULTILINE))


@pytest.mark.parametrize("name", ["stem.weight", "conv2d_0.w_0_deepcopy_5"])
def test_one_named_weight_hides_no_block(name):
    model = residual(Network())
    model.graph.initializer[0].name = model.graph.node[0].input[1] = name
    assert "ResidualBlock" in classes(model)
    keys = onnx_import.load(model).state_dict()
    assert (name in keys) == (name == "stem.weight")


def test_projections_are_named_for_what_they_feed():
    net = Network()
    weights = net.transformer_weights()
    model = onnx_import.load(net.model(net.transformer("x", weights), shape=TOKENS))
    stored = {tensor.name: tensor.raw_data for tensor in net.weights}
    paths = [f"attn.{x}_proj" for x in "qkvo"]
    paths += [f"mlp.{x}_proj" for x in ("gate", "up", "down")]
    for path, name in zip(paths, weights):
        assert (
            model.get_submodule(path).weight.detach().T.numpy().tobytes()
            == stored[name]
        )


def test_attention_to_another_sequence_is_named_so():
    net = Network()
    memory = net.transformer("x", net.transformer_weights())
    q, k, v, o = (net.weight(16, 16) for _ in range(4))
    x = net.linear("x", net.weight(16, 16))
    keys = net.node("Transpose", net.linear(memory, k), perm=[0, 2, 1])
    scores = net.node("Softmax", net.node("MatMul", net.linear(x, q), keys))
    y = net.linear(net.node("MatMul", scores, net.linear(memory, v)), o)
    model = net.model(net.node("Add", x, y), shape=TOKENS)
    assert classes(model) >= {"Attention", "CrossAttention", "TransformerBlock"}
    assert_matches(model, make_feeds(model), tolerance=1e-4)


def test_a_loop_after_the_blocks_hides_none():
    net = Network()
    x = net.basic(net.basic(net.conv("x", 4), 4), 4)
    body = onnx.parser.parse_graph(
        "body (int64 i, bool go, float[N,4,8,8] a) => (bool on, float[N,4,8,8] b)"
        "{ on = Identity(go) b = Tanh(a) }"
    )
    net.channels[count := net.constant(np.array(3))] = 4
    model = net.model(net.node("Loop", count, "", x, body=body))
    assert "ResidualBlock" in classes(model)
    assert_matches(model, make_feeds(model), tolerance=1e-4)


def test_named_results_survive_tracing(tmp_path):
    net = Network()
    y = net.conv("x", 4)
    model = onnx_import.load(net.model(y, net.conv(y, 2), names=["boxes", "scores"]))
    x = torch.randn(2, 4, 8, 8)
    expected = model(x=x)
    assert expected._fields == ("boxes", "scores")
    compiled = torch.compile(model, backend="eager", fullgraph=True)
    assert compiled(x)._fields == expected._fields
    torch.export.save(torch.export.export(model, (x,)), tmp_path / "model.pt2")
    for traced in (compiled, torch.export.load(tmp_path / "model.pt2").module()):
        torch.testing.assert_close(tuple(traced(x)), tuple(expected))
