"""What a cached call of `onnx_import.ops` costs beside the plain torch call."""

import time
import timeit

import torch
import torch.nn.functional as F

from onnx_import import ops

torch.set_num_threads(1)
vector, matrix = torch.randn(16), torch.randn(256, 256)
images, filters = torch.randn(8, 8, 14, 14), torch.randn(16, 8, 5, 5)

CALLS = {
    "`relu`, 16 elements": (lambda: ops.relu(vector), lambda: F.relu(vector)),
    "`add`, 16 elements": (lambda: ops.add(vector, vector), lambda: vector + vector),
    "`reshape` to a list of sizes": (
        lambda: ops.reshape(vector, [4, 4]),
        lambda: vector.reshape(4, 4),
    ),
    "`softmax` with an attribute": (
        lambda: ops.softmax(vector, axis=0),
        lambda: vector.softmax(0),
    ),
    "`conv`, 8 x 8 x 14 x 14": (
        lambda: ops.conv(images, filters, pads=[2, 2, 2, 2]),
        lambda: F.conv2d(images, filters, padding=2),
    ),
    "`mat_mul`, 256 x 256": (
        lambda: ops.mat_mul(matrix, matrix),
        lambda: matrix @ matrix,
    ),
}


def microseconds(call, number):
    """CPU time, so that other work on the machine counts little."""
    return timeit.timeit(call, timer=time.process_time, number=number) / number * 1e6


def main():
    ops.neg(vector)  # the first call of all imports the converter
    print("| Call | torch, µs | Cached, µs | Overhead, µs | First call, ms |")
    print("| --- | --- | --- | --- | --- |")
    for name, (ours, plain) in CALLS.items():
        plain()  # torch has first-call costs of its own
        first = microseconds(ours, 1) / 1000
        torch.testing.assert_close(ours(), plain())
        number = int(2000 / microseconds(plain, 5)) + 1
        rounds = [
            (microseconds(plain, number), microseconds(ours, number))
            for _ in range(100)
        ]
        base, cached = map(min, zip(*rounds))
        print(
            f"| {name} | {base:.1f} | {cached:.1f} | {cached - base:.1f} | {first:.0f} |"
        )


if __name__ == "__main__":
    main()
