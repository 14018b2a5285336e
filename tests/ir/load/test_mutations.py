"""A damaged model ends in code that compiles, or in a refusal."""

import random

import numpy as np
import pytest

from onnx_import.convert import prepare, translate
from onnx_import.errors import (
    InvalidModelError,
    LimitError,
    OptionError,
    UnsupportedError,
)
from onnx_import.options import Options
from tests.ir.load.models import dense, parse, with_functions
from tests.ir.load.mutations import mutate_bytes, mutate_structure

MUTANTS = 150  # for each model and kind of damage

MODELS = {
    "dense": dense(),
    "functions": with_functions([[1, 1], []]),
    "image": parse(
        """g (float[1, 2, 8, 8] x) => (float[1, 3] y) {
            a = Conv<pads=[1, 1, 0, 0], strides=[1, 1]>(x, w)
            b = BatchNormalization<epsilon=0.01>(a, v, v, v, v)
            c = MaxPool<kernel_shape=[2, 2]>(b)
            d = Resize<mode="linear">(c, "", scales)
            e = Pad(d, pads)
            f = ReduceMean(e, axes)
            h = Flatten<axis=1>(f)
            y = Gemm<transB=1>(h, head)
        }""",
        w=(2, 2, 3, 3),
        v=np.float32([1, 2]),
        scales=np.float32([1, 1, 2, 2]),
        pads=[0, 0, 1, 1, 0, 0, 1, 1],
        axes=[2, 3],
        head=(3, 2),
    ),
    "attention": parse(
        """g (int64[batch, length] x) => (float[batch, 2, length, 2] y) {
            ["/embed/Gather"] e = Gather(table, x)
            ["/layer.0/norm/Norm"] n = LayerNormalization<axis=-1>(e, gain)
            s = Shape(n)
            lead = Slice(s, zero, two)
            heads = Constant<value=int64[2] {2, 2}>()
            target = Concat<axis=0>(lead, heads)
            r = Reshape(n, target)
            q = Transpose<perm=[0, 2, 1, 3]>(r)
            k = Transpose<perm=[0, 2, 3, 1]>(r)
            ["/layer.0/MatMul"] scores = MatMul(q, k)
            ["/layer.0/Softmax"] p = Softmax<axis=-1>(scores)
            ["/layer.0/MatMul_1"] y = MatMul(p, q)
        }""",
        table=(5, 4),
        gain=(4,),
        zero=[0],
        two=[2],
    ),
    "control_flow": parse(
        """g (float[n] x, int64 count, bool c) => (float[n] y, float[count, n] all) {
            last, all = Loop(count, c, x) <body = b (int64 i, bool go, float[n] v)
                    => (bool on, float[n] next, float[n] row) {
                on = Identity(go)
                step = Cast<to=1>(i)
                next = Add(v, step)
                row = Mul(v, x)
            }>
            y = If(c) <then_branch = t () => (float[n] r) { r = Neg(last) },
                       else_branch = e () => (float[n] s) { s = Relu(x) }>
        }"""
    ),
}
EDITS = {
    "dense": Options(dims={"batch": 2}, inputs=["biased"], rename={"y": "result"}),
    "image": Options(shapes={"x": ["batch", 2, "height", 8]}, outputs=["h"]),
}


def convert(path, options):
    translation = translate(prepare(path, options), options)
    compile(translation.source, "model.py", "exec")
    for tensor in translation.tensors:
        assert np.shape(tensor.data.read()) == tensor.data.shape


@pytest.mark.parametrize("mutate", [mutate_bytes, mutate_structure])
@pytest.mark.parametrize("name", MODELS)
def test_mutants_convert_or_are_refused(tmp_path, name, mutate):
    path, converted = tmp_path / "model.onnx", 0
    for seed in range(MUTANTS):
        path.write_bytes(mutate(MODELS[name], random.Random(seed)))
        try:
            convert(path, EDITS.get(name, Options()) if seed % 2 else Options())
            converted += 1
        except (InvalidModelError, UnsupportedError, LimitError, OptionError):
            pass
        except Exception as error:
            error.add_note(f"with seed {seed}")
            raise
    assert 0 < converted < MUTANTS


def test_a_parameter_of_the_wrong_rank_names_its_node():
    graph = 'g (float[2, 2] x) => (float[] y) { [it] y = Resize(x, "", scales) }'
    with pytest.raises(InvalidModelError, match="'it'"):
        convert(parse(graph, scales=np.ones((2, 1), np.float32)), Options())
