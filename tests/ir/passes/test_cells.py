import pytest
import torch

import onnx_import
from tests.harness import check, each, snapshot_of
from tests.ir.passes.fusing import assert_leaves, formula, kinds, leaves

STATES = "float[N,4] x, float[N,3] h"
TORCH_LAYERS = "a = Gemm<transB=1>(x, wi, bi) b = Gemm<transB=1>(h, wh, bh)"
KERAS_LAYERS = "a = Gemm(x, wi, bi) b = Gemm(h, wh, bh)"
MIXED = "d = Sub(h, n) e = Mul(d, z) y = Add(e, n)"
WEIGHED = "d = Sub(one, z) e = Mul(d, n) k = Mul(z, h) y = Add(k, e)"


def weights(gates, layers):
    rows = 3 * gates
    step = 1 if "transB" in layers else -1
    found = {
        "wi": (rows, 4)[::step],
        "wh": (rows, 3)[::step],
        "bi": (rows,),
        "bh": (rows,),
    }
    return {name: shape for name, shape in found.items() if name in layers}


def gru(name, layers=TORCH_LAYERS, order="rzn", end=MIXED, x=STATES, outputs="y"):
    cuts = (
        f"{', '.join(side + gate for gate in order)} = Split<axis=1, num_outputs=3>({side})"
        for side in "ab"
    )
    body = f"""{layers} {" ".join(cuts)}
        sr = Add(ar, br) r = Sigmoid(sr) sz = Add(az, bz) z = Sigmoid(sz)
        m = Mul(r, bn) sn = Add(an, m) n = Tanh(sn) {end}"""
    return formula(name, body, x, outputs, {"one": 1.0}, weights=weights(3, layers))


def lstm(
    name, layers=f"{TORCH_LAYERS} s = Add(a, b)", cut=None, early="", outputs="y, m"
):
    cut = cut or "i, f, g, o = Split<axis=1, num_outputs=4>(s)"
    body = f"""{layers} {cut}
        si = Sigmoid(i) sf = Sigmoid(f) tg = Tanh(g) so = Sigmoid(o)
        k = Mul(sf, c) n = Mul(si, tg) m = Add(k, n) {early} t = Tanh(m) y = Mul(so, t)"""
    bounds = {f"at{k}": [3 * k] for k in range(5)} | {"columns": [1]}
    inputs = f"{STATES}, float[N,3] c"
    return formula(name, body, inputs, outputs, bounds, weights=weights(4, layers))


ONE_BIAS = "a = MatMul(x, wi) b = MatMul(h, wh) p = Add(a, b) s = Add(p, bi)"
SLICES = " ".join(
    f"{gate} = Slice(s, at{k}, at{k + 1}, columns)" for k, gate in enumerate("igfo")
)
KERAS_GRU = gru("keras_gru", KERAS_LAYERS, "zrn", WEIGHED)
KERAS_LSTM = lstm("keras_lstm", ONE_BIAS)


@leaves(
    (gru("gru"), "GRUCell"),
    (KERAS_GRU, "GRUCell"),
    (lstm("lstm"), "LSTMCell"),
    (KERAS_LSTM, "LSTMCell"),
    (lstm("sliced_in_another_order", cut=SLICES), "LSTMCell"),
    (lstm("state_first", f"{TORCH_LAYERS} s = Add(b, a)", outputs="y"), "LSTMCell"),
)
def test_cells(case, expected):
    assert_leaves(case, expected)


@pytest.mark.parametrize(
    "name, case",
    {
        "shared state": gru("", x="float[N,4] x, float[1,3] h"),
        "gate is read": gru("", outputs="y, az"),
        "swapped mix": gru("", end="d = Sub(n, h) e = Mul(d, z) y = Add(e, h)"),
        "memory is read early": lstm("", early="u = Neg(m)", outputs="y, u"),
    }.items(),
)
def test_near_misses_stay(name, case):
    assert not {"GRUCell", "LSTMCell"} & set(kinds(case))
    check(case)


@pytest.mark.parametrize("case", [KERAS_GRU, KERAS_LSTM], ids=["gru", "lstm"])
def test_code(case, snapshot):
    assert snapshot_of(case.proto()) == snapshot


@each(
    gru("read_before", f"{KERAS_LAYERS} u = MatMul(x, wi)", "zrn", outputs="y, u"),
    gru(
        "read_after", KERAS_LAYERS, "zrn", f"{MIXED} u = MatMul(x, wi)", outputs="y, u"
    ),
    lstm("one_bias_read_before", f"u = MatMul(x, wi) {ONE_BIAS}", outputs="y, u"),
)
def test_a_weight_that_is_also_read_elsewhere_is_stored_once(case):
    check(case)
    stored = onnx_import.load(case.proto()).state_dict()
    assert len(stored) == len(case.weights)


def test_a_cell_does_not_rename_the_keys_of_a_checkpoint():
    model = gru("").proto()
    names = {"wi": "i2h.weight", "bi": "i2h.bias", "wh": "h2h.weight", "bh": "h2h.bias"}
    for tensor in model.graph.initializer:
        tensor.name = names[tensor.name]
    for node in model.graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
    module = onnx_import.load(model)
    assert module.state_dict().keys() == set(names.values())
    assert not any(isinstance(each, torch.nn.GRUCell) for each in module.modules())
