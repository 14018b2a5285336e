import numpy as np
import torch

from tests.harness import check
from tests.passes.fusing import formula


def test_the_phase_of_an_empty_bin_is_finite():
    body = """spectrum = DFT(x) real, imaginary = Split<axis=-1, num_outputs=2>(spectrum)
        ratio = Div(imaginary, real) y = Atan(ratio)"""
    signal = np.float32([3, 1, -1, 0.5, 2]).reshape(1, 5, 1)
    module = check(formula("phase", body, "float[1,5,1] x", inputs={"x": signal}))
    assert module(torch.zeros(1, 5, 1)).eq(0).all()
