"""The tree of module instances, and the routines that run in them."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from onnx_import.codegen.python.expr import Attribute, Expr, Names, Var
from onnx_import.codegen.python.statements import Block, Statement
from onnx_import.codegen.python.symbols import SELF
from onnx_import.codegen.state.members import Member

Path = tuple[str, ...]

# What nn.Module and the generated classes use themselves.
MODULE_ATTRIBUTES = frozenset(
    """
    T_destination add_module apply bfloat16 buffers call_super_init children compile cpu
    cuda double dump_patches eval extra_repr float forward from_pretrained get_buffer
    get_extra_state get_parameter get_submodule half ipu load_state_dict modules mtia
    named_buffers named_children named_modules named_parameters parameters
    register_backward_hook register_buffer register_forward_hook
    register_forward_pre_hook register_full_backward_hook
    register_full_backward_pre_hook register_load_state_dict_post_hook
    register_load_state_dict_pre_hook register_module register_parameter
    register_state_dict_post_hook register_state_dict_pre_hook requires_grad_
    set_extra_state set_submodule share_memory state_dict to to_empty train training
    type xpu zero_grad
    """.split()
)


class Position(NamedTuple):
    index: int  # type: ignore[assignment]
    length: int | None  # of the list, if it holds nothing but numbered children


class Item(Expr):
    """The child at the Position in its label. That is no literal, so never an argument."""

    __slots__ = ()

    def render(self, names: Names) -> str:
        return f"{self.parts[0].render(names)}[{self.label.index}]"


@dataclass(eq=False)
class Module:
    """One instance. Without routines it only holds its children."""

    path: Path = ()
    class_hint: str = ""  # the original class's name, if the file has it
    role: str = ""  # what its wiring shows it to be
    children: dict[str, Module | Member] = field(default_factory=dict)
    routines: list[Routine] = field(default_factory=list)
    class_name: str = ""  # of its generated class; containers have none
    # Layers further inside that only this module calls, so that it also builds them.
    attached: dict[Path, Member] = field(default_factory=dict)

    @functools.cached_property
    def length(self) -> int | None:
        """Its length as a list, if all its children are numbered."""
        if self.children and all(name.isdigit() for name in self.children):
            return max(map(int, self.children)) + 1
        return None

    def members(self) -> Iterator[tuple[Path, Member]]:
        for name, child in self.children.items():
            if isinstance(child, Module):
                yield from child.members()
            else:
                yield (*self.path, name), child

    def access(self, path: Path) -> Expr | None:
        """How this module's code reaches `path`, if it lies inside."""
        if path[: len(self.path)] != self.path:
            return None
        expr: Expr = SELF
        holder: Module | Member | None = self
        for name in path[len(self.path) :]:
            module = holder if isinstance(holder, Module) else None
            if name.isdigit():
                expr = Item(
                    Position(int(name), module.length if module else None), [expr]
                )
            else:
                expr = Attribute(name, [expr])
            holder = module and module.children[name]
        return expr


@dataclass(eq=False)
class Routine:
    """Statements that become a method, or a plain function if there is no module."""

    name: str
    module: Module | None
    body: Block
    parameters: list[Var] = field(default_factory=list)
    results: list[Expr] = field(default_factory=list)
    arguments: list[Expr] = field(default_factory=list)  # what the caller passes
    calls: dict[Statement, Routine] = field(default_factory=dict)

    def walk(self) -> Iterator[Routine]:
        """Every routine, each after those that it calls."""
        for callee in self.calls.values():
            yield from callee.walk()
        yield self
