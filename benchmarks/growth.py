"""How the time of converting grows with graphs of awkward shapes, at N and at 10N."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable

import numpy as np
import onnx

import onnx_import
from benchmarks.timing import print_header, print_row

Shapes = dict[str, tuple[int, ...]]


def model(inputs: str, lines: list[str], shapes: Shapes) -> onnx.ModelProto:
    header = '<ir_version: 10, opset_import: ["": 18]>'
    body = "\n".join(lines)
    proto = onnx.parser.parse_model(f"{header} main ({inputs}) => (y) {{ {body} }}")
    rng = np.random.default_rng(0)
    proto.graph.initializer.extend(
        onnx.numpy_helper.from_array(rng.random(shape, np.float32), name)
        for name, shape in shapes.items()
    )
    return proto


def fan_out(count: int) -> onnx.ModelProto:
    lines = [f"m{i} = MatMul(x, w{i}) b{i} = Add(m{i}, x)" for i in range(count)]
    branches = ", ".join(f"b{i}" for i in range(count))
    shapes: Shapes = {f"w{i}": (4, 4) for i in range(count)}
    return model("float[N,4] x", [*lines, f"y = Concat<axis=1>({branches})"], shapes)


def tables(count: int) -> onnx.ModelProto:
    lines = [
        f"e{i} = Gather(t{i}, ids) m{i} = MatMul(e{i}, w{i}) x{i + 1} = Add(x{i}, m{i})"
        for i in range(count)
    ]
    shapes: Shapes = {f"{kind}{i}": (8, 8) for i in range(count) for kind in "tw"}
    return model("int64[N] ids, float[N,8] x0", [*lines, f"y = Relu(x{count})"], shapes)


def lstm_chain(count: int) -> onnx.ModelProto:
    lines = ["one = Constant<value_ints=[1]>()"] + [
        f"s{i} = LSTM<hidden_size=4>(x{i}, w{i}, r{i}) x{i + 1} = Squeeze(s{i}, one)"
        for i in range(count)
    ]
    shapes: Shapes = {f"{kind}{i}": (1, 16, 4) for i in range(count) for kind in "wr"}
    return model("float[T,N,4] x0", [*lines, f"y = Relu(x{count})"], shapes)


GRAPHS: dict[str, Callable[[int], onnx.ModelProto]] = {
    "Branches into one Concat": fan_out,
    "Tables of one shape": tables,
    "A chain of LSTMs": lstm_chain,
}


def seconds(proto: onnx.ModelProto) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        onnx_import.generate(proto, folder)
        return time.process_time() - start


def growth(count: int = 400) -> None:
    print_header("Graph", f"Seconds at {count:,}", f"At {10 * count:,}", "Ratio")
    for title, make in GRAPHS.items():
        seconds(make(2))  # imports what this graph needs
        short, long = seconds(make(count)), seconds(make(10 * count))
        print_row(title, f"{short:.2f}", f"{long:.2f}", f"{long / short:.1f}")


if __name__ == "__main__":
    growth()
