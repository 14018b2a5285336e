"""The globals that generated code uses."""

from onnx_import.codegen.python.expr import Name

torch = Name("torch")
F = Name("F")
nn = Name("nn")
np = Name("np")
math = Name("math")
itertools = Name("itertools")
SELF = Name("self")

IMPORTS = {
    "torch": "import torch",
    "F": "import torch.nn.functional as F",
    "nn": "from torch import nn",
    "Tensor": "from torch import Tensor",
    "np": "import numpy as np",
    "math": "import math",
    "itertools": "import itertools",
    "Callable": "from collections.abc import Callable",
    "NamedTuple": "from typing import NamedTuple",
    "Path": "from pathlib import Path",
    "safe_open": "from safetensors import safe_open",
}
