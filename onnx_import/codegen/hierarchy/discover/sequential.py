"""Turn the weightless steps of a Sequential back into layers, so that it stays one."""

from __future__ import annotations

import re
from collections import Counter

from onnx_import.codegen.hierarchy.dataflow import Dataflow, origin_of
from onnx_import.codegen.hierarchy.discover.scopes import Stacks, path_of
from onnx_import.codegen.naming.roles import is_activation
from onnx_import.codegen.python.expr import Attribute, Call, Expr, Literal, Var
from onnx_import.codegen.python.namespace import pascal_case
from onnx_import.codegen.python.placeholders import Reference
from onnx_import.codegen.python.statements import Statement
from onnx_import.codegen.python.symbols import F, nn
from onnx_import.codegen.state.members import Member

# Functions whose layer takes the same arguments, apart from the tensor.
_LAYERS = {
    **{name: name.upper() for name in ("elu", "celu", "selu", "gelu")},
    **{"relu": "ReLU", "relu6": "ReLU6", "leaky_relu": "LeakyReLU", "silu": "SiLU"},
    "interpolate": "Upsample",
}
_SAME_NAME = re.compile(
    r"hard(swish|sigmoid|tanh)|mish|soft(plus|max)|log_softmax|sigmoid|tanh|dropout|pixel_shuffle"
    r"|(max|avg|adaptive_avg)_pool\dd"
)


def restore_layers(flow: Dataflow, stacks: Stacks) -> None:
    sizes = Counter(
        stack[:end] for stack in stacks.values() for end in range(len(stack) + 1)
    )
    for statement, stack in stacks.items():
        is_step = stack and stack[-1].path[:-1] == path_of(stack[:-1])
        if not (is_step and stack[-1].path[-1].isdigit() and sizes[stack] == 1):
            continue
        if init := as_layer(statement):
            hint = "activation" if is_activation(statement) else "layer"
            member = Member(init, hint, origin_of(statement).scope, is_layer=True)
            statement.value = Reference(member)(*statement.read())
            flow.members[statement] = [member]
            flow.member_users[member] = [statement]


def as_layer(statement: Statement) -> Expr | None:
    """The constructor of the torch.nn layer that does what a weightless statement does."""
    call = statement.value
    if not (type(statement.target) is Var and isinstance(call, Call)):
        return None
    function, arguments = call.parts[0], call.arguments()
    if not isinstance(function, Attribute):
        return None
    owner, name = function.parts[0], function.label
    x = arguments.pop(0)[1] if owner is F and arguments else owner
    arguments = [(key, value) for key, value in arguments if key != "training"]
    if not isinstance(x, Var) or not all(isinstance(v, Literal) for _, v in arguments):
        return None
    positional = [value for key, value in arguments if key is None]
    if name == "flatten" and [value.label for value in positional] == [1]:
        return nn.Flatten()
    if any(key == "antialias" for key, _ in arguments):
        return None
    if name not in _LAYERS and not _SAME_NAME.fullmatch(name):
        return None
    layer = getattr(nn, _LAYERS.get(name, pascal_case(name)))
    return layer(*positional, **{key: value for key, value in arguments if key})
