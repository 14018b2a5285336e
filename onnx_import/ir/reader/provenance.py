"""What exporters leave in a file about the original modules and their weights."""

from __future__ import annotations

import functools
import re

import onnx

from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.graph import Role
from onnx_import.ir.core.limits import MAX_FOLDED_ELEMENTS
from onnx_import.ir.core.origin import Frame, Scope
from onnx_import.ir.core.weight_names import is_weight_name, module_path

MAX_SCOPE_DEPTH = 24
_QUOTED = re.compile(r"'([^']*)'")
_SIGNATURE_LINE = re.compile(r": (PARAMETER|BUFFER) target='([^']*)'")
_BUFFER = re.compile(r"inv_freq|(cos|sin)_cache|running_(mean|var)|\bpe$|mask$")
# onnxruntime-genai makes the final norm one more layer, and wraps the norms of the heads.
_GENAI_NORMS = (
    (re.compile(r"layers\.\d+[./]final_norm_layernorm"), "norm"),
    (re.compile(r"(?<=\.[qk]_norm)\.layernorm"), ""),
)


class Provenance:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.from_pytorch = model.producer_name == "pytorch"
        self.from_genai = model.producer_name == "onnxruntime-genai"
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

    def original(self, name: str) -> str:
        """A node's or weight's name, with its module where the checkpoint has it."""
        for pattern, original in _GENAI_NORMS if self.from_genai else ():
            name = pattern.sub(original, name)
        return name

    def role(self, name: str, data: TensorData, *, in_node: bool) -> Role:
        if not data.dtype.is_trainable:
            return Role.CONSTANT
        if name in self.declared:
            return self.declared[name]
        if (
            not data.size
        ):  # such as what a merged decoder returns for a state it only reads
            return Role.CONSTANT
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
            return _torchscript_scope(self.original(name).rpartition("/")[0])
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
