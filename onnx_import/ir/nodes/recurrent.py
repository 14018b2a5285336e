"""RNN, GRU and LSTM."""

from __future__ import annotations

from typing import NamedTuple

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.graph import Node, Role, Value, constant
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.constants import Full
from onnx_import.ir.nodes.reshape import Expand, Rearrangement, Transpose
from onnx_import.ir.nodes.slicing import Gather, Slice
from onnx_import.ir.reader.raw import RawNode, shortest
from onnx_import.ir.reader.registry import builder

GATE_COUNTS = {"RNN": 1, "GRU": 3, "LSTM": 4}
USUAL_ACTIVATIONS = {
    "RNN": ("tanh",),
    "GRU": ("sigmoid", "tanh"),
    "LSTM": ("sigmoid", "tanh", "tanh"),
}
# The defaults of alpha and beta, as far as an activation takes them.
_ACTIVATIONS: dict[str, tuple[float, ...]] = {
    **dict.fromkeys(["relu", "tanh", "sigmoid", "softsign", "softplus"], ()),
    "affine": (1.0, 0.0),
    "leakyrelu": (0.01,),
    "thresholdedrelu": (1.0,),
    "scaledtanh": (1.0, 1.0),
    "hardsigmoid": (0.2, 0.5),
    "elu": (1.0,),
}


class GateActivation(NamedTuple):
    name: str
    arguments: tuple[float, ...]


class Recurrent(Node):
    """Gives the steps, with the directions side by side, then the last states."""

    kind: str
    x: Value
    initial_h: Value | None
    initial_c: Value | None
    lengths: Value | None
    hidden_size: int
    direction: str
    batch_first: bool  # of `x` and the steps, not of the states
    layers: int = 1

    @property
    def directions(self) -> int:
        return 2 if self.direction == "bidirectional" else 1

    def infer(self) -> list[TensorType]:
        x, hidden = self.x, self.hidden_size
        steps = (x.dim(0), x.dim(1), self.directions * hidden)
        state = (
            self.layers * self.directions,
            x.dim(int(not self.batch_first)),
            hidden,
        )
        shapes = [steps, state, state] if self.kind == "LSTM" else [steps, state]
        return [TensorType(x.dtype, shape) for shape in shapes]


class RecurrentLoop(Recurrent):
    """Any settings, with the weights in ONNX's layout."""

    weight_ih: Value
    weight_hh: Value
    bias: Value | None
    peepholes: Value | None
    activations: tuple[tuple[GateActivation, ...], ...]  # by direction
    clip: float | None
    input_forget: bool
    linear_before_reset: bool


@builder("RNN", "GRU", "LSTM")
def recurrent(raw: RawNode) -> list[Value]:
    """Limits: the hidden size must be fixed. The last states of a sequence of length 0
    are zeros, as in onnxruntime.
    """
    return add_recurrent(raw, read_loop(raw))


def add_recurrent(raw: RawNode, node: Recurrent) -> list[Value]:
    """Add the node, and give its results in ONNX's layout."""
    steps, *states = raw.owner.add(node, raw.origin)
    if node.directions == 1:
        steps = raw.op("Unsqueeze", steps, constant([2 if node.batch_first else 1]))
    else:
        steps = raw.op("Reshape", steps, constant([0, 0, 2, node.hidden_size]))
        if not node.batch_first:
            steps = raw.op("Transpose", steps, perm=(0, 2, 1, 3))
    return [steps, *(_swap_batch(raw, state) for state in states)]


def _swap_batch(raw: RawNode, state: Value) -> Value:
    return raw.op("Transpose", state, perm=(1, 0, 2)) if raw.int("layout", 0) else state


def read_loop(raw: RawNode) -> RecurrentLoop:
    raw.ignore("output_sequence")  # the list of outputs says the same
    x, weight_hh, lengths = raw.input(0), raw.input(2), raw.optional(4)
    direction = "forward"  # the first schema of GRU misspells its default
    if raw.has("direction"):
        direction = raw.choice("direction", "forward", "reverse", "bidirectional")
    hidden_size = raw.int("hidden_size", weight_hh.dim(2))
    if not isinstance(hidden_size, int):
        raise UnsupportedError("its hidden size is not fixed")
    batch_first, directions = (
        raw.flag("layout"),
        2 if direction == "bidirectional" else 1,
    )
    rows = GATE_COUNTS[raw.op_type] * hidden_size
    _check_shape(x, None, None, None)
    _check_shape(raw.input(1), directions, rows, x.dim(2))
    _check_shape(weight_hh, directions, rows, hidden_size)
    _check_shape(raw.optional(3), directions, 2 * rows)
    initial_h, initial_c = (
        None if state is None or _fill_of(state) == 0 else _swap_batch(raw, state)
        for state in (raw.optional(5), raw.optional(6))
    )
    is_padded = lengths is not None and _fill_of(lengths) != x.dim(int(batch_first))
    peepholes = raw.optional(7)
    return RecurrentLoop(
        kind=raw.op_type,
        x=x,
        initial_h=initial_h,
        initial_c=initial_c,
        lengths=lengths if is_padded else None,
        hidden_size=hidden_size,
        direction=direction,
        batch_first=batch_first,
        weight_ih=raw.input(1),
        weight_hh=weight_hh,
        bias=raw.optional(3),
        peepholes=None if peepholes and _fill_of(peepholes) == 0 else peepholes,
        activations=_read_activations(raw, directions),
        clip=raw.float("clip", None),
        input_forget=raw.flag("input_forget"),
        linear_before_reset=raw.flag("linear_before_reset"),
    )


def _check_shape(value: Value | None, *wanted: Dim | None) -> None:
    if value is None or value.shape is None:
        return
    fixed = ((a, b) for a, b in zip(value.shape, wanted) if type(a) is type(b) is int)
    if len(value.shape) != len(wanted) or any(a != b for a, b in fixed):
        expected = TensorType(value.dtype, wanted)
        raise InvalidModelError(f"operand {value!r} must be {expected}")


def _read_activations(
    raw: RawNode, directions: int
) -> tuple[tuple[GateActivation, ...], ...]:
    usual = USUAL_ACTIVATIONS[raw.op_type]
    names = [name.lower() for name in raw.strings("activations", ())]
    names = names or [*usual] * directions
    if len(names) < len(usual) * directions:
        raise InvalidModelError(f"it needs {len(usual) * directions} activations")
    # Each activation takes the next alpha and beta only if it has a use for them.
    supplies = [iter(raw.floats(f"activation_{s}", ())) for s in ("alpha", "beta")]
    found = []
    for name in names:
        if name not in _ACTIVATIONS:
            raise UnsupportedError(f"activation {name!r} is not supported")
        arguments = map(shortest, map(next, supplies, _ACTIVATIONS[name]))
        found.append(GateActivation(name, tuple(arguments)))
    count = len(usual)
    return tuple(tuple(found[i * count : (i + 1) * count]) for i in range(directions))


def _fill_of(value: Value) -> Dim | float | None:
    """The one number or size that fills a tensor, unless it is a trained weight."""
    moves = Expand | Rearrangement | Transpose | Slice | Gather
    while isinstance(node := value.producer, moves):
        value = node.x
    if isinstance(node, Cast) and _fill_of(node.x) == 0:
        return 0
    if isinstance(node, Full):
        return node.fill.scalar
    contents = value.sizes if value.data is None else value.data.read()
    if contents is None or value.role is Role.PARAMETER or not contents.size:
        return None
    first = contents.item(0)
    return first if all(item == first for item in contents.flat) else None
