import numpy as np
import torch

from tests.harness import check, each
from tests.ir.passes.fusing import formula

PHASE = """spectrum = DFT(x) real, imaginary = Split<axis=-1, num_outputs=2>(spectrum)
    ratio = Div(imaginary, real) y = Atan(ratio)"""
SIGNAL = np.float32([3, 1, -1, 0.5, 2]).reshape(1, 5, 1)


@each(formula("phase", PHASE, "float[1,5,1] x", inputs={"x": SIGNAL}))
def test_the_phase_of_an_empty_bin_is_finite(case):
    assert check(case)(torch.zeros(1, 5, 1)).eq(0).all()
