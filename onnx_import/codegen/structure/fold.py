from onnx_import.codegen.names import nn
from onnx_import.codegen.python.expr import Attribute, Name
from onnx_import.codegen.python.statements import Assign, Evaluate, Function
from onnx_import.codegen.structure.classes import Class


def fold(root, class_name):  # type: ignore
    body = [Evaluate(Attribute("__init__", [Name("super")()])())]
    for path, member in root.module.members():
        body.append(Assign(root.module.access(path), member.init))
        body[-1].comment = member.comment
    methods = [Function("__init__", [], body)] if len(body) > 1 else []
    return [
        Class(
            class_name,
            nn.Module,
            [*methods, Function("forward", root.parameters, root.body)],
        )
    ]
