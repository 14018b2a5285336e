import numpy as np
import torch

from tests.harness import Case, check, each

MEL = {"bands": np.int64(8), "n": np.int64(64), "rate": np.int64(8000)}
MEL |= {"low": np.float32(20), "high": np.float32(4000)}
SPECTROGRAM = Case(
    "stft",
    "(float[N,40,1] x) => (y) { w = HannWindow(n) y = STFT(x, step, w) }",
    weights={"n": np.int64(16), "step": np.int64(8)},
)


@each(
    Case("real_dft", "(float[N,8,1] x) => (y) { y = DFT<onesided=1>(x) }"),
    SPECTROGRAM,
    Case(
        "mel",
        "(float[N,33] x) => (y) { m = MelWeightMatrix(bands, n, rate, low, high) y = MatMul(x, m) }",
        weights=MEL,
    ),
)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    Case(
        "inverse_padded",
        "(float[5,N,2] x) => (y) { y = DFT<inverse=1, axis=0>(x, n) }",
        opset=17,
        weights={"n": np.int64(8)},
    ),
    Case("inverse_of_real", "(float[N,4,1] x) => (y) { y = DFT<inverse=1>(x) }"),
    Case(
        "inverse_onesided",
        "(float[N,5,2] x) => (y) { y = DFT<inverse=1, onesided=1>(x) }",
    ),
    Case(
        "computed_axis",
        "(float[4,N,2] x, int64 a) => (y) { y = DFT(x, , a) }",
        inputs=[{"a": -3}, {"a": 1}],
    ),
    Case(
        "stft_of_complex",
        "(float[1,20,2] x, int64 s, int64 n) => (y) { y = STFT<onesided=0>(x, s, , n) }",
        inputs={"s": 3, "n": 8},
    ),
    Case(
        "computed_windows",
        "(int64 n) => (a, b, c) { a = HannWindow(n) b = HammingWindow<periodic=0>(n) c = BlackmanWindow<output_datatype=11>(n) }",
        inputs={"n": 9},
    ),
)
def test_values(case):
    check(case)


def test_window_follows_dtype():
    module = check(SPECTROGRAM).to(torch.bfloat16)
    assert module(torch.ones(1, 40, 1, dtype=torch.bfloat16)).dtype == torch.bfloat16
