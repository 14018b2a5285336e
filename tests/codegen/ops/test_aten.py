"""Real exports with ATen nodes, against the functions that they were made from."""

import io

import numpy as np
import onnx
import pytest
import torch
import torch.nn.functional as F
from torch import fft, linalg, nn

import onnx_import
from onnx_import.errors import UnsupportedError
from onnx_import.ir.reader.registry import registrations
from tests.harness import Case, assert_matches, check, each, parse

pytestmark = pytest.mark.filterwarnings("ignore")
FALLBACK = torch.onnx.OperatorExportTypes.ONNX_ATEN_FALLBACK
ALWAYS = torch.onnx.OperatorExportTypes.ONNX_ATEN
X = torch.rand(2, 4, 6, 6, generator=torch.Generator().manual_seed(0))
SCALE, TABLE, DOUBLE = X[0, :, 0, 0], X[0, 0], X.double()


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def exported(function, kind=FALLBACK):
    file = io.BytesIO()
    torch.onnx.export(
        Function(function),
        (X,),
        file,
        dynamo=False,
        opset_version=11,
        operator_export_type=kind,
        input_names=["x"],
    )
    return onnx.load_from_string(file.getvalue())


def applied(names, *arguments):
    return lambda x: [getattr(torch, name)(x, *arguments) for name in names.split()]


def square(x):
    return x @ x.transpose(2, 3) + torch.eye(6)


def spectra(x):
    for axes in ("", "2", "n"):
        yield getattr(fft, f"ifft{axes}")(getattr(fft, f"fft{axes}")(x)).real
        yield getattr(fft, f"irfft{axes}")(getattr(fft, f"rfft{axes}")(x, norm="ortho"))


def complex_steps(x):
    z = fft.rfft(x)
    a = (z * SCALE + z - z / 2)[..., 1:]
    b = torch.cat([a, a.conj()], 1).permute(0, 1, -1, 2).reshape(z.shape[0], -1, 6)
    b = b[1].unsqueeze(0).transpose(1, 2) / 9
    results = [(-b).exp(), b.sum(1), b.mean(), b.pow(2), b @ b.transpose(1, 2)]
    results += [torch.einsum("abc,abc->ab", b, b), torch.stack([b, b.conj()], -1)]
    return [torch.view_as_real(y) for y in results]


FUNCTIONS = {
    "complex_steps": complex_steps,
    "unary": applied("asinh atanh cosh sinh exp2 expm1 sinc i0 digamma lgamma erfc"),
    "more_unary": applied("erfinv frac trunc deg2rad rad2deg matrix_exp"),
    "acosh": lambda x: [torch.acosh(x + 1)],
    "binary": applied("copysign fmax fmin hypot xlogy logaddexp logaddexp2", X[0] + 1),
    "number": lambda x: [torch.copysign(x, -1), torch.xlogy(x, 2.5)],
    "cumulative": applied("cumprod logcumsumexp", 1),
    "extremes": lambda x: [*torch.cummax(x, 1), *torch.cummin(x, -1)],
    "reductions": lambda x: [x.nansum(), x.nanmean((1, -1), True), x.median()],
    "order": lambda x: [*x.nanmedian(1), x.mode(0)[0], *x.kthvalue(2, -2, True)],
    "triangles": applied("triu tril", 1),
    "layout": lambda x: [x.diagonal(1, 1, 3), torch.channel_shuffle(x, 2)],
    "search": lambda x: [torch.searchsorted(torch.linspace(0, 1, 5), x, side="right")],
    "inverses": lambda x: [linalg.inv(square(x)), torch.inverse(square(x))],
    "solving": lambda x: [linalg.cholesky(square(x)), linalg.solve(square(x), x)],
    "pools": lambda x: [
        F.adaptive_avg_pool2d(x, (4, 5)),
        *F.adaptive_max_pool2d(x, (4, 5), return_indices=True),
        torch.ops.aten.max_unpool2d(*F.max_pool2d(x, 2, return_indices=True), [6, 6]),
    ],
    "warping": lambda x: [
        F.grid_sample(
            x, F.affine_grid(x[:, 0, :2, :3], [2, 4, 3, 5]), "bicubic", "border"
        )
    ],
    "spectra": lambda x: list(spectra(x)),
    "sized_spectra": lambda x: [
        torch.view_as_real(fft.rfft(x, 9, 1)),
        fft.irfftn(fft.rfft2(x), (5, -1), (1, 3)),
        fft.ifftshift(fft.fftshift(x, 1)),
    ],
    "magnitudes": lambda x: [fft.rfft(x).abs() + 1, fft.rfft(x).abs().square().mean(1)],
    "filtering": lambda x: [
        fft.irfft(fft.rfft(x) * SCALE),
        fft.irfft(fft.rfft(x)[..., :3] * fft.rfft(x + 1)[..., 1:] / 2),
    ],
    "complex": lambda x: [
        torch.polar(x, x).imag,
        torch.complex(x, x + 1).angle(),
        torch.view_as_complex(x.reshape(-1, 2)).real,
    ],
}
ALWAYS_FUNCTIONS = {
    "norms": lambda x: [F.layer_norm(x, (6, 6)), torch.group_norm(x, 2, SCALE)],
    "moving": lambda x: [x.roll((1, -2), (1, 3)), x.unfold(2, 3, 2), x.cumsum(1)],
    "others": lambda x: [torch.atan2(x, TABLE), x.type_as(DOUBLE), x.det()],
}


@pytest.mark.parametrize("name", FUNCTIONS | ALWAYS_FUNCTIONS)
def test_an_export_gives_the_functions_results(name):
    function = (FUNCTIONS | ALWAYS_FUNCTIONS)[name]
    model = exported(function, FALLBACK if name in FUNCTIONS else ALWAYS)
    assert any(node.domain == "org.pytorch.aten" for node in model.graph.node)
    expected = [y.numpy() for y in function(X)]
    assert_matches(model, [{"x": X.numpy()}], expected=expected)


def early(name, signature, node, function, outputs="y", **settings):
    """Early exporters wrote some arguments as attributes."""

    def expected(*arrays):
        return [function(*map(torch.from_numpy, arrays)).numpy()]

    text = f"({signature}) => (y) {{ {outputs} = ATen{node} }}"
    return Case(name, text, 9, expected=expected, **settings)


AFFINE = {"weight": SCALE.numpy(), "bias": SCALE.numpy() + 1}
LAYER_NORM = early(
    "layer_norm",
    "float[N,4] x",
    '<operator="layer_norm", normalized_shape=[4], eps=0.001, cudnn_enable=1>'
    "(x, weight, bias)",
    lambda x: F.layer_norm(x, (4,), SCALE, SCALE + 1, 0.001),
    weights=AFFINE,
)
GROUP_NORM = early(
    "group_norm",
    "float[N,4,3] x",
    '<operator="group_norm", num_groups=2, eps=0.001, cudnn_enabled=1>(x, weight, bias)',
    lambda x: F.group_norm(x, 2, SCALE, SCALE + 1, 0.001),
    weights=AFFINE,
)
BAGS = early(
    "embedding_bag",
    "int64[5] ids, int64[3] offsets",
    '<operator="embedding_bag", mode=1, scale_grad_by_freq=0, sparse=0, '
    "include_last_offset=1>(weight, ids, offsets)",
    lambda ids, at: F.embedding_bag(ids, TABLE, at, include_last_offset=True),
    "y, a, b, c",
    weights={"weight": TABLE.numpy()},
    inputs={"ids": [0, 2, 5, 5, 1], "offsets": [0, 2, 5]},
)


@each(
    LAYER_NORM,
    GROUP_NORM,
    BAGS,
    early(
        "embedding",
        "int64[3] ids",
        '<operator="embedding", padding_idx=-1>(weight, ids)',
        lambda ids: TABLE[ids],
        weights={"weight": TABLE.numpy()},
        inputs={"ids": [0, 2, 5]},
    ),
)
def test_early_layers_have_code_and_train(case, snapshot):
    module = check(case, snapshot)
    inputs = [torch.tensor(v) for v in case.inputs.values()]
    default = X[:, :, 0, :3] if case is GROUP_NORM else X[:, :, 0, 0]
    module(*inputs or [default]).square().sum().backward()
    assert {bool(p.grad.any()) for p in module.parameters()} == {True}


def test_computed_sizes(snapshot):
    text = """(float[N,T] x) => (y) {
        shape = Shape(x)
        length = Gather(shape, last)
        spectrum = ATen<operator="fft_rfft">(x)
        y = ATen<operator="fft_irfft">(spectrum, length)
    }"""
    weights = {"last": np.array(1)}
    check(Case("", text, 11, weights, expected=lambda x: [x]), snapshot)


def test_every_listed_function_is_torchs():
    names = [name for domain, name in registrations() if domain == "org.pytorch.aten"]
    assert [name for name in names if not hasattr(torch.ops.aten, name)] == ["ATen"]


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ('<operator="save">(x)', "'save' is not among"),
        ('<operator="lgamma">(x, x)', "only 1 inputs"),
        ('<operator="cumprod">(x, n)', "dim must be a constant"),
        ('<operator="lgamma">(n)', "lgamma of 'n'"),
    ],
)
def test_refusals(node, message):
    model = parse(f"(float[2] x, int64 n) => (y) {{ y = ATen{node} }}")
    with pytest.raises(UnsupportedError, match=message):
        onnx_import.load(model)
