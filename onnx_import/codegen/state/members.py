"""The layers, parameters and buffers of a model, and which of them holds each weight."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy

from onnx_import.codegen.dtypes import carried, torch_dtype
from onnx_import.codegen.python.expr import Attribute, Call, Expr, Literal, Name
from onnx_import.codegen.python.placeholders import Reference
from onnx_import.codegen.python.symbols import nn, np
from onnx_import.codegen.state import initial
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Role, Value
from onnx_import.ir.core.origin import Scope, without_call_numbers
from onnx_import.ir.core.weight_names import is_checkpoint_key, module_path

MAX_COPIED = 1024  # exporters merge equal constants up to this many elements
MAX_OPERANDS = 8  # of a layer


@dataclass(frozen=True)
class Weight:
    """A tensor as a layer stores it."""

    data: TensorData
    source: Value | None = None  # the ONNX constant that it was made from
    restore: Callable[[Expr], Expr] | None = (
        None  # gives `source` back, for other readers
    )

    is_buffer: bool = False  # its layer never trains it

    def tied_to(self, data: TensorData) -> Weight:
        return dataclasses.replace(self, data=self.data.tied_to(data))

    @classmethod
    def of(cls, value: Value) -> Weight:
        assert value.data is not None
        return cls(value.data, value, lambda stored: stored)


@dataclass(eq=False)
class Member:
    """An attribute of some module."""

    init: Expr
    hint: str
    scope: Scope  # of its first use
    weights: dict[str, Weight] = field(default_factory=dict)  # by key; "" for a tensor
    is_layer: bool = False
    original_name: str = ""  # its dotted path in the checkpoint, if the file tells
    comment: str = ""
    is_copyable: bool = False  # a small constant, of which each module may have its own
    is_attached: bool = (
        False  # an outer module builds it, and not the one that holds it
    )

    @property
    def parameters(self) -> list[str]:
        """The keys of the weights that it would train."""
        return [
            key
            for key, weight in self.weights.items()
            if weight.data.dtype.is_trainable and not weight.is_buffer
        ]

    def stand_for(self, weights: Mapping[str, Weight]) -> Reference:
        """Serve one more use, whose equal weights `update` must then write too."""
        for key, weight in weights.items():
            self.weights[key] = self.weights[key].tied_to(carried(weight.data))
        return Reference(self)


class Members:
    def __init__(self, twins: Mapping[Value, Value]) -> None:
        """`twins` has the constant that stands for each copy in another file."""
        self._twins = twins
        self.all: list[Member] = []
        self._holders: dict[Value, tuple[Member, str]] = {}
        self._layers: dict[tuple[Scope, str], list[Member]] = {}
        self._made: dict[object, Member] = {}

    def _first(self, value: Value) -> Value:
        return self._twins.get(value, value)

    def _add(self, member: Member) -> Reference:
        self.all.append(member)
        for key, weight in member.weights.items():
            if weight.source is not None:
                self._holders.setdefault(weight.source, (member, key))
        return Reference(member)

    def layer(
        self, init: Expr, weights: Mapping[str, Weight], scope: Scope, hint: str
    ) -> Expr | None:
        """None if another member holds one of the weights, which must stay tied."""
        init = _with_dtype(init, weights)
        weights = {
            key: dataclasses.replace(w, source=w.source and self._first(w.source))
            for key, w in weights.items()
        }
        sources = {key: w.source for key, w in weights.items() if w.source is not None}
        held = [self._holders[s][0] for s in sources.values() if s in self._holders]
        mergeable = all(
            _may_be_merged(s) for s in sources.values() if s in self._holders
        )
        for member in held:
            if _is_same_layer(member, init, weights):
                if not (mergeable and _are_distinct_modules(member.scope, scope)):
                    return member.stand_for(weights)
        new_names = [
            module_path(source.name).rpartition(".")[0]
            for source in sources.values()
            if source not in self._holders and is_checkpoint_key(source.name)
        ]
        # Exporters store the weights of a shared layer anew for each call.
        calls = self._layers.setdefault(
            (without_call_numbers(scope), init.render({})), []
        )
        for first in calls[:4] if scope and not new_names else ():
            if _holds(first, weights):
                return first.stand_for(weights)
        if not mergeable:
            return None
        stored = {
            k: dataclasses.replace(w, data=carried(w.data)) for k, w in weights.items()
        }
        member = Member(init, hint, scope, stored, True, next(iter(new_names), ""))
        calls.append(member)
        return self._add(member)

    def _holder(
        self, value: Value, beside: Sequence[Value]
    ) -> tuple[Member | None, str]:
        """Of the layers that hold a merged bias, the one that holds its kernel too."""
        for other in beside[:MAX_OPERANDS]:
            if other != value and other in self._holders:
                member, _ = self._holders[other]
                for key, weight in member.weights.items():
                    if weight.source == value:
                        return member, key
        return self._holders.get(value, (None, ""))

    def tensor(
        self,
        value: Value,
        scope: Scope,
        use: str,
        *,
        trainable: bool,
        beside: Sequence[Value] = (),
    ) -> Expr:
        """A constant as a tensor. `use` says what it is for, such as "bias".

        `beside` are the operands of the node that reads it.
        """
        data, value = value.data, self._first(value)
        assert data is not None
        member, key = self._holder(value, beside)
        if member is not None:
            is_copy = _may_be_merged(value) and _are_distinct_modules(
                member.scope, scope
            )
            held = member.weights[key]
            if (restore := held.restore) and not is_copy:
                member.weights[key] = held.tied_to(_as_held(data, held))
                holder: Expr = Reference(member)
                for part in filter(None, key.split(".")):
                    holder = Attribute(part, [holder])
                return restore(holder)
        is_filler = not data.size and value.role is Role.CONSTANT
        is_named = is_checkpoint_key(value.name) and member is None and not is_filler
        name = module_path(value.name) if is_named else ""
        if data.dtype is DType.STRING:
            return self._once(value, {}, lambda: _strings(data, scope))
        weight = Weight(carried(data), value, lambda stored: stored)
        if trainable:
            init = initial.fresh_parameter(data, use)
            parameter = Member(init, use, scope, {"": weight}, original_name=name)
            if member is None:
                return self._add(parameter)
            return self._once((value, scope), {"": weight}, lambda: parameter)
        if name or data.size > MAX_COPIED:
            return self._add(_buffer(weight, use, scope, name))
        contents = (data.dtype, data.shape, data.read().tobytes())
        return self._once(
            contents,
            {"": weight},
            lambda: _buffer(weight, use, scope, is_copyable=True),
        )

    def buffer(self, data: TensorData, scope: Scope, hint: str) -> Expr:
        return self._add(_buffer(Weight(carried(data)), hint, scope))

    def attribute(self, init: Expr, scope: Scope, hint: str) -> Expr:
        return self._add(Member(init, hint, scope))

    def _once(
        self, key: object, weights: Mapping[str, Weight], make: Callable[[], Member]
    ) -> Expr:
        if key not in self._made:
            self._made[key] = make()
            self.all.append(self._made[key])
        return self._made[key].stand_for(weights)


def _as_held(data: TensorData, held: Weight) -> TensorData:
    """Another reading of the constant that `held` was made from, in the same layout."""
    assert held.source and held.source.data
    later = held.data.steps[len(held.source.data.steps) :]
    return functools.reduce(TensorData.then, later, data)


def _buffer(
    weight: Weight,
    hint: str,
    scope: Scope,
    name: str = "",
    *,
    is_copyable: bool = False,
) -> Member:
    member = Member(
        nn.Buffer,
        hint,
        scope,
        {"": weight},
        original_name=name,
        is_copyable=is_copyable,
    )
    make_buffer(member)
    return member


def make_buffer(member: Member) -> None:
    weight = member.weights[""]
    contents = initial.exact_contents(weight.data)
    member.init = nn.Buffer(contents or initial.placeholder(weight.data))
    member.comment = "" if contents else "Filled from the file."
    member.weights = {"": dataclasses.replace(weight, is_buffer=True)}


def _strings(data: TensorData, scope: Scope) -> Member:
    init = np.array(Literal(data.read().tolist()), dtype=Name("object"))
    return Member(
        init.reshape(data.shape) if data.size == 0 else init, "strings", scope
    )


def _with_dtype(init: Expr, weights: Mapping[str, Weight]) -> Expr:
    """Give a torch.nn layer the float type of its weights."""
    dtype = next(
        (w.data.dtype for w in weights.values() if w.data.dtype.is_float), None
    )
    assert isinstance(init, Call)
    if (
        dtype in (None, DType.FLOAT32)
        or init.parts[0].parts != (nn,)
        or "dtype" in init.label
    ):
        return init
    assert dtype is not None
    return Call((*init.label, "dtype"), [*init.parts, torch_dtype(dtype)])


def _is_same_layer(member: Member, init: Expr, weights: Mapping[str, Weight]) -> bool:
    def summary(of: Mapping[str, Weight]) -> dict[str, object]:
        return {
            key: w.source and (w.source, list(map(str, w.data.steps)))
            for key, w in of.items()
        }

    is_comparable = member.is_layer and summary(member.weights) == summary(weights)
    return is_comparable and member.init.render({}) == init.render({})


def _holds(member: Member, weights: Mapping[str, Weight]) -> bool:
    """Whether the contents are equal, and varied enough for that to be no chance."""
    if member.weights.keys() != weights.keys():
        return False
    is_telling = False
    for key, weight in weights.items():
        array, held = weight.data.read(), member.weights[key].data.read()
        if array.dtype != held.dtype or not numpy.array_equal(array, held):
            return False
        is_telling = is_telling or bool(array.size and (array != array.flat[0]).any())
    return is_telling


def _may_be_merged(value: Value) -> bool:
    """Whether sharing may come from an exporter that stores equal constants once."""
    data = value.data
    if data is None or data.size > 4 * MAX_COPIED:
        return False
    return (
        sum(dim > 1 for dim in data.shape) <= 1 or len(numpy.unique(data.read())) == 1
    )


def _are_distinct_modules(first: Scope, second: Scope) -> bool:
    """Only the dynamo exporter, which names classes, gives each module one scope."""
    named = all(
        s and s[-1].class_name and not s[-1].is_function for s in (first, second)
    )
    return named and first != second
