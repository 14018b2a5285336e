import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from onnx_import.errors import UnsupportedError
from onnx_import.ir.nodes.rare.packing import GGUF_BLOCKS
from tests.harness import Case, check, each, parse, source_of
from tests.quantized import codes


def by_reference(name, text, x):
    with np.errstate(all="ignore"):
        expected = ReferenceEvaluator(parse(text, 29)).run(None, {"x": x})
    return Case(name, text, 29, inputs={"x": x}, expected=expected, tolerance=0)


def round_trip(name, radix, attributes, to=2):
    text = f"""(uint8[13,13] x) => (packed, y) <int64 count = {{13}}> {{
        packed = Pack<{attributes}, output_type={to}>(x)
        y = Unpack<{attributes}>(packed, count)
    }}"""
    return by_reference(name, text, codes("uint8", 13, 13) % radix)


def decoding(name, rows=9):
    elements, size = GGUF_BLOCKS[name]
    text = f"""(uint8[{rows * size}] x) => (y) {{
        y = DequantizePacked<format="gguf:{name}", shape=[{rows}, {elements}]>(x)
    }}"""
    return by_reference(name, text, codes("uint8", rows * size))


@each(round_trip("bits", 8, "bits=3"), decoding("q4_0"))
def test_packing(case, snapshot):
    check(case, snapshot)


@each(
    round_trip("words", 32, "bits=5, axis=0", to=12),
    round_trip("ternary", 3, "radix=3, group_size=5"),
    round_trip("widest_groups", 3, "radix=3, group_size=39", to=12),
    *map(decoding, GGUF_BLOCKS),
    decoding("q6_k", rows=0),
    decoding("iq4_nl", rows=1),
)
def test_formats(case):
    check(case)


def test_codebook_formats_are_refused():
    text = """(uint8[66] x) => (y) {
        y = DequantizePacked<format="gguf:iq2_xxs", shape=[256]>(x)
    }"""
    with pytest.raises(UnsupportedError, match="iq2_xxs"):
        source_of(parse(text, 29))
