"""The inputs that verify invents, and the oracle that it runs them on."""

import numpy as np
import onnx
import pytest

from onnx_import.errors import OptionError
from onnx_import.ir.load import load_model
from onnx_import.verify.cases import CaseFinder
from onnx_import.verify.compare import Tolerance, compare
from onnx_import.verify.oracle import ONNXRUNTIME
from tests.commands import mlp, model, normal


def find(proto, **dims):
    file = load_model(proto)
    with ONNXRUNTIME.open(file) as run:
        finder = CaseFinder(file, run, dims)
        return [case.feed for case in finder.find() if not case.remark], finder.notes


def test_every_dimension_takes_two_sizes():
    proto = model("(float[n, 2, h, w] x) => (float[n, 2, h, w] y) { y = Relu(x) }")
    (first, second), notes = find(proto)
    one, other = first["x"].shape, second["x"].shape
    assert [a != b for a, b in zip(one, other)] == [True, False, True, True]
    assert other[2] != other[3] and not notes
    assert np.array_equal(find(proto)[0][0]["x"], first["x"])


def test_sizes_fit_the_strides():
    feeds, notes = find(
        model(
            """(float[n, 1, h, w] x) => (float[n, 1, h, w] y)
            <float[4] up = {1, 1, 32, 32}> {
                small = MaxPool<kernel_shape=[32, 32], strides=[32, 32]>(x)
                large = Resize(small, "", up)
                y = Add(x, large)
            }"""
        )
    )
    assert len(feeds) == 2 and not notes
    assert all(size % 32 == 0 for feed in feeds for size in feed["x"].shape[2:])


def test_a_dimension_with_one_valid_size_is_reported():
    feeds, notes = find(
        model(
            "(float[n, 4] x) => (float[4] y) <int64[1] s = {4}> { y = Reshape(x, s) }"
        )
    )
    assert [feed["x"].shape for feed in feeds] == [(1, 4)]
    assert "n=1" in notes[0]


def test_dim_fixes_a_size():
    assert find(mlp(), batch=7)[0][0]["x"].shape == (7, 4)
    with pytest.raises(OptionError, match="Did you mean 'batch'"):
        find(mlp(), batches=7)


def test_indices_cover_their_table_and_masks_pad():
    (feed, _), _ = find(
        model(
            """(int32[n, t] ids, int64[n, t] mask) => (float[n, t, 2] y, int64[n, t] z) {
                wide = Cast<to=7>(ids)
                y = Gather(table, wide)
                z = Identity(mask)
            }""",
            table=normal(1000, 2),
        )
    )
    assert 0 <= feed["ids"].min() and 500 < feed["ids"].max() < 1000
    assert feed["mask"][:, 0].all() and feed["mask"][:, -1].tolist() == [1, 1, 0]


def test_a_size_that_is_spelt_as_a_sum_is_one():
    proto = model(
        """(float[batch, seq] x, float[batch, past] cache, float[batch, all] mask)
        => (float[batch, ?] y) {
            both = Concat<axis=1>(cache, x)
            y = Mul(both, mask)
        }"""
    )
    proto.graph.input[2].type.tensor_type.shape.dim[1].dim_param = "past + seq"
    (first, second), notes = find(proto)
    assert not notes and second["x"].shape != second["cache"].shape


def test_positions_count_up():
    text = "(int64[1, 4] position_ids) => (int64[1, 4] y) { y = Neg(position_ids) }"
    assert find(model(text))[0][0]["position_ids"].tolist() == [[0, 1, 2, 3]]


def test_values_avoid_nan():
    (feed,), _ = find(model("(float[50] x) => (float[50] y) { y = Log(x) }"))
    assert feed["x"].min() > 0


def test_both_sides_of_a_switch_are_taken():
    feeds, _ = find(
        model(
            """(int64 rate) => (bool y) <int64 usual = {16000}> { y = Equal(rate, usual) }"""
        )
    )
    assert [feed["rate"] for feed in feeds] == [16000, 8000]


def test_sequences_and_known_words():
    (feed,), _ = find(
        model(
            """(seq(float[2]) items, string[40] words) => (int64 n, int64[40] codes) {
                n = SequenceLength(items)
                codes = ai.onnx.ml.LabelEncoder
                    <keys_strings=["red", "green"], values_int64s=[1, 2]>(words)
            }"""
        )
    )
    assert [item.shape for item in feed["items"]] == [(2,)] * 3
    assert {"red", "green"} < set(feed["words"])


def test_the_oracle_multiplies_integers_exactly():
    proto = model(
        "(uint8[1, 64] x) => (int32[1, 8] y) { y = MatMulInteger(x, w) }",
        w=np.full((64, 8), 127, np.int8),
    )
    with ONNXRUNTIME.open(load_model(proto)) as run:
        result = run({"x": np.full((1, 64), 255, np.uint8)})["y"]
    assert (result == 64 * 255 * 127).all()


def test_the_oracle_takes_the_newest_opset_and_external_data(tmp_path):
    weight = normal(40, 40)
    proto = model(
        "(float[40, 40] x) => (float[40, 40] y) { y = MatMul(x, w) }",
        onnx.defs.onnx_opset_version(),
        w=weight,
    )
    proto.ir_version = onnx.IR_VERSION
    onnx.save(proto, tmp_path / "m.onnx", save_as_external_data=True)
    with ONNXRUNTIME.open(load_model(tmp_path / "m.onnx")) as run:
        assert np.array_equal(run({"x": np.eye(40, dtype=np.float32)})["y"], weight)


def floats(*values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(
    "actual, expected, is_close",
    [
        (floats(1, 1e-5), floats(1, 0), True),
        (floats(1, 1e-3), floats(1, 0), False),
        (floats(-1e9, 1), floats(-1e9, 2), False),
        (floats(np.nan, np.inf), floats(np.nan, np.inf), True),
        (floats(np.nan, 1), floats(1, 1), False),
        (floats(1, 1), floats(np.inf, 1), False),
        (floats(1), floats(1, 1), False),
        (np.ones(1), floats(1), False),
        (np.array(2**60), np.array(2**60 + 1), False),
        (1, np.array(1), False),
        (np.array(["a"], object), np.array(["b"], object), False),
        ([floats(1)], [floats(1), floats(1)], False),
        ([{"a": 0.50001}], [{"a": 0.5}], True),
        ([{"a": 0.6}], [{"a": 0.5}], False),
        (None, None, True),
        (floats(), None, False),
    ],
)
def test_compare(actual, expected, is_close):
    assert compare(actual, expected, Tolerance()).is_close is is_close
