"""Keras writes its layers as einsums, and tf2onnx as products of flattened matrices.

These rules give them the form in which the rules for layers and attention know them.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.sizes import Dim, are_declared_equal
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.matmul import Linear, MatMul
from onnx_import.ir.nodes.rare.linalg import Einsum
from onnx_import.ir.nodes.reshape import Reshape, Transpose
from onnx_import.ir.nodes.softmax import Softmax
from onnx_import.ir.passes.cleanup.moves import moves_before
from onnx_import.ir.passes.cleanup.views import last_two_swapped, reshaped
from onnx_import.ir.passes.cleanup.weights import as_weight, has_checkpoint_key
from onnx_import.ir.passes.rewrite import Declined, Replacement, Rewriter, Rules

RULES = Rules()

MAX_STEPS = 4  # scales and masks between the scores and their softmax


def _are_scores(value: Value, rewriter: Rewriter) -> bool:
    for _ in range(MAX_STEPS + 1):
        reader = rewriter.only_reader(value)
        if not isinstance(reader, Binary | Where):
            return isinstance(reader, Softmax)
        value = reader.output
    return False


def _plain_terms(node: Einsum) -> tuple[str, str, str] | None:
    """The labels of two float operands and the result, if none has an ellipsis or a diagonal."""
    terms, result = node.terms()
    if len(terms) != 2 or "." in node.equation or not node.output.dtype.is_trainable:
        return None
    if any(x.shape is None for x in node.operands):
        return None
    is_plain = all(len(set(term)) == len(term) for term in (*terms, result))
    return (terms[0], terms[1], result) if is_plain else None


@RULES.on(Einsum)
def dense_einsum(node: Einsum, rewriter: Rewriter) -> Replacement:
    """`abc,cde->abde` and `abcd,cde->abe`, with a weight."""
    if not (terms := _plain_terms(node)) or not (data := node.operands[1].data):
        return None
    (x, weight), (own, stored, result) = node.operands, terms
    count = len(set(own) & set(stored))
    if not count or own[-count:] != stored[:count]:
        return None
    if result != own[:-count] + stored[count:]:
        return None
    assert x.shape is not None
    leading, inputs, outputs = x.shape[:-count], data.shape[:count], data.shape[count:]
    if x.shape[-count:] != inputs:
        raise Declined("its input is not known to have the sizes of its weight")
    matrix = as_weight(weight, (math.prod(inputs), math.prod(outputs)), rewriter)
    if matrix is None or has_checkpoint_key(weight):
        raise Declined("its second operand must keep its shape")
    rows = reshaped(x, [*leading, math.prod(inputs)], rewriter, is_relative=True)
    product = rewriter.add(Linear(x=rows, weight=matrix))
    return reshaped(product, [*leading, *outputs], rewriter, is_relative=True)


@RULES.on(Einsum)
def attention_einsum(node: Einsum, rewriter: Rewriter) -> Replacement:
    """`aecd,abcd->acbe` before a softmax, and `acbe,aecd->abcd` after it."""
    if not (terms := _plain_terms(node)):
        return None
    (a, b), (left, right, result) = node.operands, terms
    if isinstance(b.producer, Softmax) or (
        not isinstance(a.producer, Softmax) and result[-1:] in left
    ):
        a, b, left, right = b, a, right, left
    if isinstance(a.producer, Softmax):
        batch, row, inner = left[:-2], left[-2:-1], left[-1:]
        column = "".join(set(right) - set(left))
    elif _are_scores(node.output, rewriter):
        batch, row, column = result[:-2], result[-2:-1], result[-1:]
        inner = "".join(set(left) - set(result))
    else:
        return None
    orders = batch + row + inner, batch + inner + column, batch + row + column
    is_product = len(row) == len(inner) == len(column) == 1 and all(
        sorted(order) == sorted(term)
        for order, term in zip(orders, (left, right, result))
    )
    if not is_product:
        raise Declined("it is no product of matrices")
    if not are_declared_equal(a.dim(left.index(inner)), b.dim(right.index(inner))):
        raise Declined("it may broadcast the axis that it sums over")
    a = rewriter.add(_relabelled(a, left, orders[0]))
    b = rewriter.add(_relabelled(b, right, orders[1]))
    return _relabelled(rewriter.add(MatMul(a=a, b=b)), orders[2], result)


def _relabelled(x: Value, labels: str, wanted: str) -> Transpose:
    return Transpose(x=x, perm=tuple(map(labels.index, wanted)))


@RULES.on(Transpose)
def transposed_scores(node: Transpose, rewriter: Rewriter) -> Replacement:
    """`(key @ query.mT).mT`"""
    product, rank = rewriter.local(node.x), node.x.rank or 0
    if not isinstance(product, MatMul) or node.perm != last_two_swapped(rank):
        return None
    if product.a.rank != rank or product.b.rank != rank:
        return None
    if not _are_scores(node.output, rewriter):
        return None
    a, b = (rewriter.add(node.replace(x=x)) for x in (product.b, product.a))
    return MatMul(a=a, b=b)


@RULES.on(Reshape)
def product_of_merged_heads(node: Reshape, rewriter: Rewriter) -> Replacement:
    """Both operands merge their batch and heads, and the result is split again."""
    product, shape = rewriter.local(node.x), node.output.shape
    if not isinstance(product, MatMul) or shape is None or len(shape) < 4:
        return None
    if not all(_merges(x, shape[:2], rewriter) for x in product.inputs):
        return None
    if shape[2:4] != (product.a.dim(1), product.b.dim(2)) or set(shape[4:]) - {1}:
        return None
    a, b = (
        rewriter.add(
            Reshape(
                x=x, shape=constant([*shape[:2], x.dim(1), x.dim(2)]), zero_copies=False
            )
        )
        for x in product.inputs
    )
    return reshaped(rewriter.add(MatMul(a=a, b=b)), shape, rewriter)


def _merges(x: Value, leading: Sequence[Dim], rewriter: Rewriter) -> bool:
    if x.rank != 3 or x.dim(0) != math.prod(leading):
        return False
    return any(isinstance(move, Reshape) for move in moves_before(x, rewriter))
