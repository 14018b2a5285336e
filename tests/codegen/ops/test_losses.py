import torch

from tests.harness import Case, check, each

LABELS = {"t": [[0, 2], [1, 2]]}


@each(
    Case(
        "cross_entropy",
        "(float[2,3,2] x, int64[2,2] t) => (y) { y = SoftmaxCrossEntropyLoss(x, t) }",
        inputs=LABELS,
    ),
    Case(
        "log_probabilities",
        """(float[2,3,2] x, int32[2,2] t, float[3] w) => (y, p) {
            y, p = SoftmaxCrossEntropyLoss<ignore_index=2, reduction="none">(x, t, w)
        }""",
        inputs=LABELS,
    ),
)
def test_code(case, snapshot):
    check(case, snapshot)


def test_class_weights_do_not_block_gradients():
    text = "(float[2,3,2] x, int64[2,2] t) => (y) { y = NegativeLogLikelihoodLoss(x, t, w) }"
    module = check(Case("", text, weights={"w": (3,)}, inputs=LABELS))
    x = torch.zeros(2, 3, 2, requires_grad=True)
    module(x, torch.tensor(LABELS["t"])).backward()
    assert x.grad.count_nonzero() == 4
