"""The normalizations of onnxruntime, in terms of the standard ones."""

from __future__ import annotations

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"


def add_optional(raw: RawNode, x: Value, term: Value | None) -> Value:
    return x if term is None else raw.op("Add", x, term)


def with_layer_bias(raw: RawNode, bias: Value | None) -> Value:
    """The first input plus the bias that the optimizer took from the layer before.

    A fused node has no scope. The bias goes back into that layer, the rest beside it.
    """
    x, origin = raw.input(0), raw.origin
    if origin.scope or not isinstance(x.producer, Linear):
        return add_optional(raw, x, bias)
    scope = x.producer.origin.scope
    raw.origin = origin._replace(scope=scope)
    x = add_optional(raw, x, bias)
    raw.origin = origin._replace(scope=scope[:-1])
    return x


def _inverse_root(raw: RawNode, x: Value, axes: Value, epsilon: float) -> Value:
    """One over the root mean square, in float32."""
    x = raw.op("Cast", x, to=DType.FLOAT32)
    mean = raw.op("ReduceMean", raw.op("Mul", x, x), axes)
    root = raw.op("Sqrt", raw.op("Add", mean, constant(epsilon, DType.FLOAT32)))
    return raw.op("Reciprocal", root)


@builder("SimplifiedLayerNormalization")
@builder("SimplifiedLayerNormalization", domain=DOMAIN)
def simplified_layer_norm(raw: RawNode) -> list[Value]:
    raw.ignore("stash_type")  # the statistics are float32 at least
    x, axis, epsilon = raw.input(0), raw.int("axis", -1), raw.float("epsilon", 1e-5)
    y = raw.op("RMSNormalization", x, raw.input(1), axis=axis, epsilon=epsilon)
    if not raw.has_output(1):
        return [y]
    if axis >= 0 and x.rank is None:
        raise UnsupportedError("its statistics need a known rank")
    axes = constant(list(range(x.axis(axis), x.rank or 0)))
    return [y, _inverse_root(raw, x, axes, epsilon)]


@builder("SkipLayerNormalization", domain=DOMAIN)
def skip_layer_norm(raw: RawNode) -> list[Value | None]:
    total = raw.op("Add", with_layer_bias(raw, raw.optional(4)), raw.input(1))
    has_statistics = raw.has_output(1) or raw.has_output(2)
    y, *statistics = raw.owner.call(
        "LayerNormalization",
        [total, raw.input(2), raw.optional(3)],
        {"epsilon": raw.float("epsilon", 1e-12)},
        3 if has_statistics else 1,
        raw.origin,
    )
    return [y, *(statistics if has_statistics else (None, None)), total]


@builder("SkipSimplifiedLayerNormalization", domain=DOMAIN)
def skip_simplified_layer_norm(raw: RawNode) -> list[Value | None]:
    total = raw.op("Add", with_layer_bias(raw, raw.optional(3)), raw.input(1))
    epsilon = raw.float("epsilon", 1e-12)
    y = raw.op("RMSNormalization", total, raw.input(2), epsilon=epsilon)
    if not (raw.has_output(1) or raw.has_output(2)):
        return [y, None, None, total]
    inverse = _inverse_root(raw, total, constant([-1]), epsilon)
    return [y, raw.op("ConstantOfShape", raw.op("Shape", inverse)), inverse, total]


@builder("EmbedLayerNormalization", domain=DOMAIN)
def embed_layer_norm(raw: RawNode) -> list[Value]:
    raw.ignore("mask_index_type")  # the list of outputs says the same
    tables = raw.input(2), raw.input(3), raw.optional(1) and raw.input(4)
    return embed_and_normalize(raw, tables, raw.input(5), raw.input(6), raw.optional(8))


def embed_and_normalize(
    raw: RawNode,
    tables: tuple[Value, Value, Value | None],
    scale: Value,
    bias: Value,
    positions: Value | None = None,
) -> list[Value]:
    """EmbedLayerNormalization, with the tables of words, positions and segments."""
    word_table, position_table, segment_table = tables
    ids, mask = raw.input(0), raw.optional(7)
    positions = positions or raw.op("Range", *map(constant, (0, ids.dim(1), 1)))
    words = raw.op("Gather", word_table, ids)
    total = raw.op("Add", words, raw.op("Gather", position_table, positions))
    if segment_table is not None:
        total = raw.op("Add", total, raw.op("Gather", segment_table, raw.input(1)))
    epsilon = raw.float("epsilon", 1e-12)
    y = raw.op("LayerNormalization", total, scale, bias, epsilon=epsilon)
    if mask is None:
        lengths = raw.op("ConstantOfShape", constant([ids.dim(0)]))
        return [y, raw.op("Cast", lengths, to=DType.INT32), total]
    is_token = raw.op("Equal", mask, constant(1, mask.dtype))
    counted = raw.op("Cast", is_token, to=DType.INT32)
    return [y, raw.op("ReduceSum", counted, constant([1]), keepdims=0), total]


@builder("GroupNorm", "SkipGroupNorm", domain=DOMAIN)
def group_norm(raw: RawNode) -> list[Value]:
    x, skip, channels_last = (
        raw.input(0),
        raw.optional(3),
        raw.flag("channels_last", True),
    )
    if skip is not None:
        if not channels_last:
            raise UnsupportedError("a skip input needs channels_last")
        if skip.rank == 2:
            skip = raw.op("Unsqueeze", skip, constant([1, 2]))
        x = raw.op("Add", add_optional(raw, x, raw.optional(4)), skip)
    y = raw.op("Transpose", x, perm=(0, 3, 1, 2)) if channels_last else x
    y = raw.op(
        "GroupNormalization",
        y,
        *(raw.op("Cast", raw.input(index), to=x.dtype) for index in (1, 2)),
        num_groups=raw.int("groups"),
        epsilon=raw.float("epsilon", 1e-5),
    )
    if raw.flag("activation"):
        y = raw.op("Swish", y)
    return [raw.op("Transpose", y, perm=(0, 2, 3, 1)) if channels_last else y, x]
