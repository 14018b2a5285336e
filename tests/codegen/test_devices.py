"""Generated code calls only what CUDA and MPS have, and leaves its data on the device.

The meta device stands in for a GPU. Like one it mixes with no CPU tensor and takes no
CPU's fast path, and it has no data that could be copied to the host.
"""

import copy
import dataclasses
import functools
import importlib
import re
from importlib import resources
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

import onnx_import
from onnx_import.codegen.runtime import integer_products
from onnx_import.output.torch_values import to_torch
from tests.harness import Case, cases_of, check, each, make_feeds

# They have these for floats only.
FLOAT_KERNELS = {
    *("mm", "bmm", "mv", "dot", "addmm", "addmv", "baddbmm", "convolution"),
    *("max_pool2d_with_indices", "max_pool3d_with_indices", "avg_pool2d", "avg_pool3d"),
    *("upsample_bilinear2d", "upsample_bicubic2d", "im2col", "col2im"),
}
WIDE = (torch.float64, torch.complex128)
NO_DATA = re.compile("meta tensor|register_meta", re.IGNORECASE)

# What these do next, or the size of their result, depends on their data.
BRANCHING = {
    *("If", "Loop", "Scan", "BeamSearch", "GreedySearch", "Sampling"),
    *("WhisperBeamSearch", "NonZero", "Compress", "Unique", "NonMaxSuppression"),
    *("MaxRoiPool", "RoiAlign", "GroupedMatMul", "DynamicTimeWarping", "RemovePadding"),
    *("SVMClassifier", "TfIdfVectorizer", "VarlenNGramHashMapping", "GatedDeltaNet"),
}
# From this position on, the inputs are sizes, axes or switches: numbers in Python.
FIRST_SETTING = {
    name: position
    for position, names in {
        0: "Range ConstantOfShape BlackmanWindow HammingWindow HannWindow",
        1: """Reshape Expand Tile Squeeze Unsqueeze Split Slice DynamicSlice Pad TopK
            OneHot CenterCropPad ReduceSum CumProd Dropout DFT STFT SplitToSequence
            SequenceAt SequenceErase""",
        2: "ConvTransposeWithDynamicPads",
        4: "GRU",
        6: "GroupQueryAttention",
        7: "DecoderMaskedMultiHeadAttention",
        8: "MultiHeadAttention",
    }.items()
    for name in names.split()
}
KNOWN_FAULTS = {
    "norm.layer_unknown_rank": {
        "a copy to the host"
    },  # of the axes, made from the rank
    "cast.strings": {"float64"},  # only on the host, where the text is parsed
    "arithmetic.powers": {"float64"},  # an integer to a float's power
}


@functools.cache
def missing_kernels():
    """The operators for which torch's own table lists no CUDA or no MPS kernel."""
    table = resources.files("torchgen") / "packaged/ATen/native/native_functions.yaml"
    entries = yaml.load(table.read_text(), yaml.CSafeLoader)
    entries = {entry["func"].partition("(")[0]: entry for entry in entries}
    missing = set()
    for name, entry in entries.items():
        entry = entries.get(entry.get("structured_delegate"), entry)
        keys = set(", ".join(entry.get("dispatch", ["Composite"])).split(", "))
        keys |= {"CUDA"} if "ufunc_inner_loop" in entry else set()
        is_generic = any(key.startswith("Composite") for key in keys)
        # torch itself chooses these, and only on a CPU.
        is_chosen = "mkldnn" in name or name.endswith("for_cpu")
        if not (is_generic or is_chosen or keys >= {"CUDA", "MPS"}):
            missing.add(name)
    return missing


class Faults(TorchDispatchMode):
    """Collects the calls on `device` that a GPU could not run."""

    def __init__(self, device):
        super().__init__()
        self.device, self.found = device, set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        name = func.name().removeprefix("aten::")
        tensors = filter(torch.is_tensor, tree_leaves((args, result)))
        dtypes = [x.dtype for x in tensors if x.device.type == self.device]
        if dtypes and name in missing_kernels():
            self.found.add(name)
        if dtypes and name in FLOAT_KERNELS and not dtypes[0].is_floating_point:
            self.found.add(f"{name} of integers")
        if any(dtype in WIDE for dtype in dtypes):
            self.found.add("float64")
        return result


def faults_of(model, feed):
    module, arguments = onnx_import.load(model), list(map(to_torch, feed.values()))
    on_meta = tree_map_only(torch.Tensor, lambda x: x.to("meta"), arguments)
    try:
        with torch.no_grad(), Faults("meta") as faults:
            results = copy.deepcopy(module).to("meta")(*on_meta)
    except (RuntimeError, NotImplementedError) as error:
        if not NO_DATA.search(str(error)):
            raise
        with torch.no_grad(), Faults("cpu") as faults:
            results = module(*arguments)
        # Strings, and the dicts of a classifier, live on the host.
        has_objects = not all(map(torch.is_tensor, tree_leaves((arguments, results))))
        if not (has_objects or reads_its_data(model)):
            faults.found.add("a copy to the host")
    own = filter(
        torch.is_tensor, tree_leaves((arguments, results, module.state_dict()))
    )
    has_float64 = any(x.dtype in WIDE for x in own)
    return faults.found - {"float64"} if has_float64 else faults.found


def reads_its_data(model):
    """Whether the graph itself needs the contents of a tensor on the host."""
    graph = model.graph
    constants = {"", *(tensor.name for tensor in graph.initializer)}
    constants.update(n.output[0] for n in graph.node if n.op_type == "Constant")
    for node in [*graph.node, *(node for f in model.functions for node in f.node)]:
        settings = node.input[FIRST_SETTING.get(node.op_type, len(node.input)) :]
        if node.op_type in BRANCHING or not constants.issuperset(settings):
            return True
    return False


def operator_cases():
    for path in sorted(Path(__file__).with_name("ops").glob("test_*.py")):
        module = importlib.import_module(f"tests.codegen.ops.{path.stem}")
        for name, case in {case.name: case for case in cases_of(module)}.items():
            if name:  # the others are refused
                yield pytest.param(case, id=f"{path.stem.removeprefix('test_')}.{name}")


@pytest.mark.parametrize("case", list(operator_cases()))
def test_operators(case, request):
    model = case.proto()
    feed = make_feeds(model, case.inputs, case.sizes)[0]
    assert faults_of(model, feed) == KNOWN_FAULTS.get(request.node.callspec.id, set())


def brightest(*shape):
    return np.random.default_rng(0).integers(250, 256, shape, dtype=np.uint8)


def long_layer(size):
    """Its bias cancels all but 7 of the sum, so that any rounding shows."""
    x, weight = brightest(1, size, 1), brightest(1, size, 1)
    total = (x.astype(int) * weight).sum()
    weights = {"w": weight, "b": np.int32([7 - total])}
    return Case(
        f"layer_of_{size}",
        f"""(uint8[1,{size},1] x) => (y) {{
            y = QLinearConv(x, one, zero, w, one, zero, one, zero, b) }}""",
        weights=weights | {"one": np.float32(1), "zero": np.uint8(0)},
        inputs={"x": x},
        expected=[np.uint8([[[7]]])],
    )


@each(
    Case(
        "gemm",
        "(int32[2,3] a, int32[3,2] b) => (y) { y = Gemm(a, b) }",
        expected=lambda a, b: [a @ b],
    ),
    Case(
        "einsum",
        '(int64[2,3] a, int64[3] b) => (y) { y = Einsum<equation="ij,j">(a, b) }',
    ),
    Case(
        "odd_powers",
        "(float[6] x, int64[6] n) => (y) { y = Pow(x, n) }",
        inputs={
            "x": [-1, -2, 0, -0.0, 1.5, -3],
            "n": [2**24 + 1, 2**30 + 1, -1, -3, 7, 0],
        },
    ),
    Case(
        "half_powers",
        "(float[2] x, float16[2] n) => (y) { y = Pow(x, n) }",
        inputs={"x": [2, 9], "n": [-1.5, 0.5]},
        expected=[np.float32([2**-1.5, 3])],
    ),
    Case(
        "long_sums",
        "(uint8[2,999] a, uint8[999,3] b) => (y) { y = MatMulInteger(a, b) }",
        inputs={"a": brightest(2, 999), "b": brightest(999, 3)},
    ),
    Case(
        "long_windows",
        """(uint8[2,122,7,9] x, uint8[4,61,3,2] w) => (y) {
            y = ConvInteger<group=2, strides=[2,1], dilations=[1,3], pads=[1,0,0,2]>(x, w) }""",
        inputs={"x": brightest(2, 122, 7, 9), "w": brightest(4, 61, 3, 2)},
    ),
    *(long_layer(size) for size in (999, 9000, 30_000)),
    Case(
        "one_index",
        "(float[3,2] x, int64 i) => (y) { y = Gather(x, i) }",
        inputs={"i": -1},
    ),
)
def test_what_torch_would_need_a_cpu_for_stays_exact(case):
    check(dataclasses.replace(case, tolerance=1e-7))
    model = case.proto()
    assert not faults_of(model, make_feeds(model, case.inputs)[0])


class OnGpu(torch.Tensor):
    """Takes a GPU's path, with data that can be checked."""

    is_cpu = False


def integers(shape):
    """So large that their products wrap around."""
    return torch.randint(-(2**31), 2**31, shape, generator=torch.manual_seed(0)).int()


@pytest.mark.parametrize(
    "shapes",
    [
        [(70,), (70,)],
        [(70,), (2, 70, 3)],
        [(2, 3, 70), (70,)],
        [(2, 1, 3, 70), (4, 70, 5)],
        [(2, 0), (0, 3)],
    ],
)
def test_matmul_off_the_cpu(shapes):
    a, b = map(integers, shapes)
    with Faults("cpu") as faults:
        found = integer_products.matmul_on_any_device(a.as_subclass(OnGpu), b)
    assert not faults.found
    torch.testing.assert_close(found.as_subclass(torch.Tensor), a @ b)


@pytest.mark.parametrize(
    "equation", ["bij,bkj->kbi", "...j,...j->...", "...ij,...ij->j", "iij,kkj->"]
)
def test_einsum_off_the_cpu(equation):
    a, b = integers((2, 2, 3)), integers((2, 2, 3)).flip(0)
    with Faults("cpu") as faults:
        found = integer_products.einsum_on_any_device(equation, a.as_subclass(OnGpu), b)
    assert not faults.found
    assert found.int().equal(torch.einsum(equation, a, b).int())
