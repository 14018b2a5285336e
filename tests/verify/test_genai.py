"""The oracle's copy of a decoder from onnxruntime-genai."""

import numpy as np
import pytest

from onnx_import.convert import prepare
from onnx_import.options import Options
from onnx_import.verify.oracle import ONNXRUNTIME, Rejected
from tests.codegen.ops.test_microsoft_caches import grouped, sliding
from tests.codegen.ops.test_microsoft_experts import (
    SWIGLU,
    integer_weights,
    mixture,
    swapped,
)
from tests.harness import check
from tests.single_node import onnxruntime_results


def oracle_results(case):
    with ONNXRUNTIME.open(prepare(case.model, Options())) as run:
        return list(run(case.inputs[0]).values())


def test_unused_rows_of_a_sliding_cache_are_zeros():
    case = sliding(1, 5, [1, 5, 6, 7, 9])
    full = case.inputs[0] | {"last": np.int32([4] * 5), "total": np.array(5, np.int32)}
    with ONNXRUNTIME.open(prepare(case.model, Options())) as run:
        run(full)  # leaves its rows in the memory that the next call gets
        results = run(case.inputs[0])
    for actual, expected in zip(results.values(), case.expected, strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_a_sliding_cache_may_start_empty():
    empty = dict.fromkeys(["past_k", "past_v"], np.zeros((1, 2, 0, 16), "f"))
    case = grouped("", 5, 0, [5], empty, local_window_size=3, sliding_window_cache=1)
    case.expected = oracle_results(case)
    check(case)


def test_experts_do_not_round_their_input():
    rounding, exact = (
        mixture(
            "",
            "QMoE",
            integer_weights(block_size=32),
            block_size=32,
            accuracy_level=level,
            **SWIGLU,
        )
        for level in (4, 0)
    )
    np.testing.assert_allclose(
        oracle_results(rounding), onnxruntime_results(exact), atol=1e-3
    )


def test_experts_in_cudas_order_are_not_judged():
    with pytest.raises(Rejected, match="stored for CUDA"):
        oracle_results(mixture("", "QMoE", swapped(integer_weights()), **SWIGLU))
