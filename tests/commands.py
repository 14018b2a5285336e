"""Small models and a way to run the command line in the test's own process."""

from pathlib import Path

import numpy as np
import onnx
from click.testing import CliRunner

from onnx_import.cli.commands import cli

EXAMPLES = Path(__file__).parents[1] / "examples"
DIGITS = EXAMPLES / "quickstart" / "digits.onnx"


def model(text, opset=21, **weights):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "ai.onnx.ml": 3, "my": 1]>'
    proto = onnx.parser.parse_model(f"{header} g {text}")
    for name, array in weights.items():
        proto.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    for node in proto.graph.node:
        node.name = f"{node.output[0]}_node"
    return proto


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def mlp(seed=0):
    return model(
        """(float[batch, 4] x) => (float[batch, 3] y) {
            a = Gemm<transB=1>(x, w1, b1)
            b = Tanh(a)
            c = Gemm<transB=1>(b, w2, b2)
            y = Sigmoid(c)
        }""",
        w1=normal(5, 4, seed=seed),
        b1=normal(5),
        w2=normal(3, 5),
        b2=normal(3),
    )


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
