"""The differences that docs/fusion.md lists under "Where results differ"."""

import numpy as np


def operators_of(model):
    return {node.op_type for node in model.graph.node}


def has_attention(model):
    operators = operators_of(model)
    return "Softmax" in operators and not operators.isdisjoint({"MatMul", "Einsum"})


def has_empty(arrays):
    return any(array.size == 0 for array in arrays)


def as_documented(model, wanted, result):
    """`wanted`, with the elements of `result` in the places where they may differ."""
    free = np.isnan(wanted) & np.isinf(result) | np.isinf(wanted) & np.isnan(result)
    if has_attention(model):  # a row that is wholly masked
        free |= np.isnan(wanted) & (result == 0)
    return np.where(free, result, wanted)


def is_documented(model, feed, wanted, error):
    """Whether `error` is one that fusion may cause, where onnxruntime gives `wanted`."""
    operators, is_empty = operators_of(model), has_empty([*feed.values(), *wanted])
    is_about_nan = "nan location mismatch" in str(error)
    if has_attention(model):
        if is_about_nan and (is_empty or "IsNaN" in operators):
            return True
        if is_about_nan and ("Trilu" in operators or {"Concat", "Where"} <= operators):
            return any(np.isnan(array).any() for array in wanted)
        broadcasts = any(1 in array.shape[:-2] for array in feed.values())
        if isinstance(error, AssertionError) and is_empty and broadcasts:
            return True
    if {"Pad", "Conv"} <= operators and is_empty:
        return isinstance(error, RuntimeError)
    if "ScatterND" in operators and np.array_equal(wanted[0], feed.get("x")):
        return isinstance(error, IndexError)  # nothing was to be written
    if operators & {"GatherND", "ScatterND"} and is_empty:
        return isinstance(error, IndexError) or has_empty(wanted)
    if isinstance(error, ZeroDivisionError):
        return is_empty and "Shape" in operators
    if "QuantizeLinear" in operators and is_about_nan:
        return any(np.isnan(array).any() for array in feed.values())
    return False
