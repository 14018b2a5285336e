"""ONNX's operators as Python functions. See docs/ops.md.

On torch tensors a call runs at once. Within `onnx_import.trace` it adds a node.
"""

from onnx_import.errors import OperatorError as OperatorError
from onnx_import.ops._control import If as If
from onnx_import.ops._control import Loop as Loop
from onnx_import.ops._control import Scan as Scan
from onnx_import.ops._control import SequenceMap as SequenceMap
from onnx_import.ops._control import if_ as if_
from onnx_import.ops._control import loop as loop
from onnx_import.ops._control import scan as scan
from onnx_import.ops._control import sequence_map as sequence_map
from onnx_import.ops._functions import function as function
from onnx_import.ops._generated import *  # noqa: F403
from onnx_import.ops._tracing import TensorSpec as TensorSpec
