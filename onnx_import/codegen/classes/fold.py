"""Merge instances with the same code, from the leaves of the tree to its root."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from onnx_import.codegen.classes.bundles import bundle, splice_results
from onnx_import.codegen.classes.construct import (
    container,
    defer_to_sequential,
    initializer,
    is_worth_a_class,
    sequential_initializer,
)
from onnx_import.codegen.classes.definitions import Class, Instance
from onnx_import.codegen.classes.families import Family, Unit, families, parts_of
from onnx_import.codegen.classes.growing import grow_lists
from onnx_import.codegen.classes.items import unify_items
from onnx_import.codegen.classes.literals import split_sizes
from onnx_import.codegen.classes.loops import roll_loops
from onnx_import.codegen.classes.parameters import Columns, call_with, parametrize
from onnx_import.codegen.classes.shapes import Values, describe_modules
from onnx_import.codegen.classes.signatures import as_function, share_variables
from onnx_import.codegen.classes.tidy import tidy_initializer
from onnx_import.codegen.classes.variants import unify_activation_layers, unify_variants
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


def fold(
    model: Module, class_name: str, reserved: Iterable[str], values: Values
) -> list[Class | Function]:
    """The file's definitions, each after those that it uses. The last is the model."""
    return _Folder(model, class_name, reserved, values).definitions()


class _Folder:
    def __init__(
        self, model: Module, class_name: str, reserved: Iterable[str], values: Values
    ) -> None:
        self.model, self.class_name = model, class_name
        self.values = values
        self.names = GlobalNames([*reserved, class_name])
        routines = (routine for root in model.routines for routine in root.walk())
        self.calls = {c: s for routine in routines for s, c in routine.calls.items()}
        self.constructors: dict[Unit, Expr] = {}
        self.bundled: dict[Statement, Block] = {}  # what replaces each call
        self.defined: dict[Unit, Class | Function] = {}

    def definitions(self) -> list[Class | Function]:
        defer_to_sequential(self.model)
        for family in families(self.model):
            self._fold_family(family)
        definitions: dict[Class | Function, None] = {}
        units: dict[object, list[Unit]] = {}
        for unit, definition in self.defined.items():
            units.setdefault(definition, []).append(unit)

        def add(unit: Unit) -> None:
            """After what any instance of its class uses."""
            definition = self.defined.get(unit)
            for twin in units.pop(definition, []) if definition else [unit]:
                for part in parts_of(twin):
                    add(part)
            if definition:
                definitions.setdefault(definition)

        add(self.model)
        return list(definitions)

    def _restructure(self, routine: Routine) -> None:
        """Roll loops, once all that the routine calls has its final form."""
        for block in [routine.body, *(b for s in walk(routine.body) for b in s.blocks)]:
            block[:] = [new for s in block for new in self.bundled.get(s, [s])]
        grow_lists(routine)
        if routine.module is self.model:
            roll_loops(routine.body, routine.calls)
            splice_results(routine)
        elif routine.module is not None:
            roll_loops(routine.body, routine.calls)
            self.bundled[self.calls[routine]] = bundle(routine, self.calls[routine])

    def _fold_family(self, family: Family) -> None:
        units = family.units
        unify_activation_layers(units)
        instances = [
            Instance(u, functions) for u in units if (functions := self._code(u))
        ]
        if len(variants := _alike(instances)) > 1:
            unify_variants(variants)
            plain = [each for each in instances if each.unit in self.constructors]
            if family.are_bodies and plain:
                unify_items(plain)
            variants = _alike(instances)
        # The most common variant gets the plain name.
        for group in sorted(variants, key=len, reverse=True):
            is_plain = group[0].unit in self.constructors
            if not is_plain or is_worth_a_class(group, are_bodies=family.are_bodies):
                self._define(group)

    def _code(self, unit: Unit) -> list[Function]:
        """Nothing for a container that needs no class."""
        if isinstance(unit, Routine):
            return [as_function(unit)]
        if unit is self.model or not (plain := container(unit, self.constructors)):
            return self._methods(unit)
        self.constructors[unit] = plain
        function = sequential_initializer(plain)
        return [function] if function else []

    def _methods(self, module: Module) -> list[Function]:
        """`__init__`, and one method for each different way in which it is called."""
        methods: dict[Hashable, Function] = {}
        for routine in module.routines:
            self._restructure(routine)
            function = as_function(routine)
            code = Skeleton().add_function(function).exact_key
            first = methods.setdefault(
                routine if module is self.model else code, function
            )
            if first is not function:
                _succeed(first, function)
            if first.name != function.name:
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

    def _define(self, group: Sequence[Instance]) -> None:
        units = [instance.unit for instance in group]
        instances = [instance.functions for instance in group]
        first, functions = units[0], instances[0]
        if len(group) > 1 and functions[-1].name != "__init__":
            split_sizes([instance[-1] for instance in instances])
        if first is not self.model:
            for position, function in enumerate(functions):
                share_variables(
                    function, [instance[position] for instance in instances]
                )
        for instance in instances[1:]:
            for function, other in zip(functions, instance):
                _succeed(function, other)
        columns = list(zip(*(each.skeleton().literals for each in group)))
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
            methods,
            columns,
            [*MODULE_ATTRIBUTES, *(name for m in modules for name in m.children)],
        )
        is_model = first is self.model
        name = self.class_name if is_model else self.names.for_class(modules, methods)
        is_numbered = any(child.isdigit() for child in first.children)
        has_children = any(module.children for module in modules)
        base = nn.Sequential if is_numbered else nn.Module
        definition = Class(name, base, methods if has_children else methods[1:])
        tidy_initializer(methods[0])
        if not is_model:
            definition.docstring = describe_modules(modules, parameters, self.values)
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


def _alike(instances: list[Instance]) -> list[list[Instance]]:
    """Those with the same code, apart from its literals."""
    groups: dict[Hashable, list[Instance]] = {}
    for instance in instances:
        is_class = isinstance(instance.unit, Module)
        names = tuple(function.name for function in instance.functions if is_class)
        groups.setdefault((names, instance.skeleton().key), []).append(instance)
    return list(groups.values())


def _succeed(kept: Function, dropped: Function) -> None:
    for statement, twin in zip(walk(kept.body), walk(dropped.body)):
        twin.successor = statement
