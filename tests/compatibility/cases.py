"""The models whose generated files are stored for each format, each in a folder."""

import numpy as np
import onnx

from tests.commands import normal
from tests.harness import parse
from tests.models.architectures import EXPORTS, without_names

TABLE = normal(16, 6)
BLOCK = """
    a{i} = Conv(x{i}, w{i}) r{i} = Reshape(b{i}, shape) c{i} = Add(a{i}, r{i})
    n{i} = LayerNormalization(c{i}, gain{i}, shift{i}) x{j} = Add(x{i}, n{i})
"""


def fresh_norms():
    """Small biases that format 1 kept as buffers, and norms whose contents are all equal."""
    blocks = "".join(BLOCK.format(i=i, j=i + 1) for i in range(3))
    weights = {"shape": np.int64([1, 4, 1])}
    for i in range(3):
        weights |= {f"w{i}": (4, 4, 1), f"b{i}": (4,)}
        weights |= {
            f"gain{i}": np.ones(10, np.float32),
            f"shift{i}": np.zeros(10, np.float32),
        }
    return parse(f"(float[N,4,10] x0) => (x3) {{ {blocks} }}", weights=weights)


def tied_and_recurrent():
    """Format 1 named only one tensor of a tie, and none of ai.onnx.ml."""
    text = """(int64[T,1] ids) => (y, score) {
        e = Gather(table, ids) s, h = GRU<hidden_size=6, linear_before_reset=1>(e, w, r, b)
        y = MatMul(h, head) row = Flatten(h)
        score = ai.onnx.ml.LinearRegressor<
            targets=1, coefficients=[0.3,-1.2,0.7,0.1,2.0,-0.4], intercepts=[0.5]>(row)
    }"""
    weights = {"w": (1, 18, 6), "r": (1, 18, 6), "b": (1, 36)}
    return parse(text, weights=weights | {"table": TABLE, "head": TABLE.T.copy()})


CASES = {
    "fresh_norms": fresh_norms,
    "tied_and_recurrent": tied_and_recurrent,
    "nameless_bert": lambda: without_names(
        onnx.load(EXPORTS / "bert_torchscript.onnx")
    ),
    "nameless_resnet": lambda: without_names(onnx.load(EXPORTS / "resnet_dynamo.onnx")),
}
