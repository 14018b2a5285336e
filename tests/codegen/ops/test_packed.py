import re

import ml_dtypes
import numpy as np
import pytest
import torch

from tests.harness import Case, check, each, session, source_of
from tests.quantized import at_run_time, codes, scales


def n_bits(name, bits=4, operands="", **weights):
    text = f"""(float[M,40] x) => (y) {{
        y = com.microsoft.MatMulNBits<K=40, N=5, bits={bits}, block_size=16>(
            x, w, s{operands})
    }}"""
    weights |= {"w": codes("uint8", 5, 3, 2 * bits), "s": scales(5, 3)}
    return Case(name, text, weights=weights)


def gather(name, table, attributes, **weights):
    text = f"""(int64[2,2] i) => (y) {{
        y = com.microsoft.GatherBlockQuantized<block_size=16, {attributes}>(
            w, i, {", ".join(weights)})
    }}"""
    feed = {"i": [[0, 2], [-1, 1]]}
    return Case(name, text, weights={"w": table, **weights}, inputs=feed)


def int4(*shape):
    return (codes("int8", *shape) // 8).astype(ml_dtypes.int4)


LINEAR = n_bits("linear", 4, ', z, "", b', z=codes("uint8", 5, 2), b=(5,))
EMBEDDING = gather("embedding", int4(3, 40), "bits=4", s=scales(3, 3), z=int4(3, 3))
OTHERS = [
    n_bits("symmetric"),
    n_bits("two_bits", 2, ", z", z=codes("uint8", 5, 1)),
    n_bits("eight_bits", 8, ", z", z=codes("uint8", 5, 3)),
    n_bits("float_zero_points", 4, ", z", z=(5, 3)),
    n_bits("group_indices", 4, ', "", g', g=np.arange(40, dtype=np.int32) % 3),
    gather("bytes", codes("uint8", 3, 24), "bits=4", s=scales(3, 3)),
    gather(
        "byte_zero_points",
        codes("uint8", 3, 24),
        "bits=4",
        s=scales(3, 3),
        z=codes("uint8", 3, 2),
    ),
    gather("three_axes", int4(2, 20, 3), "gather_axis=2", s=scales(2, 2, 3)),
]


@each(
    LINEAR,
    EMBEDDING,
    Case(
        "weight",
        "() => (y) { y = DequantizeLinear<axis=1>(w, s) }",
        weights={"w": int4(3, 5), "s": scales(5)},
    ),
)
def test_packed(case, snapshot):
    check(case, snapshot)


@each(LINEAR, EMBEDDING, *OTHERS)
def test_constant_and_at_run_time(case):
    check(case)
    check(at_run_time(case))


@each(LINEAR, EMBEDDING)
def test_weights_stay_packed(case):
    packed = next(t for key, t in check(case).state_dict().items() if "packed" in key)
    assert (packed.dtype, packed.shape[1]) == (torch.uint8, 48 // 2)


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_follows_new_weights_and_types(dtype):
    module, x = check(n_bits("")), torch.ones(1, 40)
    before = module(x)
    state = module.state_dict()
    module.load_state_dict({k: 2 * t if "scale" in k else t for k, t in state.items()})
    after = module.to(dtype)(x.to(dtype))
    torch.testing.assert_close(after, 2 * before.to(dtype), rtol=0.02, atol=0.02)


def test_a_computed_table_unpacks_only_the_rows_that_are_read():
    case = Case(
        "tied",
        """(int64[2,2] i, uint8[5,2,8] w) => (y) {
            table = Reshape(w, shape)
            y = com.microsoft.GatherBlockQuantized<block_size=16>(table, i, s, z)
        }""",
        weights={
            "shape": np.int64([5, 16]),
            "s": scales(5, 2),
            "z": codes("uint8", 5, 1),
        },
        inputs={"i": [[0, 4], [-1, 1]], "w": codes("uint8", 5, 2, 8)},
    )
    assert not list(check(case).parameters())
    assert re.search(r"unpack_codes\([^\n]*\[i\]", source_of(case.proto()))


@pytest.mark.parametrize("zeros", ["", ", z"])
def test_a_tied_table_is_stored_once_and_never_unpacked_whole(zeros, monkeypatch):
    rows = 2100
    case = Case(
        "tied",
        f"""(int64[2,2] i) => (y) {{
            table = Reshape(w, shape)
            x = com.microsoft.GatherBlockQuantized<block_size=16>(table, i, s{zeros})
            y = com.microsoft.MatMulNBits<K=32, N={rows}, block_size=16>(x, w, s{zeros})
        }}""",
        weights={
            "shape": np.int64([rows, 16]),
            "w": codes("uint8", rows, 2, 8),
            "s": scales(rows, 2),
            "z": codes("uint8", rows, 1),
        },
        inputs={"i": [[0, 4], [-1, 2099]]},
        tolerance=1e-4,
    )
    (layer,) = (module := check(case)).children()
    assert not list(layer.children())
    unpacked, dequantize = [], layer.dequantize
    monkeypatch.setattr(
        layer,
        "dequantize",
        lambda rows: unpacked.append(dequantize(rows)) or unpacked[-1],
    )
    module(torch.tensor([[0, 4], [7, 1]]))
    assert [matrix.numel() // 32 for matrix in unpacked] == [4, 2048, 52]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("bits", "optimize"), [(4, True), (4, False), (2, False)])
def test_few_bits_without_zero_points_export(bits, optimize):
    product = f"com.microsoft.MatMulNBits<K=32, N=5, bits={bits}, block_size=16>"
    case = Case(
        "plain",
        f"(float[2,32] x) => (y) {{ y = {product}(x, w, s) }}",
        weights={"w": codes("uint8", 5, 2, 2 * bits), "s": scales(5, 2)},
    )
    module, x = check(case), torch.randn(2, 32)
    exported = torch.onnx.export(module, (x,), optimize=optimize, verbose=False)
    again = session(exported.model_proto)
    torch.testing.assert_close(
        torch.tensor(again.run(None, {"x": x.numpy()})[0]), module(x)
    )
