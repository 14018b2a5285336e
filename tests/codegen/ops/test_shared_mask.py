"""GroupQueryAttention as onnxruntime-genai wires it, with lengths that come from a mask."""

import pytest

from tests.decoders import loaded
from tests.harness import Case, check

MODEL = """(float[b, s, 64] qkv, int32[b, t] mask, float[b, 1, p, 16] pk, float[b, 1, p, 16] pv)
=> (y, k, v) <int64[1] axis = {{1}}, int32 one = {{1}}> {{
    lengths = ReduceSum<keepdims=0>(mask, axis)
    last = Sub(lengths, one)
    size = Shape<start=1>(mask)
    total = Cast<to=6>(size)
    y, k, v = com.microsoft.GroupQueryAttention<
        num_heads=2, kv_num_heads=1, do_rotary=1, local_window_size={window}
    >(qkv, "", "", pk, pv, last, total, cos, sin)
}}"""


@pytest.mark.parametrize(
    "window, new, past, mask",
    [
        pytest.param(-1, 4, 0, [[1, 1, 1, 1], [1, 1, 0, 0]], id="padded prompt"),
        pytest.param(-1, 1, 3, [[1, 1, 1, 1], [1, 1, 0, 0]], id="ragged step"),
        pytest.param(-1, 2, 3, [[1, 1, 1, 1, 1]], id="second prompt"),
        pytest.param(-1, 1, 8, [[1, 1, 1]], id="rows to spare"),
        pytest.param(2, 5, 0, [[1, 1, 1, 1, 1]], id="window"),
        pytest.param(2, 1, 4, [[1, 1, 1, 1, 1], [1, 1, 1, 1, 0]], id="window step"),
    ],
)
def test_values(window, new, past, mask):
    case = Case(
        "",
        MODEL.format(window=window),
        weights={"cos": (9, 8), "sin": (9, 8)},
        inputs={"mask": mask},
        sizes=[{"b": len(mask), "s": new, "p": past}],
        tolerance=1e-4,
    )
    check(case)


def test_the_rotary_tables_are_stored_once():
    buffers = dict(loaded("genai_llama_int4").named_buffers())
    tables = [key for key, buffer in buffers.items() if buffer.shape == (32, 8)]
    assert tables == ["model.cos_cache", "model.sin_cache"]
