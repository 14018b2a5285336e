"""Compile the digit classifier to an AOTInductor package, which runs without its source.

Needs a C++ compiler. The package loads from Python, as here, or from C++.
"""

import sys
from pathlib import Path

import torch
from torch._inductor import aoti_compile_and_package, aoti_load_package

import onnx_import

DIGITS = Path(__file__).parents[1] / "quickstart" / "digits.onnx"


@torch.no_grad()
def main(package: str = "digits.pt2") -> None:
    model = onnx_import.load(DIGITS)
    batch = torch.export.Dim("batch", max=1024)
    example = (torch.rand(2, 1, 8, 8),)
    program = torch.export.export(model, example, dynamic_shapes=({0: batch},))
    aoti_compile_and_package(program, package_path=package)

    images = torch.rand(7, 1, 8, 8)
    compiled = aoti_load_package(package)
    torch.testing.assert_close(compiled(images), model(images), atol=1e-4, rtol=1e-4)
    print(f"{package} gives the same logits")


if __name__ == "__main__":
    main(*sys.argv[1:])
