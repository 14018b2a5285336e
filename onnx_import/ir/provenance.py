"""What exporters leave in a file about the original modules and their weights."""

from __future__ import annotations

import functools
import re

import onnx

from onnx_import.ir.data import TensorData
from onnx_import.ir.graph import Role
from onnx_import.ir.limits import MAX_FOLDED_ELEMENTS
from onnx_import.ir.origin import Frame, Scope

MAX_SCOPE_DEPTH = 24
_QUOTED = re.compile(r"'([^']*)'")
_SIGNATURE_LINE = re.compile(r": (PARAMETER|BUFFER) target='([^']*)'")
_DOTTED = re.compile(r"[A-Za-z_]\w*(\.\w+)+|\d+(\.\w+)*\.[A-Za-z_]\w*", re.ASCII)
_GENERATED = re.compile(
    r"constant|\btmp_?\d|^p2o\.|\.\d+$|_output_\d|weight_bias$", re.IGNORECASE
)
_BUFFER = re.compile(r"inv_freq|(cos|sin)_cache|running_(mean|var)|\bpe$|mask$")
_SPOX_BRANCH = re.compile(
    r"^If_(?:0|(\d+))_(then|else)_branch__(?:Inline_0__)?(?=(/)?)"
)


def module_path(name: str) -> str:
    """A node's or weight's name, with the prefix that spox gives a branch as one level."""
    if found := _SPOX_BRANCH.match(name):
        number, side, slash = found.groups("")
        level = f"{side}_branch{number}"
        return (f"/{level}" if slash else f"{level}.") + name[found.end() :]
    return name


def is_weight_name(name: str) -> bool:
    """Whether a name looks like a checkpoint key rather than an exporter's invention."""
    if name in ("weight", "bias"):
        return True
    return bool(_DOTTED.fullmatch(name)) and (
        not _GENERATED.search(name) or bool(re.search(r"(weight|bias)e?s?\.\d+$", name))
    )


def is_checkpoint_key(name: str) -> bool:
    """Whether a weight's name is a path in a module tree. Paddle's are only numbered."""
    return is_weight_name(name) and not re.search(r"\.[wb]_\d+$", name)


class Provenance:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.from_pytorch = model.producer_name == "pytorch"
        signature = next(
            (
                entry.value
                for entry in model.graph.metadata_props
                if entry.key == "pkg.torch.export.ExportedProgram.graph_signature"
            ),
            "",
        )
        self.declared = {
            name: Role[kind] for kind, name in _SIGNATURE_LINE.findall(signature)
        }

    def role(self, name: str, data: TensorData, *, in_node: bool) -> Role:
        if not data.dtype.is_trainable:
            return Role.CONSTANT
        if name in self.declared:
            return self.declared[name]
        if is_weight_name(name):
            return Role.BUFFER if _BUFFER.search(name) else Role.PARAMETER
        # PyTorch writes weights as initializers, and the code's own numbers as nodes.
        from_code = in_node and self.from_pytorch and data.size <= MAX_FOLDED_ELEMENTS
        return Role.CONSTANT if from_code or data.size <= 1 else Role.UNKNOWN

    def scope(self, node: onnx.NodeProto) -> Scope:
        if node.metadata_props:
            entries = {entry.key: entry.value for entry in node.metadata_props}
            if paths := entries.get("pkg.torch.onnx.name_scopes"):
                classes = entries.get("pkg.torch.onnx.class_hierarchy", "")
                # The last entry of each list is the operator itself.
                return _dynamo_scope(
                    paths.rpartition(",")[0], classes.rpartition(",")[0]
                )
        name = node.name
        if isinstance(name, str) and (name := module_path(name)).startswith("/"):
            return _torchscript_scope(name.rpartition("/")[0])
        return ()


@functools.lru_cache(maxsize=4096)
def _dynamo_scope(paths: str, classes: str) -> Scope:
    frames: list[Frame] = []
    parent = ""
    for path, kind in zip(_QUOTED.findall(paths), _QUOTED.findall(classes)):
        if not path or path == parent or path.startswith("_empty_nn_module_stack"):
            continue
        # A module may be called by one that does not hold it.
        while frames and not path.startswith(f"{parent}."):
            parent = parent.removesuffix(frames.pop().name).removesuffix(".")
        name = path.removeprefix(f"{parent}.") if parent else path
        frames.append(Frame(name, kind.rpartition(".")[2]))
        parent = path
    return tuple(frames[:MAX_SCOPE_DEPTH])


@functools.lru_cache(maxsize=4096)
def _torchscript_scope(path: str) -> Scope:
    frames = []
    parent = ""
    for part in filter(None, path.split("/")):
        # The children of a Sequential repeat its name: /layer1/layer1.0/conv1.
        index = part.removeprefix(f"{parent}.")
        frames.append(Frame(index if re.fullmatch(r"\d+(_\d+)?", index) else part))
        parent = part
    return tuple(frames[:MAX_SCOPE_DEPTH])
