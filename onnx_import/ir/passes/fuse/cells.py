"""LSTM and GRU cells that are written as linear layers, gates and products."""

from __future__ import annotations

from typing import Any

from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.sizes import are_declared_equal
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.cells import GRUCell, LSTMCell
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.slicing import Slice
from onnx_import.ir.nodes.splitting import Split
from onnx_import.ir.passes.cleanup.weights import as_weight, has_checkpoint_key
from onnx_import.ir.passes.pattern import Match, Var, fuses, op, operand_orders
from onnx_import.ir.passes.rewrite import Declined, Replacement, Rewriter, Rules

RULES = Rules()

h = Var("h")
_reset = op("Sigmoid", Var("x_r") + Var("h_r"))
_update = Var("update", op("Sigmoid", Var("x_z") + Var("h_z")))
_new = Var("new", op("Tanh", Var("x_n") + _reset * Var("h_n")))


@fuses(RULES, _new + _update * (h - _new) | (1 - _update) * _new + _update * h)
def gru_cell(match: Match, rewriter: Rewriter) -> Replacement:
    from_x, gates = _whole({"r": match.x_r, "z": match.x_z, "n": match.x_n}, rewriter)
    from_h, same = _whole({"r": match.h_r, "z": match.h_z, "n": match.h_n}, rewriter)
    first, second = _linear(from_x, rewriter), _linear(from_h, rewriter)
    if gates != same or second.x is not match.h:
        raise Declined("its gates are not those of a GRU")
    if (first.bias is None) != (second.bias is None):
        raise Declined("only one of its two layers has a bias")
    return GRUCell(**_fields(first, second, gates))


_kept = op("Sigmoid", Var("f")) * Var("c")
_memory = Var("memory", _kept + op("Sigmoid", Var("i")) * op("Tanh", Var("g")))


@fuses(RULES, op("Sigmoid", Var("o")) * op("Tanh", _memory), also_gives="memory")
def lstm_cell(match: Match, rewriter: Rewriter) -> Replacement:
    total, gates = _whole({gate: getattr(match, gate) for gate in "ifgo"}, rewriter)
    first, second = _summands(rewriter.producer(total), rewriter)
    if second.x.dim(-1) != match.i.dim(-1) or second.weight.name.endswith("weight_ih"):
        first, second = second, first
    if first.bias is None:
        first, second = first.replace(bias=second.bias), second.replace(bias=None)
    _require_same_rows(second.x, match.c)
    node = LSTMCell(c=match.c, **_fields(first, second, gates))
    if match.c.dim(1) != node.h.dim(1):
        raise Declined("its two states may differ in size")
    result, memory = rewriter.add_outputs(node, [node.h.type, match.memory.type])
    rewriter.also_replace(match.memory, memory)
    return result


def _summands(total: Node | None, rewriter: Rewriter) -> tuple[Linear, Linear]:
    """The two layers of `first + second`, or of `first + second + bias`."""
    if not isinstance(total, Binary) or total.op != "Add":
        raise Declined("its gates are no sum of two layers")
    for inner, addend in operand_orders(total):
        if addend.data and addend.shape == (total.output.dim(-1),):
            first, second = _summands(rewriter.private(inner), rewriter)
            bias = as_weight(addend, addend.data.shape, rewriter)
            if bias is None or first.bias:
                raise Declined("the constant that it adds can be no bias")
            return first.replace(bias=bias), second
    if any(rewriter.reads[operand] > 1 for operand in total.inputs):
        raise Declined("a layer's result is also read elsewhere")
    return _linear(total.a, rewriter), _linear(total.b, rewriter)


def _whole(gates: dict[str, Value], rewriter: Rewriter) -> tuple[Value, str]:
    """The matrix that only these equal parts are cut from, and their order in it."""
    wholes, cuts, letters = set(), set(), {}
    for letter, gate in gates.items():
        cut, size = rewriter.private(gate), gate.dim(-1)
        if (
            not isinstance(cut, Split | Slice)
            or gate.rank != 2
            or not isinstance(size, int)
        ):
            raise Declined("a gate is no part of a matrix")
        if cut.x.dim(1) != len(gates) * size:
            raise Declined("its gates differ in size")
        wholes.add(cut.x)
        cuts.add(cut)
        letters[_start(cut, gate, size)] = letter
    whole, *others = wholes
    if others or rewriter.reads[whole] != len(cuts) or len(letters) < len(gates):
        raise Declined("its gates are not all the parts of one matrix")
    return whole, "".join(letters[start] for start in sorted(letters))


def _start(cut: Split | Slice, gate: Value, size: int) -> int:
    """The column at which a gate begins."""
    if isinstance(cut, Split):
        if set(cut.part_lengths()) == {size} and cut.x.axis(cut.axis) == 1:
            return cut.outputs.index(gate) * size
    elif (runs := cut.cuts()) and len(runs) == 1 and runs[0].axis == 1:
        columns = isinstance(total := cut.x.dim(1), int) and runs[0].fixed(total)
        if columns and columns.step == 1 and columns.start % size == 0:
            return columns.start
    raise Declined("a gate is no run of columns")


def _linear(value: Value, rewriter: Rewriter) -> Linear:
    layer = rewriter.producer(value)
    if not isinstance(layer, Linear) or not all(v.data for v in layer.inputs[1:]):
        raise Declined("its gates come from no linear layer")
    rewriter.absorb([layer])
    return layer


def _require_same_rows(a: Value, b: Value) -> None:
    if a.rank != 2 or b.rank != 2 or not are_declared_equal(a.dim(0), b.dim(0)):
        raise Declined(f"{a!r} and {b!r} are not known to have the same rows")


def _fields(first: Linear, second: Linear, gates: str) -> dict[str, Any]:
    _require_same_rows(first.x, second.x)
    width = len(gates) * second.x.dim(1)
    for layer in (first, second):
        if layer.outputs_size != width or layer.transposed != first.transposed:
            raise Declined("its layers do not have the shapes of a cell's")
    weights = {
        "weight_ih": first.weight,
        "weight_hh": second.weight,
        "bias_ih": first.bias,
        "bias_hh": second.bias,
    }
    for key, weight in weights.items():
        if weight and has_checkpoint_key(weight) and not weight.name.endswith(key):
            raise Declined(f"a cell would change the key {weight.name!r}")
    return {
        "x": first.x,
        "h": second.x,
        "transposed": first.transposed,
        "gates": gates,
        **weights,
    }
