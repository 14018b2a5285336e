"""Find `softmax(query @ key.mT * scale + mask) @ value`."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import ml_dtypes

from onnx_import.ir.analysis.broadcasts import may_be_passed_unequal, stays
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.sizes import Dim, are_declared_equal
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.fused import DotProductAttention
from onnx_import.ir.nodes.matmul import MatMul
from onnx_import.ir.nodes.reshape import Expand, Reshape, Transpose, Unsqueeze
from onnx_import.ir.nodes.softmax import Softmax
from onnx_import.ir.passes.cleanup.views import composed, last_two_swapped, new_symbols
from onnx_import.ir.passes.fuse.hidden_keys import with_hidden_keys_cleared
from onnx_import.ir.passes.fuse.masks import Mask
from onnx_import.ir.passes.fuse.scales import Factor, split_scaling
from onnx_import.ir.passes.pattern import Match, Var, fuses, number_in, op
from onnx_import.ir.passes.rewrite import Declined, Replacement, Rewriter, Rules

RULES = Rules()

MAX_STEPS = 4  # between the first product and the softmax, or before an operand

_weights = Var("weights", op(Softmax, Var("scores"), op="Softmax", axis=-1))
_rounded = _weights | op(Cast, _weights)
_guarded = op(Where, op("IsNaN", _weights), 0, _weights)


@dataclass
class _Scores:
    """What happens to `query @ key.mT` before the softmax."""

    product: MatMul
    factors: list[Factor] = field(default_factory=list)
    masks: list[Mask] = field(default_factory=list)  # innermost first
    steps: list[Node] = field(default_factory=list)


@fuses(RULES, op(MatMul, _rounded | _guarded, Var("value")))
def attention(match: Match, rewriter: Rewriter) -> Replacement:
    value, rank = match.value, match.scores.rank
    if not rank or rank < 2 or 0 in (value.shape or ()):
        raise Declined(
            "the scores are not known to be matrices, or the values are empty"
        )
    scores = _read_scores(match.scores, rewriter)
    if scores is None:
        raise Declined("the scores are no scaled and masked product that only it reads")
    product = scores.product
    if any(
        x.rank != rank or x.dtype is not value.dtype for x in (*product.inputs, value)
    ):
        raise Declined("query, key and value differ in rank or type")
    rewriter.absorb(scores.steps)
    query = _unscaled(product.a, scores.factors, rewriter)
    key = _swapped(_unscaled(product.b, scores.factors, rewriter), rewriter)
    node = DotProductAttention(query=query, key=key, value=value)
    masked = _with_masks(_with_scale(node, scores.factors), scores, rewriter)
    return _with_groups(masked, rewriter)


def _read_scores(value: Value, rewriter: Rewriter, depth: int = 0) -> _Scores | None:
    node = rewriter.private(value)
    if isinstance(node, MatMul):
        return _Scores(node, steps=[node])
    if node is None or depth == MAX_STEPS:
        return None
    for operand, effect in _readings(node):
        if (scores := _read_scores(operand, rewriter, depth + 1)) is None:
            continue
        if isinstance(effect, Factor):
            if scores.masks:
                return None  # it would scale the masks too
            scores.factors.append(effect)
        elif effect is not None:
            scores.masks.append(effect)
        scores.steps.append(node)
        return scores
    return None


def _readings(node: Node) -> list[tuple[Value, Factor | Mask | None]]:
    """Each operand that may be the scores, with what `node` then does to them."""
    if scaling := split_scaling(node):
        return [scaling]
    match node:
        case Binary(op="Add"):
            return [(node.a, Mask(node.b)), (node.b, Mask(node.a))]
        case Where():
            choices = ((node.a, node.b, True), (node.b, node.a, False))
            return [
                (scores, Mask(node.condition, fill, keeps))
                for scores, other, keeps in choices
                if (fill := number_in(other)) is not None
            ]
        case Cast(to=DType.FLOAT32) if node.x.dtype.bits == 16:
            return [(node.x, None)]
    return []


def _unscaled(
    value: Value, factors: list[Factor], rewriter: Rewriter, depth: int = 0
) -> Value:
    """`value` without its scaling, which goes to `factors`."""
    node = rewriter.local(value)
    if scaling := split_scaling(node):
        factors.append(scaling[1])
        return scaling[0]
    if isinstance(node, Reshape | Transpose) and depth < MAX_STEPS:
        if not new_symbols(node):
            inner = _unscaled(node.x, factors, rewriter, depth + 1)
            if inner is not node.x:
                return rewriter.add(node.replace(x=inner))
    return value


def _swapped(value: Value, rewriter: Rewriter) -> Value:
    """`value` with its last two axes swapped."""
    perm, source = last_two_swapped(value.rank or 0), value.producer
    if isinstance(source, Transpose) and source.perm and _is_own(value, rewriter):
        return rewriter.add(composed(source, perm))
    return rewriter.add(Transpose(x=value, perm=perm))


def _is_own(value: Value, rewriter: Rewriter) -> bool:
    """Whether the attention is the only reader; its own new steps have none yet."""
    return rewriter.reads[value] == 0 or rewriter.private(value) is not None


def _with_scale(
    node: DotProductAttention, factors: list[Factor]
) -> DotProductAttention:
    total: Factor | None = Factor()
    for factor in factors:
        total = total and total.times(factor)
    if total is None:
        raise Declined("its scales do not multiply to one moderate factor")
    dtype, size = node.query.dtype, node.query.dim(-1)
    rounding = 2 * float(ml_dtypes.finfo(dtype.numpy).eps)
    if total.power:
        is_head_size = total.size in (size, node.key.dim(-1))
        if is_head_size and total.number == 1 and total.power == -0.5:
            return node
        raise Declined("its scale depends on a size, and is not the usual one")
    if isinstance(size, int):
        if math.isclose(total.number * math.sqrt(size), 1, rel_tol=rounding):
            return node
    digits = 17 if dtype is DType.FLOAT64 else 7
    return node.replace(scale=float(f"{total.number:.{digits}g}"))


def _with_masks(
    node: DotProductAttention, scores: _Scores, rewriter: Rewriter
) -> DotProductAttention:
    shape = scores.product.output.shape or ()
    if not all(_may_fit(mask.value, shape) for mask in scores.masks):
        raise Declined("a mask may be larger than the scores")
    masks, choices, is_causal = [], [], False
    for written in scores.masks:
        mask = written.plain(rewriter)
        effect = mask.effect(shape[-2:])
        growth = _growth(mask.value, shape, node.value.dim(-2))
        is_causal = is_causal or (effect == "causal" and growth[-2:] == [1, 1])
        if effect is None:
            # PyTorch checks a mask that it is given, so a doubt is not worth a line.
            growth = [
                dim
                if dim != 1 and may_be_passed_unequal(own, dim, rewriter.graph)
                else 1
                for own, dim in zip(shape, growth)
            ]
        node = _grown(node, growth, rewriter)
        if effect == "nothing":
            continue
        masks.append(mask)
        if written.fill is not None:
            choices.append(mask)
    cleared = with_hidden_keys_cleared(node, choices, rewriter)
    if cleared is None:
        raise Declined("a key that only some queries see may hold NaN")
    if not masks:
        return cleared
    if len(masks) == 1 and is_causal:
        return cleared.replace(causal=True)
    total = masks[0].operand(node.query, rewriter)
    for mask in masks[1:]:
        total = total and _combined(total, mask, node.query, rewriter)
    if total is None or total.dtype not in (DType.BOOL, node.query.dtype):
        raise Declined("no operand of PyTorch's attention does what its masks do")
    # PyTorch's fast kernel takes masks of two or four axes.
    if (rank := total.rank or 0) < 2 or rank == 3 < len(shape):
        leading = constant(list(range(2 - rank if rank < 2 else 1)))
        total = rewriter.add(Unsqueeze(x=total, axes=leading))
    return cleared.replace(mask=total)


def _may_fit(mask: Value, shape: tuple[Dim, ...]) -> bool:
    """Whether the mask may broadcast to the scores, rather than they to it."""
    if mask.shape is None or len(mask.shape) > len(shape):
        return False
    return all(own != 1 or dim == 1 for dim, own in zip(mask.shape[::-1], shape[::-1]))


def _growth(mask: Value, shape: tuple[Dim, ...], values: Dim) -> list[Dim]:
    """The mask's size on each axis where the scores may turn out to have 1; else 1."""
    dims = (1,) * (len(shape) - (mask.rank or 0)) + (mask.shape or ())
    growth = [1 if stays(own, dim) else dim for own, dim in zip(shape, dims)]
    if are_declared_equal(values, shape[-1]):
        growth[-1] = 1  # with more columns than values, the second product fails
    return growth


def _grown(
    node: DotProductAttention, growth: list[Dim], rewriter: Rewriter
) -> DotProductAttention:
    """PyTorch broadcasts a mask to the scores, and never the scores to a mask."""
    *rows, columns = growth
    query = rewriter.add(Expand(x=node.query, shape=constant([*rows, 1])))
    key = rewriter.add(Expand(x=node.key, shape=constant([columns, 1])))
    return node.replace(query=query, key=key)


def _combined(
    first: Value, second: Mask, scores: Value, rewriter: Rewriter
) -> Value | None:
    """One additive mask that does what `first` and then `second` do."""
    if first.dtype is DType.BOOL:
        zero, hidden = (constant(x, scores.dtype) for x in (0.0, -math.inf))
        first = rewriter.add(Where(condition=first, a=zero, b=hidden))
    if second.fill is None:
        if second.value.dtype is not first.dtype:
            return None
        return rewriter.add(Binary(op="Add", a=first, b=second.value))
    if not second.absorbs(scores):
        return None
    fill = constant(second.fill, first.dtype)
    a, b = (first, fill) if second.keeps else (fill, first)
    return rewriter.add(Where(condition=second.value, a=a, b=b))


def _with_groups(node: DotProductAttention, rewriter: Rewriter) -> DotProductAttention:
    key, value = _unrepeated(node.key, rewriter), _unrepeated(node.value, rewriter)
    if key is None or value is None:
        return node
    heads, repeated = node.query.dim(1), node.key.dim(1)
    if 1 in (heads, repeated) or may_be_passed_unequal(heads, repeated, rewriter.graph):
        return node
    return node.replace(key=key, value=value, grouped=True)


def _unrepeated(heads: Value, rewriter: Rewriter) -> Value | None:
    """The `x` of `x[:, :, None].expand(-1, -1, copies, -1, -1).flatten(1, 2)`."""
    merge = rewriter.private(heads)
    repeat = isinstance(merge, Reshape) and rewriter.private(merge.x)
    split = isinstance(repeat, Expand) and rewriter.private(repeat.x)
    if not (isinstance(merge, Reshape) and isinstance(split, Unsqueeze)):
        return None
    x, copies = split.x, merge.x.shape
    if x.shape is None or len(x.shape) != 4 or split.axes.ints not in ([2], [-3]):
        return None
    if copies is None or len(copies) != 5:
        return None
    asked = repeat.shape.dims if isinstance(repeat, Expand) else None
    for shape in (copies, asked):
        if shape and len(shape) == 5:
            sizes = [(x.shape[0], shape[0]), *zip(x.shape[2:], shape[3:])]
            if not all(stays(a, b) or are_declared_equal(a, b) for a, b in sizes):
                continue  # more than the heads may be repeated
            if merge.shape.dims == [shape[0], shape[1] * shape[2], *shape[3:]]:
                return x
    return None
