import numpy as np
import pytest
import torch

from tests.harness import Case, check, each

AFFINE = {"w": (4,), "b": (4,)}
STATISTICS = AFFINE | {"m": (4,), "v": np.float32([0.5, 1, 2, 3])}
BATCH_NORM = (
    "=> (y) { y = BatchNormalization<epsilon=0.001, momentum=0.99>(x, w, b, m, v) }"
)
INSTANCE_NORM = "=> (y) { y = InstanceNormalization(x, w, b) }"
LAYER_NORM = "=> (y) { y = LayerNormalization<axis=1>(x, w, b) }"


@each(
    Case(
        "layer",
        "(float[N,3,4] x) => (y) { y = LayerNormalization<epsilon=1e-12>(x, w, b) }",
        weights=AFFINE,
    ),
    Case("layer_broadcast_scale", f"(float[N,M,4] x) {LAYER_NORM}", weights=AFFINE),
    Case(
        "rms",
        "(float[N,4] x) => (y) { y = RMSNormalization(x, w) }",
        opset=23,
        weights={"w": (4,)},
    ),
    Case(
        "group",
        "(float[N,4,H] x) => (y) { y = GroupNormalization<num_groups=2>(x, w, b) }",
        weights=AFFINE,
    ),
    Case("instance", f"(float[N,4,3,W] x) {INSTANCE_NORM}", weights=AFFINE),
    Case("batch", f"(float[N,4,H,W] x) {BATCH_NORM}", weights=STATISTICS),
    Case("lp", "(float[N,4] x) => (y) { y = LpNormalization(x) }"),
)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    Case(
        "layer_two_axes",
        f"(float[N,3,4] x) {LAYER_NORM}",
        weights={"w": (3, 4), "b": (3, 4)},
    ),
    Case("layer_computed", f"(float[N,4] x, float[4] w, float[4] b) {LAYER_NORM}"),
    Case(
        "layer_unknown_rank",
        "(float[] x) => (y, m, s) { y, m, s = LayerNormalization<axis=1>(x, w, b) }",
        weights=AFFINE,
        inputs=[
            {"x": np.arange(8).reshape(2, 4)},
            {"x": np.arange(24).reshape(2, 3, 4)},
        ],
    ),
    Case(
        "layer_half",
        "(float16[N,4] x) => (y, m) { y, m = LayerNormalization(x, w) }",
        weights={"w": np.float16([1, 2, 3, 4])},
    ),
    Case(
        "group_old",
        "(float[N,C,3] x) => (y) { y = GroupNormalization<num_groups=2>(x, w, b) }",
        opset=18,
        weights={"w": (2,), "b": (2,)},
        sizes=[{"N": 2, "C": 6}],
    ),
    Case(
        "instance_single",
        f"(float[N,4,L] x) {INSTANCE_NORM}",
        weights=AFFINE,
        sizes=[{"N": 1, "L": 1}, {"N": 2, "L": 5}],
        tolerance=1e-4,
    ),
    Case(
        "instance_computed", f"(float[N,4,3] x, float[4] w, float[4] b) {INSTANCE_NORM}"
    ),
    Case(
        "batch_matrix",
        f"(float[N,4] x) {BATCH_NORM}",
        weights=STATISTICS,
        sizes=[{"N": 1}],
    ),
    Case(
        "batch_unknown_rank",
        f"(float[] x) {BATCH_NORM}",
        weights=STATISTICS,
        inputs=[{"x": np.ones((2, 4))}, {"x": np.ones((2, 4, 3, 2))}],
    ),
    Case(
        "batch_no_epsilon",
        f"(float[N,4] x) {BATCH_NORM.replace('0.001', '0.0')}",
        weights=STATISTICS,
    ),
    Case(
        "batch_per_element",
        "(float[N,2,3] x) => (y) { y = BatchNormalization<spatial=0>(x, w, w, w, v) }",
        opset=7,
        weights={"w": (2, 3), "v": np.full((2, 3), 2, np.float32)},
    ),
    Case(
        "batch_training",
        "(float[N,4,3] x) => (y, p, q) { y, p, q = BatchNormalization<training_mode=1>(x, w, b, m, v) }",
        weights=STATISTICS,
    ),
    Case(
        "lp_tiny",
        "(float[2,2] x) => (y) { y = LpNormalization<p=1>(x) }",
        inputs={"x": [[0, 0], [1e-20, -3e-20]]},
    ),
    Case(
        "mean_variance",
        "(float[N,3,2,W] x) => (y) { y = MeanVarianceNormalization(x) }",
    ),
)
def test_values(case):
    check(case)


def test_statistics_beside_a_computed_scale_are_not_trained():
    weights = {key: STATISTICS[key] for key in "bmv"}
    module = check(
        Case("", f"(float[N,4,3] x, float[4] w) {BATCH_NORM}", weights=weights)
    )
    assert len(list(module.parameters())) == 1


def test_batch_norm_follows_train_and_eval():
    module = check(Case("", f"(float[N,4] x) {BATCH_NORM}", weights=STATISTICS))
    (layer,) = module.children()
    before, x = layer.running_mean.clone(), torch.arange(12.0).reshape(3, 4)
    y = module.train()(x)
    assert y.mean(0).tolist() == pytest.approx(layer.bias.tolist(), abs=1e-5)
    torch.testing.assert_close(layer.running_mean, 0.99 * before + 0.01 * x.mean(0))
