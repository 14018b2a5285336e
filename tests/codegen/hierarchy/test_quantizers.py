"""The quantizers of a QDQ file leave the modules of the original as they were."""

import numpy as np
import pytest

from tests.harness import Case, check, parse


def residual_network(names_quantizers):
    """TorchScript's scopes reach the quantizers' names. The dynamo exporter's do not."""
    lines, names = [], []

    def step(name, result, call):
        if call:
            lines.append(f"{result} = {call}")
            names.append(name)
        lines.append(f"{result}_q = QuantizeLinear({result}, s, z)")
        lines.append(f"{result}_d = DequantizeLinear({result}_q, s, z)")
        names.extend(f"{name}_output_0_{op}" * names_quantizers for op in "QD")
        return f"{result}_d"

    x = step("x", "x", None)
    x = step("/stem/Conv", "stem", f"Conv({x}, w)")
    x = step("/pool/MaxPool", "pool", f"MaxPool<kernel_shape=[2,2]>({x})")
    for i in range(3):
        block = f"/blocks/blocks.{i}"
        y = step(f"{block}/first/Conv", f"a{i}", f"Conv({x}, u{i})")
        y = step(f"{block}/second/Conv", f"b{i}", f"Conv({y}, v{i})")
        x = step(f"{block}/Add", f"c{i}", f"Add({y}, {x})")
    random = np.random.default_rng(0)
    kernels = ["w", *(f"{kind}{i}" for kind in "uv" for i in range(3))]
    weights = {k: np.float32(random.integers(-2, 3, (3, 3, 1, 1))) for k in kernels}
    weights |= {"s": np.array(0.25, np.float32), "z": np.array(0, np.int8)}
    model = parse(f"(float[1,3,4,4] x) => ({x}) {{ {' '.join(lines)} }}", 21, weights)
    for node, name in zip(model.graph.node, names, strict=True):
        node.name = name
    return Case("", model)


@pytest.mark.parametrize("names_quantizers", [True, False])
def test_layers_keep_their_keys_and_blocks_share_a_class(names_quantizers):
    model = check(residual_network(names_quantizers))
    own = [name for name, _ in model.named_children()]
    assert own == ["quantizer", "stem", "quantizer2", "quantizer3", "blocks"]
    assert len(model.blocks) == 3 and len({*map(type, model.blocks)}) == 1
    inner = [name for name, _ in model.blocks[0].named_children()]
    assert inner == ["first", "quantizer", "second", "quantizer2", "quantizer3"]
    assert {"stem.weight", "blocks.2.second.weight"} <= model.state_dict().keys()
