"""onnxruntime's operators on weights that are quantized in blocks."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Role, Value, constant
from onnx_import.ir.core.transforms import UnpackBits
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.microsoft.cutlass import in_plain_order
from onnx_import.ir.nodes.packed import PackedEmbedding, PackedLinear, PackedMatrix
from onnx_import.ir.nodes.quantize import Granularity, dequantize, parameter
from onnx_import.ir.nodes.rare.packing import Unpack
from onnx_import.ir.nodes.reshape import Reshape
from onnx_import.ir.nodes.shared.stored import Stored, are_constant, data_of, reshaped
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"


def _read_bits(raw: RawNode) -> int:
    if (bits := raw.int("bits", 4)) not in (2, 4, 8):
        raise UnsupportedError(f"bits={bits} is none of 2, 4, 8")
    return bits


def stored_codes(value: Value, rows: int, columns: int, bits: int) -> Stored:
    """A constant as a matrix. Bytes are unpacked; each row starts in a new one."""
    data = data_of(value)
    if data.dtype is not DType.UINT8:
        return Stored(reshaped(data, (rows, columns)), value)
    data = reshaped(data, (rows, data.size // rows))
    if data.shape[1] * 8 < columns * bits:
        raise InvalidModelError(f"{value!r} is too small for {rows} rows of {columns}")
    return Stored(data.then(UnpackBits(bits, columns)), value)


def packed_matrix(
    operands: tuple[Value, Value, Value | None],
    shape: tuple[int, int],
    bits: int,
    block_size: int,
) -> PackedMatrix:
    (codes, scale, zeros), (rows, columns) = operands, shape
    blocks = -(-columns // block_size)
    return PackedMatrix(
        codes=stored_codes(codes, rows, columns, bits),
        scale=stored_codes(scale, rows, blocks, bits),
        zero_point=stored_codes(zeros, rows, blocks, bits) if zeros else None,
        bits=bits,
        block_size=block_size,
    )


def _unpacked(raw: RawNode, x: Value, bits: int, count: Value) -> Value:
    if bits == 8 and x.dim(-1) == count.scalar:
        return x
    return raw.add(Unpack(x=x, axis=-1, radix=2**bits, group_size=1, count=count))


@builder("MatMulNBits", domain=DOMAIN)
def matmul_n_bits(raw: RawNode) -> PackedLinear | Linear:
    """Limits: no empty weights, and prepacked ones must be constants. An
    `accuracy_level` of 3 or 4 lets a decoder round to bfloat16 in inference mode.
    """
    may_round = raw.int("accuracy_level", 0) in (3, 4)
    x, codes, scale = raw.input(0), raw.input(1), raw.input(2)
    zeros, groups, bias = raw.optional(3), raw.optional(4), raw.optional(5)
    rows, columns = raw.int("N"), raw.int("K")
    bits, block_size = _read_bits(raw), raw.int("block_size")
    if min(rows, columns, block_size) < 1:
        raise InvalidModelError("N, K and block_size must be positive")
    if 0 in (codes.shape or ()):
        raise UnsupportedError("empty weights are not supported")
    operands, shape = (codes, scale, zeros), (rows, columns)
    layout = raw.int("weight_prepacked", 0)  # 1 is for Ampere, 2 for Hopper
    is_stored = groups is None and are_constant(*operands, bias)
    if layout not in ((0, 1, 2) if is_stored else (0,)):
        raise UnsupportedError(f"weight_prepacked={layout} is not supported here")
    if not is_stored:
        weight = dequantize_blocks(raw, operands, shape, bits, block_size, groups)
        return Linear(x=x, weight=weight, bias=bias, transposed=True)
    matrix = packed_matrix(operands, shape, bits, block_size)
    if layout:
        matrix = in_plain_order(matrix, interleaved=layout == 1)
    return PackedLinear(**matrix.fields(), x=x, bias=bias, may_round=may_round)


def dequantize_blocks(
    raw: RawNode,
    operands: tuple[Value, Value, Value | None],
    shape: tuple[int, int],
    bits: int,
    block_size: int,
    groups: Value | None = None,
) -> Value:
    """What `packed_matrix` holds, step by step and in the type of the first input."""
    (codes, scale, zeros), (rows, columns), x = operands, shape, raw.input(0)

    def by_row(value: Value) -> Value:
        return raw.op("Reshape", value, constant([rows, -1]))

    if groups is None:
        indices = raw.op("Range", constant(0), constant(columns), constant(1))
        groups = raw.op("Div", indices, constant(block_size))
    else:
        groups = raw.op("Slice", groups, constant([0]), constant([columns]))

    def per_column(values: Value) -> Value:
        return raw.op("Cast", raw.op("Gather", values, groups, axis=1), to=x.dtype)

    offsets = constant(2 ** (bits - 1), x.dtype)
    if zeros is not None and zeros.dtype is DType.UINT8:
        blocks = constant(-(-columns // block_size))
        offsets = per_column(_unpacked(raw, by_row(zeros), bits, blocks))
    elif zeros is not None:
        offsets = per_column(by_row(parameter(raw, zeros)))
    codes = _unpacked(raw, by_row(codes), bits, constant(columns))
    steps = raw.op("Sub", raw.op("Cast", codes, to=x.dtype), offsets)
    return raw.op("Mul", steps, per_column(by_row(parameter(raw, scale))))


@builder("GatherBlockQuantized", domain=DOMAIN)
def gather_block_quantized(raw: RawNode) -> PackedEmbedding | Value:
    """Limits: an index out of range raises an error, where onnxruntime gives zeros."""
    table, indices, scale = raw.input(0), raw.input(1), raw.input(2)
    zeros, bits, shape = raw.optional(3), _read_bits(raw), table.static_shape
    if not shape:
        raise UnsupportedError("the shape of its table is not fixed")
    axis = table.axis(raw.int("gather_axis", 0))
    along = table.axis(raw.int("quantize_axis", 1))
    block_size = raw.int("block_size", 128) or shape[along]
    # A table that is tied to a head is that head's blocks, reshaped into rows.
    stored = table.producer.x if isinstance(table.producer, Reshape) else table
    if table.dtype is not DType.UINT8:
        floats = dequantize(raw, table, scale, zeros, Granularity(along, block_size))
    elif (len(shape), axis, along) != (2, 0, 1):
        blocks = Granularity(along, block_size)
        floats = _dequantize_bytes(raw, table, scale, zeros, bits, blocks)
    elif are_constant(stored, scale, zeros):
        sizes = (shape[0], shape[1] * 8 // bits)
        matrix = packed_matrix((stored, scale, zeros), sizes, bits, block_size)
        return PackedEmbedding(**matrix.fields(), indices=indices)
    else:  # unpack only the rows that are read
        if scale.data is not None:
            scale.role = Role.BUFFER
        codes, scale = (raw.op("Gather", x, indices) for x in (table, scale))
        zeros = zeros and raw.op("Gather", zeros, indices)
        blocks = Granularity(-1, block_size)
        return _dequantize_bytes(raw, codes, scale, zeros, bits, blocks)
    return raw.op("Gather", floats, indices, axis=axis)


def _dequantize_bytes(
    raw: RawNode,
    codes: Value,
    scale: Value,
    zeros: Value | None,
    bits: int,
    granularity: Granularity,
) -> Value:
    codes = _unpacked(raw, codes, bits, constant(codes.dim(-1) * 8 // bits))
    middle = constant(2 ** (bits - 1), DType.UINT8)
    zeros = _unpacked(raw, zeros, bits, constant(scale.dim(-1))) if zeros else middle
    return dequantize(raw, codes, scale, zeros, granularity)
