"""Write a chain of residual blocks: `python -m benchmarks.synthetic FILE BLOCKS WIDTH named|bare`."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper


def write_chain(file: Path, blocks: int, width: int, *, named: bool) -> None:
    """Each block has four nodes. The weights go to a side file."""
    rng = np.random.default_rng(0)
    nodes, weights, x = [], [], "x"
    with file.with_suffix(".data").open("wb") as side_file:
        for index in range(blocks):
            scope = f"/blocks.{index}"
            w, b = (
                f"blocks.{index}.fc.{k}" if named else f"{k}{index}"
                for k in ("weight", "bias")
            )
            for name, shape in ((w, (width, width)), (b, (width,))):
                tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=shape)
                tensor.data_location = TensorProto.EXTERNAL
                offset = side_file.tell()
                length = side_file.write(rng.random(shape, np.float32).data)
                place = {
                    "location": Path(side_file.name).name,
                    "offset": offset,
                    "length": length,
                }
                for key, value in place.items():
                    tensor.external_data.add(key=key, value=str(value))
                weights.append(tensor)
            product, biased, active, y = (f"{k}{index}" for k in "pqry")
            for op, inputs, output, where in (
                ("MatMul", [x, w], product, f"{scope}/fc"),
                ("Add", [product, b], biased, f"{scope}/fc"),
                ("Relu", [biased], active, scope),
                ("Add", [x, active], y, scope),
            ):
                nodes.append(
                    helper.make_node(op, inputs, [output], f"{where}/{op}" * named)
                )
            x = y
    ends = [
        helper.make_tensor_value_info(n, TensorProto.FLOAT, ["batch", width])
        for n in ("x", x)
    ]
    graph = helper.make_graph(nodes, "chain", ends[:1], ends[1:], weights)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), file
    )


if __name__ == "__main__":
    path, count, size, naming = sys.argv[1:]
    write_chain(Path(path), int(count), int(size), named=naming == "named")
