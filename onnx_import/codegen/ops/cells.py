from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.codegen.python.symbols import nn, torch
from onnx_import.codegen.state.members import Weight
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.transforms import Runs
from onnx_import.ir.nodes.cells import Cell, GRUCell, LSTMCell
from onnx_import.ir.nodes.shared.stored import data_of

_KEYS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


@implements(GRUCell)
def gru_cell(node: GRUCell, ctx: Context) -> Expr:
    x, h = ctx.tensor(node.x), ctx.tensor(node.h)
    if layer := _layer(nn.GRUCell, node, "rzn", ctx):
        return layer(x, h)
    return torch.gru_cell(x, h, *_tensors(node, "rzn", ctx))


@implements(LSTMCell)
def lstm_cell(node: LSTMCell, ctx: Context) -> Sequence[Expr]:
    x, state = ctx.tensor(node.x), (ctx.tensor(node.h), ctx.tensor(node.c))
    has_one_bias = node.bias_ih and not node.bias_hh
    kind: Callable[..., Expr] = nn.LSTMCell
    if has_one_bias:
        dtype = None if node.x.dtype is DType.FLOAT32 else torch_dtype(node.x.dtype)
        kind = functools.partial(ctx.helper("OneBiasLSTMCell"), dtype=dtype)
    if layer := _layer(kind, node, "ifgo", ctx):
        return ctx.unpack(layer(x, state), ["h", "c"])
    tensors = _tensors(node, "ifgo", ctx)
    if has_one_bias:
        tensors.append(torch.zeros_like(tensors[-1]))
    return ctx.unpack(torch.lstm_cell(x, state, *tensors), ["h", "c"])


def _weights(node: Cell) -> dict[str, Value]:
    return {key: value for key in _KEYS if (value := getattr(node, key))}


def _layer(
    kind: Callable[..., Expr], node: Cell, order: str, ctx: Context
) -> Expr | None:
    weights = {key: _weight(v, node, order) for key, v in _weights(node).items()}
    sizes = weights["weight_ih"].data.shape[1], weights["weight_hh"].data.shape[1]
    init = kind(*sizes, bias=unless(node.bias_ih is not None, True))
    return ctx.layer(init, "cell", **weights)


def _weight(value: Value, node: Cell, order: str) -> Weight:
    """As torch stores it: with a row for each output, and the gates in `order`."""
    data = data_of(value)
    if value.rank == 2 and not node.transposed:
        data = data.transpose()
    if node.gates != order:
        size = data.size // len(order)
        starts = [node.gates.index(gate) * size for gate in order]
        runs = Runs(tuple((start, start + size) for start in starts))
        data = data.then(runs).reshape(data.shape)

    def restore(stored: Expr) -> Expr:
        return _rows(_reordered(stored, order, node.gates), value, node)

    return Weight(data, value, restore)


def _tensors(node: Cell, order: str, ctx: Context) -> list[Expr]:
    return [
        _reordered(_rows(ctx.tensor(value), value, node), node.gates, order)
        for value in _weights(node).values()
    ]


def _rows(tensor: Expr, value: Value, node: Cell) -> Expr:
    return tensor.T if value.rank == 2 and not node.transposed else tensor


def _reordered(tensor: Expr, old: str, new: str) -> Expr:
    if old == new:
        return tensor
    return tensor.unflatten(0, (len(old), -1))[list(map(old.index, new))].flatten(0, 1)
