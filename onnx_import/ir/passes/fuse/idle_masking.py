"""Steps in the making of a mask that can never change it.

transformers merges a padding mask into its causal one, even where that is all ones.
"""

from __future__ import annotations

import numpy as np

from onnx_import.ir.analysis.uniform import fill_of, possible_elements
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import constant
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.fused import DotProductAttention, SliceAssignment
from onnx_import.ir.nodes.indexing import Trilu
from onnx_import.ir.nodes.reshape import Squeeze
from onnx_import.ir.nodes.slicing import Cut, Slice
from onnx_import.ir.passes.cleanup.leftovers import squeezed_axes
from onnx_import.ir.passes.fuse.masks import triangle_in
from onnx_import.ir.passes.pattern import operand_orders
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()


@RULES.on(Where)
def settled_choice(node: Where, rewriter: Rewriter) -> Replacement:
    outcomes = possible_elements(node.condition)
    if outcomes is None or len(np.unique(outcomes)) != 1:
        return None
    chosen = node.a if outcomes[0] else node.b
    is_whole = chosen.shape is not None and chosen.shape == node.output.shape
    return chosen if is_whole else None


@RULES.on("Mul")
def triangle_cut_twice(node: Binary, rewriter: Rewriter) -> Replacement:
    """`full(fill).triu(1) * (columns > rows)`, where the comparison says it all."""
    shape = node.output.shape
    for table, factor in operand_orders(node):
        cast = rewriter.producer(factor)
        if not shape or factor.shape != shape or not isinstance(cast, Cast):
            continue
        if cast.x.dtype is DType.BOOL and isinstance(table.producer, Trilu):
            filled, kept = (triangle_in(x, shape[-2:]) for x in (table, cast.x))
            if filled and filled.lower == 0 and kept == (0, 1):
                a, b = (constant(x, table.dtype) for x in (filled.upper, filled.lower))
                return Where(condition=cast.x, a=a, b=b)
    return None


@RULES.on(SliceAssignment)
def assignment_to_itself(node: SliceAssignment, rewriter: Rewriter) -> Replacement:
    """`x[:, 0, :n] = x[:, :, :n].squeeze(1)`, for an axis of size 1."""
    indexed, cuts = [], []
    for axis, start, stop, step in zip(node.axes, node.starts, node.stops, node.steps):
        if any(bound and not bound.dims for bound in (start, stop)):
            return None
        first, last = (b.dims[0] if b and b.dims else None for b in (start, stop))
        if step is not None:
            cuts.append(Cut(axis, first, last, step))
        elif first == 0 and node.x.dim(axis) == 1:
            indexed.append(axis)
        else:
            return None
    source = node.updates
    if indexed:
        squeeze = source.producer
        if not isinstance(squeeze, Squeeze) or squeezed_axes(squeeze) != (*indexed,):
            return None
        source = squeeze.x
    if cuts:
        if not isinstance(source.producer, Slice) or source.producer.cuts() != cuts:
            return None
        source = source.producer.x
    return node.x if source == node.x else None


@RULES.on(DotProductAttention)
def mask_plus_zeros(node: DotProductAttention, rewriter: Rewriter) -> Replacement:
    """The zeros only broadcast the mask, which attention does anyway."""
    total = node.mask and node.mask.producer
    if isinstance(total, Binary) and total.op == "Add":
        for mask, zeros in operand_orders(total):
            if fill_of(zeros) == 0 and mask.rank == total.output.rank:
                return node.replace(mask=mask)
    return None


@RULES.on(DotProductAttention)
def own_cut_of_mask(node: DotProductAttention, rewriter: Rewriter) -> Replacement:
    """The first block cuts a mask to the length of its keys. So can each of the others."""
    cut = node.mask and rewriter.producer(node.mask)
    if not isinstance(cut, Slice) or cut.output.rank is None:
        return None
    scope = cut.origin.scope
    if scope == node.origin.scope[: len(scope)]:
        return None
    if cut.cuts() != [Cut(cut.output.rank - 1, None, node.key.dim(-2), 1)]:
        return None
    return node.replace(mask=rewriter.add(cut.replace()))
