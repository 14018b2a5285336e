"""Undo the order in which CUTLASS's kernels want the codes of a quantized matrix."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.nodes.packed import PackedMatrix
from onnx_import.ir.nodes.shared.stored import Stored

TILE = 64  # columns


def in_plain_order(matrix: PackedMatrix, *, interleaved: bool) -> PackedMatrix:
    """Columns are shuffled in runs of 16 bytes. For GPUs before Hopper, a few neighbouring
    rows are also `interleaved`, tile by tile.
    """
    (codes, source), bits = matrix.codes, matrix.bits
    (rows, columns), run = codes.shape, 128 // bits
    together, tile = (16 // bits, TILE) if interleaved else (1, run)
    if rows % together or columns % tile:
        raise InvalidModelError(f"a matrix of {rows} by {columns} cannot be prepacked")
    stored = (rows // together, columns // tile, together, tile // run, 8, run // 8)
    plain = codes.reshape(stored).transpose((0, 2, 1, 3, 5, 4)).reshape((rows, columns))
    return matrix.replace(codes=Stored(plain, source))
