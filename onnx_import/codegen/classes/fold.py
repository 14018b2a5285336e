"""Merge instances with the same code, from the leaves of the tree to its root."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from onnx_import.codegen.classes.bundles import bundle, splice_results
from onnx_import.codegen.classes.construct import (
    container,
    defer_to_sequential,
    initializer,
    sequential_initializer,
)
from onnx_import.codegen.classes.definitions import Class
from onnx_import.codegen.classes.loops import roll_loops
from onnx_import.codegen.classes.parameters import Columns, call_with, parametrize
from onnx_import.codegen.classes.signatures import as_function, share_variables
from onnx_import.codegen.naming.classes import GlobalNames
from onnx_import.codegen.python.expr import Attribute, Expr
from onnx_import.codegen.python.skeleton import Skeleton
from onnx_import.codegen.python.statements import (
    Block,
    Function,
    Statement,
    walk,
)
from onnx_import.codegen.python.symbols import nn
from onnx_import.codegen.state.tree import MODULE_ATTRIBUTES, Module, Routine

Unit = Module | Routine  # what becomes a class, or a plain function


def fold(
    root: Routine, class_name: str, reserved: Iterable[str]
) -> list[Class | Function]:
    """The file's definitions, each after those that it uses. The last is the model."""
    return _Folder(root, class_name, reserved).definitions()


class _Folder:
    def __init__(self, root: Routine, class_name: str, reserved: Iterable[str]) -> None:
        assert root.module is not None
        self.root, self.model, self.class_name = root, root.module, class_name
        self.names = GlobalNames([*reserved, class_name])
        self.calls = {c: s for routine in root.walk() for s, c in routine.calls.items()}
        self.constructors: dict[Unit, Expr] = {}
        self.bundled: dict[Statement, Block] = {}  # what replaces each call
        self.defined: dict[Unit, Class | Function] = {}

    def definitions(self) -> list[Class | Function]:
        defer_to_sequential(self.model)
        heights: dict[Unit, int] = {}
        self._measure(self.model, heights)
        by_height: dict[int, list[Unit]] = {}
        for unit, height in heights.items():
            by_height.setdefault(height, []).append(unit)
        for height in sorted(by_height):
            self._fold_units(by_height[height])
        return list(
            dict.fromkeys(self.defined[u] for u in heights if u in self.defined)
        )

    def _restructure(self, routine: Routine) -> None:
        """Roll loops, once all that the routine calls has its final form."""
        for block in [routine.body, *(b for s in walk(routine.body) for b in s.blocks)]:
            block[:] = [new for s in block for new in self.bundled.get(s, [s])]
        if routine is self.root:
            roll_loops(routine.body, routine.calls)
            splice_results(routine)
        elif routine.module is not None:
            roll_loops(routine.body, routine.calls)
            self.bundled[self.calls[routine]] = bundle(routine, self.calls[routine])

    def _measure(self, unit: Unit, heights: dict[Unit, int]) -> int:
        routines = unit.routines if isinstance(unit, Module) else [unit]
        parts: list[Unit] = [
            c for r in routines for c in r.calls.values() if not c.module
        ]
        if isinstance(unit, Module):
            parts += [
                child for child in unit.children.values() if isinstance(child, Module)
            ]
        heights[unit] = 1 + max(
            (self._measure(part, heights) for part in parts), default=0
        )
        return heights[unit]

    def _fold_units(self, units: list[Unit]) -> None:
        alike: dict[Hashable, list[tuple[Unit, list[Function], Skeleton]]] = {}
        for unit in units:
            if isinstance(unit, Routine):
                functions, kind = [as_function(unit)], ""
            elif unit is not self.model and (
                plain := container(unit, self.constructors)
            ):
                self.constructors[unit] = plain
                if (function := sequential_initializer(plain)) is None:
                    continue
                functions, kind = [function], f"sequential {unit.class_hint}"
            else:
                functions, kind = self._methods(unit), f"class {unit.class_hint}"
            skeleton = Skeleton()
            for function in functions:
                skeleton.add_function(function)
            names = tuple(function.name for function in functions) if kind else ()
            alike.setdefault((kind, names, skeleton.key), []).append(
                (unit, functions, skeleton)
            )
        # The most common variant gets the plain name.
        for group in sorted(alike.values(), key=len, reverse=True):
            # A Sequential that occurs once or twice is spelled out where it is used.
            if len(group) > 2 or group[0][0] not in self.constructors:
                self._define(*zip(*group))

    def _methods(self, module: Module) -> list[Function]:
        """`__init__`, and one method for each different way in which it is called."""
        methods: dict[Hashable, Function] = {}
        for routine in module.routines:
            self._restructure(routine)
            function = as_function(routine)
            first = methods.setdefault(
                Skeleton().add_function(function).exact_key, function
            )
            if first is not function:
                _succeed(first, function)
                call = self.calls[routine].value
                assert call is not None
                instance = call.parts[0].parts[0]
                method = (
                    instance
                    if first.name == "forward"
                    else Attribute(first.name, [instance])
                )
                self.calls[routine].value = call.with_parts([method, *call.parts[1:]])
        return [initializer(module, self.constructors), *methods.values()]

    def _define(
        self,
        units: Sequence[Unit],
        instances: Sequence[list[Function]],
        skeletons: Sequence[Skeleton],
    ) -> None:
        first, functions = units[0], instances[0]
        if first is not self.model:
            for position, function in enumerate(functions):
                share_variables(
                    function, [instance[position] for instance in instances]
                )
        for instance in instances[1:]:
            for function, other in zip(functions, instance):
                _succeed(function, other)
        columns = list(zip(*(skeleton.literals for skeleton in skeletons)))
        if isinstance(first, Module):
            modules = [unit for unit in units if isinstance(unit, Module)]
            self._define_class(modules, functions, columns)
        else:
            routines = [unit for unit in units if isinstance(unit, Routine)]
            self._define_function(routines, functions[0], columns)

    def _define_class(
        self, modules: list[Module], methods: list[Function], columns: Columns
    ) -> None:
        first = modules[0]
        parameters = parametrize(
            methods, columns, [*MODULE_ATTRIBUTES, *first.children]
        )
        is_model = first is self.model
        name = self.class_name if is_model else self.names.for_class(modules, methods)
        is_numbered = any(child.isdigit() for child in first.children)
        base = nn.Sequential if is_numbered else nn.Module
        definition = Class(name, base, methods if first.children else methods[1:])
        for index, module in enumerate(modules):
            self.defined[module], module.class_name = definition, name
            self.constructors[module] = call_with(name, [], parameters, index)

    def _define_function(
        self, routines: list[Routine], function: Function, columns: Columns
    ) -> None:
        parameters = parametrize([function], columns, [])
        function.name = self.names.for_function(function.name)
        for index, routine in enumerate(routines):
            self.defined[routine], call = function, self.calls[routine]
            assert call.value is not None
            call.value = call_with(
                function.name, call.value.parts[1:], parameters, index
            )


def _succeed(kept: Function, dropped: Function) -> None:
    for statement, twin in zip(walk(kept.body), walk(dropped.body)):
        twin.successor = statement
