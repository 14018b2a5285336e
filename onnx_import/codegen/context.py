"""What an emitter may ask: operands in the form it needs, layers, and helpers."""

from __future__ import annotations

import builtins
import contextlib
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import ml_dtypes

from onnx_import.codegen.dtypes import annotation, python_values, torch_dtype
from onnx_import.codegen.lower.precision import Precision
from onnx_import.codegen.naming.hints import result_hint
from onnx_import.codegen.naming.members import constant_name, layer_name
from onnx_import.codegen.python import helpers
from onnx_import.codegen.python.annotations import INT, TENSOR, Annotation
from onnx_import.codegen.python.expr import Expr, Literal, Name, Var, lift
from onnx_import.codegen.python.placeholders import DEVICE, FLOAT_DTYPE
from onnx_import.codegen.python.statements import Assign, Block, Statement
from onnx_import.codegen.python.symbols import SELF, nn, torch
from onnx_import.codegen.shapes import size_expr, truth_expr
from onnx_import.codegen.state.checkpoint import Checkpoint
from onnx_import.codegen.state.members import Members, Weight
from onnx_import.ir.analysis.interface import find_interface
from onnx_import.ir.analysis.roles import is_weight
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import MainGraph, Node, Value
from onnx_import.ir.core.origin import Origin
from onnx_import.ir.core.shapes import length, require_single
from onnx_import.ir.core.sizes import Dim, Symbol, symbols


class Context:
    """The one place that decides whether a value is a literal, a Python int or a tensor."""

    device = DEVICE  # for tensors made in forward()
    training = SELF.training

    def __init__(
        self, graph: MainGraph, twins: Mapping[Value, Value], is_large_decoder: bool
    ) -> None:
        self.graph = graph
        self.is_large_decoder = is_large_decoder
        self.members = Members(twins)
        self.checkpoint = Checkpoint(graph)
        self.precision = Precision(graph)
        self.readers = graph.readers()
        self.values: dict[Var, list[Value]] = {}  # what each variable holds
        self.counters: dict[Var, Symbol] = {}  # loop variables that stand for a size
        self.statements: Block = []
        self.node: Node | None = None
        self._read_symbols = set(
            symbols(
                d for v in self.readers if v.sizes is not None for d in v.sizes.flat
            )
        )
        self._variables: dict[Value, Var] = {}
        self._unpinned: dict[Value, Var] = {}

    @property
    def origin(self) -> Origin:
        return self.node.origin if self.node else Origin("")

    @functools.cached_property
    def has_states(self) -> bool:
        """Whether the model is called step by step, as a decoder is for each token."""
        return bool(find_interface(self.graph).states)

    # Operands

    def tensor(self, value: Value) -> Expr:
        """The value as it crosses forward()'s boundary: a tensor, list, dict or None."""
        is_pinned = self.precision.is_pinned(self.node)
        if value in self._unpinned and not is_pinned:
            return self._unpinned[value]
        if value.sizes is not None:
            exprs = [self._element(value, dim) for dim in value.sizes.flat]
            dtype = torch_dtype(value.dtype) if value.dtype is DType.INT32 else None
            if value.rank == 0:
                return torch.full((), exprs[0], dtype=dtype, device=DEVICE)
            made = torch.tensor(exprs, dtype=dtype, device=DEVICE)
            return made if value.rank == 1 else made.reshape(*value.sizes.shape)
        if value.data is None:
            return self._variables[value]
        is_trained = is_weight(value)
        use = constant_name(value, self.node, is_weight=is_trained, is_pinned=is_pinned)
        member = self.members.tensor(
            value,
            self.origin.scope,
            use,
            trainable=is_trained and not is_pinned,
            beside=self.node.inputs if self.node else (),
        )
        return member.float() if self.precision.is_island(value) else member

    def optional(self, value: Value | None) -> Expr | None:
        return None if value is None else self.tensor(value)

    def is_number(self, value: Value) -> bool:
        """Whether `scalar` gives the value without reading a tensor."""
        is_complex = value.known is not None and value.known.dtype.kind == "c"
        return value.known is not None and value.known.size == 1 and not is_complex

    def operand(self, value: Value, beside: Value) -> Expr:
        """A Python number where that broadcasts with `beside` alike, else a tensor."""
        if self.is_number(value) and (value.rank or 0) <= (beside.rank or 0):
            return self.scalar(value)
        return self.tensor(value)

    def scalar(self, value: Value) -> Expr:
        """A one-element value as a Python number."""
        require_single(value)
        if value.sizes is not None:
            return self._element(value, value.sizes.item())
        if value.array is None:
            return self.tensor(value).item()
        number = python_values(value.array.reshape(()))
        if self.precision.follows(value) and abs(number) > 1e4:
            # A mask's fill value must not overflow in a narrower type.
            if abs(value.array.item()) == ml_dtypes.finfo(value.dtype.numpy).max:
                limits = torch.finfo(FLOAT_DTYPE)
                return limits.min if number < 0 else limits.max
        return Literal(number)

    def int(self, value: Value) -> Expr:
        require_single(value)
        if value.dims is not None:
            return size_expr(value.dims[0])
        if value.dtype.is_integer:
            return self.tensor(value).item()  # torch.export cannot trace int()
        return Name("int")(self.tensor(value))

    def int_list(self, value: Value) -> list[Expr] | None:
        """A vector as one Python int per element, or None if its length is unknown."""
        if value.dims is not None:
            return [size_expr(dim) for dim in value.dims]
        if (count := length(value)) is None:
            return None
        if count <= 1:
            return [self.int(value)] if count else []
        return list(self.unpack(self.ints(value), ["size"] * count, INT))

    def ints(self, value: Value) -> Expr:
        """A vector as a Python sequence of ints."""
        if value.dims is not None:
            return lift(tuple(map(size_expr, value.dims)))
        vector = self.tensor(value)
        return (vector if value.rank == 1 else vector.flatten()).tolist()

    def dim(self, dim: Dim) -> Expr:
        return size_expr(dim)

    def size(self, value: Value, axis: builtins.int) -> Expr:
        """The length of an axis, as a literal if it is fixed."""
        if value.shape is not None and isinstance(dim := value.dim(axis), builtins.int):
            return Literal(dim)
        return self.tensor(value).shape[axis]

    def dtype(self, value: Value) -> Expr:
        """The torch dtype that `value` has at run time, after any `model.to(dtype)`."""
        return (
            FLOAT_DTYPE if self.precision.follows(value) else torch_dtype(value.dtype)
        )

    def like(self, value: Value) -> dict[str, Expr]:
        """The keywords that make a new tensor with the dtype and device of `value`."""
        return {"dtype": self.dtype(value), "device": DEVICE}

    def wants(self, output: Value) -> bool:
        """Whether anything may read this output or its sizes."""
        if output in self.readers:
            return True
        return any(
            size.atom in self._read_symbols for _, size in output.dynamic_sizes()
        )

    def suggest(self, value: Value | None, name: str) -> None:
        """Offer a name for the variable that holds an operand."""
        if value and (var := self._variable(value)) and not var.hint:
            var.hint = name

    def _variable(self, value: Value) -> Var | None:
        return self._unpinned.get(value) or self._variables.get(value)

    def _hint(self, value: Value) -> str:
        var = self._variable(value)
        return var.hint if var else ""

    def _element(self, value: Value, dim: Dim) -> Expr:
        return truth_expr(dim) if value.dtype is DType.BOOL else size_expr(dim)

    # Members and helpers

    def layer(
        self,
        init: Expr,
        hint: str = "",
        /,
        **weights: Value | Weight | TensorData | None,
    ) -> Expr | None:
        """A submodule built by `init`, with a weight for each key of its state_dict.

        None if a weight is computed, is tied to another layer, or had another key in the
        original checkpoint: then use a function.
        """
        stored = {}
        for key, weight in weights.items():
            if isinstance(weight, Value):
                if weight.data is None:
                    return None
                stored[key] = Weight.of(weight)
            elif weight is not None:
                stored[key] = weight if isinstance(weight, Weight) else Weight(weight)
        sources = [weight.source for weight in stored.values() if weight.source]
        is_builtin = init.parts[0].parts == (nn,)
        if is_builtin and self.node and self.precision.is_island(self.node.output):
            if any(map(self.precision.is_island, sources)):
                return None  # `model.to(dtype)` would leave the layer unlike its input
        if not self.checkpoint.fits((key, w.source) for key, w in stored.items()):
            return None
        hint = hint or layer_name(init)
        return self.members.layer(init, stored, self.origin.scope, hint)

    def buffer(self, data: TensorData, hint: str) -> Expr:
        """A table that the emitter made, kept in the weights file."""
        return self.members.buffer(data, self.origin.scope, hint)

    def attribute(self, init: Any, hint: str) -> Expr:
        """A plain attribute that is built once, in `__init__`."""
        return self.members.attribute(lift(init), self.origin.scope, hint)

    def helper(self, name: str) -> Expr:
        """A function or class of codegen/runtime, which is copied into the file."""
        return helpers.use(name)

    # Statements

    def emit(self, statement: Statement) -> None:
        statement.node = self.node
        self.statements.append(statement)

    def let(self, expr: Any, hint: str = "", annotation: Annotation = TENSOR) -> Expr:
        """A variable for an expression that is used more than once."""
        expr = lift(expr)
        if not expr.parts:
            return expr
        var = Var(hint, annotation)
        self.emit(Assign(var, expr))
        return var

    def unpack(
        self,
        expr: Expr,
        hints: builtins.int | Sequence[str],
        annotation: Annotation = TENSOR,
    ) -> list[Var]:
        """One variable per item of a tuple: `hints` is their count, or their names."""
        names = [""] * hints if isinstance(hints, builtins.int) else hints
        targets = [Var(hint, annotation) for hint in names]
        self.emit(Assign(tuple(targets), expr))
        return targets

    def bind(self, value: Value, expr: Expr) -> None:
        """Let `expr` stand for `value` from here on."""
        if not isinstance(expr, Var):
            self.emit(Assign(var := Var(result_hint(self.node, self._hint)), expr))
            expr = var
        expr.annotation = annotation(value.type)
        self._variables[value] = expr
        self.values.setdefault(expr, []).append(value)
        readers = self.readers.get(value, ())
        if value in self.precision.pinned and not all(
            map(self.precision.is_pinned, readers)
        ):
            self._unpinned[value] = cast = Var(expr.hint, TENSOR)
            self.emit(Assign(cast, expr.to(FLOAT_DTYPE)))
            self.values[cast] = [Value(value.type)]

    @contextlib.contextmanager
    def block(self) -> Iterator[Block]:
        """Collect what is emitted meanwhile, as the body of an `if` or a loop."""
        outer, self.statements = self.statements, []
        try:
            yield self.statements
        finally:
            self.statements = outer
