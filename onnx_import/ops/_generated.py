"""One function for each operator. Written by scripts/generate_ops.py: do not edit.

The docstrings quote ONNX's schemas (copyright the ONNX project contributors, Apache-2.0).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx
import torch
from torch import Tensor

from onnx_import.ops._eager import apply, apply_split

Operand: TypeAlias = Tensor | np.ndarray | float | str | Sequence[Any] | dict[Any, Any]

__all__ = [
    "Abs",
    "Acos",
    "Acosh",
    "Add",
    "AffineGrid",
    "And",
    "ArgMax",
    "ArgMin",
    "ArrayFeatureExtractor",
    "Asin",
    "Asinh",
    "Atan",
    "Atanh",
    "Attention",
    "AveragePool",
    "BatchNormalization",
    "Bernoulli",
    "Binarizer",
    "BitCast",
    "BitShift",
    "BitwiseAnd",
    "BitwiseNot",
    "BitwiseOr",
    "BitwiseXor",
    "BlackmanWindow",
    "Cast",
    "CastLike",
    "CastMap",
    "CategoryMapper",
    "CausalConvWithState",
    "Ceil",
    "Celu",
    "CenterCropPad",
    "Clip",
    "Col2Im",
    "Compress",
    "Concat",
    "ConcatFromSequence",
    "Constant",
    "ConstantOfShape",
    "Conv",
    "ConvInteger",
    "ConvTranspose",
    "Cos",
    "Cosh",
    "CumProd",
    "CumSum",
    "DFT",
    "DeformConv",
    "DepthToSpace",
    "DequantizeLinear",
    "DequantizePacked",
    "Det",
    "DictVectorizer",
    "Div",
    "Dropout",
    "DynamicQuantizeLinear",
    "Einsum",
    "Elu",
    "Equal",
    "Erf",
    "Exp",
    "Expand",
    "Expm1",
    "EyeLike",
    "FeatureVectorizer",
    "Flatten",
    "Floor",
    "GRU",
    "Gather",
    "GatherElements",
    "GatherND",
    "GeGLU",
    "Gelu",
    "Gemm",
    "GlobalAveragePool",
    "GlobalLpPool",
    "GlobalMaxPool",
    "Greater",
    "GreaterOrEqual",
    "GridSample",
    "GroupNormalization",
    "GroupedMatMul",
    "HammingWindow",
    "HannWindow",
    "HardSigmoid",
    "HardSwish",
    "Hardmax",
    "Identity",
    "ImageDecoder",
    "Imputer",
    "InstanceNormalization",
    "IsInf",
    "IsNaN",
    "LRN",
    "LSTM",
    "LabelEncoder",
    "LayerNormalization",
    "LeakyRelu",
    "Less",
    "LessOrEqual",
    "LinearAttention",
    "LinearClassifier",
    "LinearRegressor",
    "Log",
    "Log1p",
    "LogCumSumExp",
    "LogSoftmax",
    "LpNormalization",
    "LpPool",
    "MatMul",
    "MatMulInteger",
    "Max",
    "MaxPool",
    "MaxRoiPool",
    "MaxUnpool",
    "Mean",
    "MeanVarianceNormalization",
    "MelWeightMatrix",
    "Min",
    "Mish",
    "Mod",
    "Mul",
    "Multinomial",
    "Neg",
    "NegativeLogLikelihoodLoss",
    "NonMaxSuppression",
    "NonZero",
    "Normalizer",
    "Not",
    "OneHot",
    "OneHotEncoder",
    "Optional",
    "OptionalGetElement",
    "OptionalHasElement",
    "Or",
    "PRelu",
    "Pack",
    "Pad",
    "Pow",
    "QLinearConv",
    "QLinearMatMul",
    "QuantizeLinear",
    "RMSNormalization",
    "RNN",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
    "Range",
    "Reciprocal",
    "ReduceL1",
    "ReduceL2",
    "ReduceLogSum",
    "ReduceLogSumExp",
    "ReduceMax",
    "ReduceMean",
    "ReduceMin",
    "ReduceProd",
    "ReduceSum",
    "ReduceSumSquare",
    "RegexFullMatch",
    "Relu",
    "Reshape",
    "Resize",
    "ReverseSequence",
    "RoiAlign",
    "RotaryEmbedding",
    "Round",
    "STFT",
    "SVMClassifier",
    "SVMRegressor",
    "Scaler",
    "ScatterElements",
    "ScatterND",
    "Selu",
    "SequenceAt",
    "SequenceConstruct",
    "SequenceEmpty",
    "SequenceErase",
    "SequenceInsert",
    "SequenceLength",
    "Shape",
    "Shrink",
    "Sigmoid",
    "Sign",
    "Sin",
    "Sinh",
    "Size",
    "Slice",
    "Softmax",
    "SoftmaxCrossEntropyLoss",
    "Softplus",
    "Softsign",
    "SpaceToDepth",
    "Split",
    "SplitToSequence",
    "Sqrt",
    "Squeeze",
    "StringConcat",
    "StringNormalizer",
    "StringSplit",
    "Sub",
    "Sum",
    "SwiGLU",
    "Swish",
    "Tan",
    "Tanh",
    "TensorScatter",
    "TfIdfVectorizer",
    "ThresholdedRelu",
    "Tile",
    "TopK",
    "Transpose",
    "TreeEnsemble",
    "Trilu",
    "Unique",
    "Unpack",
    "Unsqueeze",
    "Where",
    "Xor",
    "ZipMap",
    "abs",
    "acos",
    "acosh",
    "add",
    "affine_grid",
    "and_",
    "arg_max",
    "arg_min",
    "array_feature_extractor",
    "asin",
    "asinh",
    "atan",
    "atanh",
    "attention",
    "average_pool",
    "batch_normalization",
    "bernoulli",
    "binarizer",
    "bit_cast",
    "bit_shift",
    "bitwise_and",
    "bitwise_not",
    "bitwise_or",
    "bitwise_xor",
    "blackman_window",
    "cast",
    "cast_like",
    "cast_map",
    "category_mapper",
    "causal_conv_with_state",
    "ceil",
    "celu",
    "center_crop_pad",
    "clip",
    "col2im",
    "compress",
    "concat",
    "concat_from_sequence",
    "constant",
    "constant_of_shape",
    "conv",
    "conv_integer",
    "conv_transpose",
    "cos",
    "cosh",
    "cum_prod",
    "cum_sum",
    "deform_conv",
    "depth_to_space",
    "dequantize_linear",
    "dequantize_packed",
    "det",
    "dft",
    "dict_vectorizer",
    "div",
    "dropout",
    "dynamic_quantize_linear",
    "einsum",
    "elu",
    "equal",
    "erf",
    "exp",
    "expand",
    "expm1",
    "eye_like",
    "feature_vectorizer",
    "flatten",
    "floor",
    "gather",
    "gather_elements",
    "gather_nd",
    "geglu",
    "gelu",
    "gemm",
    "global_average_pool",
    "global_lp_pool",
    "global_max_pool",
    "greater",
    "greater_or_equal",
    "grid_sample",
    "group_normalization",
    "grouped_mat_mul",
    "gru",
    "hamming_window",
    "hann_window",
    "hard_sigmoid",
    "hard_swish",
    "hardmax",
    "identity",
    "image_decoder",
    "imputer",
    "instance_normalization",
    "is_inf",
    "is_nan",
    "label_encoder",
    "layer_normalization",
    "leaky_relu",
    "less",
    "less_or_equal",
    "linear_attention",
    "linear_classifier",
    "linear_regressor",
    "log",
    "log1p",
    "log_cum_sum_exp",
    "log_softmax",
    "lp_normalization",
    "lp_pool",
    "lrn",
    "lstm",
    "mat_mul",
    "mat_mul_integer",
    "matmul",
    "max",
    "max_pool",
    "max_roi_pool",
    "max_unpool",
    "mean",
    "mean_variance_normalization",
    "mel_weight_matrix",
    "min",
    "mish",
    "mod",
    "mul",
    "multinomial",
    "neg",
    "negative_log_likelihood_loss",
    "non_max_suppression",
    "non_zero",
    "normalizer",
    "not_",
    "one_hot",
    "one_hot_encoder",
    "optional",
    "optional_get_element",
    "optional_has_element",
    "or_",
    "pack",
    "pad",
    "pow",
    "prelu",
    "q_linear_conv",
    "q_linear_mat_mul",
    "quantize_linear",
    "random_normal",
    "random_normal_like",
    "random_uniform",
    "random_uniform_like",
    "range",
    "reciprocal",
    "reduce_l1",
    "reduce_l2",
    "reduce_log_sum",
    "reduce_log_sum_exp",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "reduce_sum_square",
    "regex_full_match",
    "relu",
    "reshape",
    "resize",
    "reverse_sequence",
    "rms_normalization",
    "rnn",
    "roi_align",
    "rotary_embedding",
    "round",
    "scaler",
    "scatter_elements",
    "scatter_nd",
    "selu",
    "sequence_at",
    "sequence_construct",
    "sequence_empty",
    "sequence_erase",
    "sequence_insert",
    "sequence_length",
    "shape",
    "shrink",
    "sigmoid",
    "sign",
    "sin",
    "sinh",
    "size",
    "slice",
    "softmax",
    "softmax_cross_entropy_loss",
    "softplus",
    "softsign",
    "space_to_depth",
    "split",
    "split_to_sequence",
    "sqrt",
    "squeeze",
    "stft",
    "string_concat",
    "string_normalizer",
    "string_split",
    "sub",
    "sum",
    "svm_classifier",
    "svm_regressor",
    "swiglu",
    "swish",
    "tan",
    "tanh",
    "tensor_scatter",
    "tf_idf_vectorizer",
    "thresholded_relu",
    "tile",
    "top_k",
    "transpose",
    "tree_ensemble",
    "trilu",
    "unique",
    "unpack",
    "unsqueeze",
    "where",
    "xor",
    "zip_map",
]


def abs(x: Operand) -> Tensor:
    """Absolute takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where absolute value, y = abs(x), is applied to the tensor elementwise."""
    return apply(Abs, "Abs", [x])


def acos(input: Operand) -> Tensor:
    """Calculates the arccosine (inverse of cosine) of the given input tensor, element-wise."""
    return apply(Acos, "Acos", [input])


def acosh(input: Operand) -> Tensor:
    """Calculates the hyperbolic arccosine of the given input tensor element-wise."""
    return apply(Acosh, "Acosh", [input])


def add(a: Operand, b: Operand) -> Tensor:
    """Performs element-wise binary addition (with Numpy-style broadcasting support)."""
    return apply(Add, "Add", [a, b])


def affine_grid(theta: Operand, size: Operand, *, align_corners: int = 0) -> Tensor:
    """Generates a 2D or 3D flow field (sampling grid), given a batch of affine matrices theta . An affine matrix `theta` is applied to a position tensor ..."""
    return apply(AffineGrid, "AffineGrid", [theta, size], align_corners=align_corners)


def and_(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `and` logical operation elementwise on the input tensors `A` and `B` (with Numpy-style broadcasting support)."""
    return apply(And, "And", [a, b])


def arg_max(
    data: Operand, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0
) -> Tensor:
    """Computes the indices of the max elements of the input tensor's element along the provided axis."""
    return apply(
        ArgMax,
        "ArgMax",
        [data],
        axis=axis,
        keepdims=keepdims,
        select_last_index=select_last_index,
    )


def arg_min(
    data: Operand, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0
) -> Tensor:
    """Computes the indices of the min elements of the input tensor's element along the provided axis."""
    return apply(
        ArgMin,
        "ArgMin",
        [data],
        axis=axis,
        keepdims=keepdims,
        select_last_index=select_last_index,
    )


def array_feature_extractor(x: Operand, y: Operand) -> Tensor:
    """Select elements of the input tensor based on the indices passed.<br> The indices are applied to the last axes of the tensor."""
    return apply(ArrayFeatureExtractor, "ArrayFeatureExtractor", [x, y])


def asin(input: Operand) -> Tensor:
    """Calculates the arcsine (inverse of sine) of the given input tensor, element-wise."""
    return apply(Asin, "Asin", [input])


def asinh(input: Operand) -> Tensor:
    """Calculates the hyperbolic arcsine of the given input tensor element-wise."""
    return apply(Asinh, "Asinh", [input])


def atan(input: Operand) -> Tensor:
    """Calculates the arctangent (inverse of tangent) of the given input tensor, element-wise."""
    return apply(Atan, "Atan", [input])


def atanh(input: Operand) -> Tensor:
    """Calculates the hyperbolic arctangent of the given input tensor element-wise."""
    return apply(Atanh, "Atanh", [input])


def attention(
    q: Operand,
    k: Operand,
    v: Operand,
    attn_mask: Operand | None = None,
    past_key: Operand | None = None,
    past_value: Operand | None = None,
    nonpad_kv_seqlen: Operand | None = None,
    *,
    is_causal: int = 0,
    kv_num_heads: int | None = None,
    left_window_size: int = -1,
    q_num_heads: int | None = None,
    qk_matmul_output_mode: int = 0,
    right_window_size: int = -1,
    scale: float | None = None,
    softcap: float = 0.0,
    softmax_precision: int | torch.dtype | None = None,
    outputs: int = 1,
) -> Any:
    """Computes scaled dot product attention on query, key and value tensors, using an optional attention mask if passed."""
    return apply(
        Attention,
        "Attention",
        [q, k, v, attn_mask, past_key, past_value, nonpad_kv_seqlen],
        outputs,
        is_causal=is_causal,
        kv_num_heads=kv_num_heads,
        left_window_size=left_window_size,
        q_num_heads=q_num_heads,
        qk_matmul_output_mode=qk_matmul_output_mode,
        right_window_size=right_window_size,
        scale=scale,
        softcap=softcap,
        softmax_precision=softmax_precision,
    )


def average_pool(
    x: Operand,
    *,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    count_include_pad: int = 0,
    dilations: Sequence[int] | None = None,
    kernel_shape: Sequence[int],
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Tensor:
    """AveragePool consumes an input tensor X and applies average pooling across the tensor according to kernel sizes, stride sizes, and pad lengths."""
    return apply(
        AveragePool,
        "AveragePool",
        [x],
        auto_pad=auto_pad,
        ceil_mode=ceil_mode,
        count_include_pad=count_include_pad,
        dilations=dilations,
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    )


def batch_normalization(
    x: Operand,
    scale: Operand,
    b: Operand,
    input_mean: Operand,
    input_var: Operand,
    *,
    epsilon: float = 1e-05,
    momentum: float = 0.9,
    training_mode: int = 0,
    outputs: int = 1,
) -> Any:
    """Carries out batch normalization as described in the paper https://arxiv.org/abs/1502.03167. Depending on the mode it is being run, There are five required ..."""
    return apply(
        BatchNormalization,
        "BatchNormalization",
        [x, scale, b, input_mean, input_var],
        outputs,
        epsilon=epsilon,
        momentum=momentum,
        training_mode=training_mode,
    )


def bernoulli(
    input: Operand, *, dtype: int | torch.dtype | None = None, seed: float | None = None
) -> Tensor:
    """Draws binary random numbers (0 or 1) from a Bernoulli distribution."""
    return apply(Bernoulli, "Bernoulli", [input], dtype=dtype, seed=seed)


def binarizer(x: Operand, *, threshold: float = 0.0) -> Tensor:
    """Maps the values of the input tensor to either 0 or 1, element-wise, based on the outcome of a comparison against a threshold value."""
    return apply(Binarizer, "Binarizer", [x], threshold=threshold)


def bit_cast(input: Operand, *, to: int | torch.dtype) -> Tensor:
    """Reinterprets the binary representation of a tensor as a different data type, specified by the 'to' attribute."""
    return apply(BitCast, "BitCast", [input], to=to)


def bit_shift(x: Operand, y: Operand, *, direction: str) -> Tensor:
    """Bitwise shift operator performs element-wise operation."""
    return apply(BitShift, "BitShift", [x, y], direction=direction)


def bitwise_and(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulting from performing the bitwise `and` operation elementwise on the input tensors `A` and `B` (with Numpy-style broadcasting support)."""
    return apply(BitwiseAnd, "BitwiseAnd", [a, b])


def bitwise_not(x: Operand) -> Tensor:
    """Returns the bitwise not of the input tensor element-wise."""
    return apply(BitwiseNot, "BitwiseNot", [x])


def bitwise_or(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulting from performing the bitwise `or` operation elementwise on the input tensors `A` and `B` (with Numpy-style broadcasting support)."""
    return apply(BitwiseOr, "BitwiseOr", [a, b])


def bitwise_xor(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulting from performing the bitwise `xor` operation elementwise on the input tensors `A` and `B` (with Numpy-style broadcasting support)."""
    return apply(BitwiseXor, "BitwiseXor", [a, b])


def blackman_window(
    size: Operand, *, output_datatype: int | torch.dtype = 1, periodic: int = 1
) -> Tensor:
    """Generates a Blackman window as described in the paper https://ieeexplore.ieee.org/document/1455106."""
    return apply(
        BlackmanWindow,
        "BlackmanWindow",
        [size],
        output_datatype=output_datatype,
        periodic=periodic,
    )


def cast(
    input: Operand, *, round_mode: str = "up", saturate: int = 1, to: int | torch.dtype
) -> Tensor:
    """The operator casts the elements of a given input tensor to a data type specified by the 'to' argument and returns an output tensor of the same size in the ..."""
    return apply(Cast, "Cast", [input], round_mode=round_mode, saturate=saturate, to=to)


def cast_like(
    input: Operand, target_type: Operand, *, round_mode: str = "up", saturate: int = 1
) -> Tensor:
    """The operator casts the elements of a given input tensor (the first input) to the same data type as the elements of the second input tensor."""
    return apply(
        CastLike,
        "CastLike",
        [input, target_type],
        round_mode=round_mode,
        saturate=saturate,
    )


def cast_map(
    x: Operand, *, cast_to: str = "TO_FLOAT", map_form: str = "DENSE", max_map: int = 1
) -> Tensor:
    """Converts a map to a tensor.<br>The map key must be an int64 and the values will be ordered in ascending order based on this key.<br>The operator supports ..."""
    return apply(
        CastMap, "CastMap", [x], cast_to=cast_to, map_form=map_form, max_map=max_map
    )


def category_mapper(
    x: Operand,
    *,
    cats_int64s: Sequence[int] | None = None,
    cats_strings: Sequence[str] | None = None,
    default_int64: int = -1,
    default_string: str = "_Unused",
) -> Tensor:
    """Converts strings to integers and vice versa.<br> Two sequences of equal length are used to map between integers and strings, with strings and integers at ..."""
    return apply(
        CategoryMapper,
        "CategoryMapper",
        [x],
        cats_int64s=cats_int64s,
        cats_strings=cats_strings,
        default_int64=default_int64,
        default_string=default_string,
    )


def causal_conv_with_state(
    input: Operand,
    weight: Operand,
    bias: Operand | None = None,
    past_state: Operand | None = None,
    *,
    activation: str = "none",
    dilation: int = 1,
) -> tuple[Tensor, Tensor]:
    """Stateful causal one-dimensional depthwise convolution."""
    return apply(
        CausalConvWithState,
        "CausalConvWithState",
        [input, weight, bias, past_state],
        2,
        activation=activation,
        dilation=dilation,
    )


def ceil(x: Operand) -> Tensor:
    """Ceil takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the ceil is, y = ceil(x), is applied to the tensor elementwise."""
    return apply(Ceil, "Ceil", [x])


def celu(x: Operand, *, alpha: float = 1.0) -> Tensor:
    """Continuously Differentiable Exponential Linear Units."""
    return apply(Celu, "Celu", [x], alpha=alpha)


def center_crop_pad(
    input_data: Operand, shape: Operand, *, axes: Sequence[int] | None = None
) -> Tensor:
    """Center crop or pad an input to given dimensions."""
    return apply(CenterCropPad, "CenterCropPad", [input_data, shape], axes=axes)


def clip(
    input: Operand, min: Operand | None = None, max: Operand | None = None
) -> Tensor:
    """Clip operator limits the given input within an interval."""
    return apply(Clip, "Clip", [input, min, max])


def col2im(
    input: Operand,
    image_shape: Operand,
    block_shape: Operand,
    *,
    dilations: Sequence[int] | None = None,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Tensor:
    """The operator rearranges column blocks back into a multidimensional image Col2Im behaves similarly to PyTorch's fold ..."""
    return apply(
        Col2Im,
        "Col2Im",
        [input, image_shape, block_shape],
        dilations=dilations,
        pads=pads,
        strides=strides,
    )


def compress(input: Operand, condition: Operand, *, axis: int | None = None) -> Tensor:
    """Selects slices from an input tensor along a given axis where condition evaluates to True for each axis index."""
    return apply(Compress, "Compress", [input, condition], axis=axis)


def concat(*inputs: Operand, axis: int) -> Tensor:
    """Concatenate a list of tensors into a single tensor."""
    return apply(Concat, "Concat", [*inputs], axis=axis)


def concat_from_sequence(
    input_sequence: Operand, *, axis: int, new_axis: int = 0
) -> Tensor:
    """Concatenate a sequence of tensors into a single tensor."""
    return apply(
        ConcatFromSequence,
        "ConcatFromSequence",
        [input_sequence],
        axis=axis,
        new_axis=new_axis,
    )


def constant(
    *,
    sparse_value: onnx.SparseTensorProto | None = None,
    value: Operand | onnx.TensorProto | None = None,
    value_float: float | None = None,
    value_floats: Sequence[float] | None = None,
    value_int: int | None = None,
    value_ints: Sequence[int] | None = None,
    value_string: str | None = None,
    value_strings: Sequence[str] | None = None,
) -> Tensor:
    """This operator produces a constant tensor."""
    return apply(
        Constant,
        "Constant",
        [],
        sparse_value=sparse_value,
        value=value,
        value_float=value_float,
        value_floats=value_floats,
        value_int=value_int,
        value_ints=value_ints,
        value_string=value_string,
        value_strings=value_strings,
    )


def constant_of_shape(
    input: Operand, *, value: Operand | onnx.TensorProto | None = None
) -> Tensor:
    """Generate a tensor with given value and shape."""
    return apply(ConstantOfShape, "ConstantOfShape", [input], value=value)


def conv(
    x: Operand,
    w: Operand,
    b: Operand | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Sequence[int] | None = None,
    group: int = 1,
    kernel_shape: Sequence[int] | None = None,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Tensor:
    """The convolution operator consumes an input tensor and a filter, and computes the output."""
    return apply(
        Conv,
        "Conv",
        [x, w, b],
        auto_pad=auto_pad,
        dilations=dilations,
        group=group,
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    )


def conv_integer(
    x: Operand,
    w: Operand,
    x_zero_point: Operand | None = None,
    w_zero_point: Operand | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Sequence[int] | None = None,
    group: int = 1,
    kernel_shape: Sequence[int] | None = None,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Tensor:
    """The integer convolution operator consumes an input tensor, its zero-point, a filter, and its zero-point, and computes the output."""
    return apply(
        ConvInteger,
        "ConvInteger",
        [x, w, x_zero_point, w_zero_point],
        auto_pad=auto_pad,
        dilations=dilations,
        group=group,
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    )


def conv_transpose(
    x: Operand,
    w: Operand,
    b: Operand | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Sequence[int] | None = None,
    group: int = 1,
    kernel_shape: Sequence[int] | None = None,
    output_padding: Sequence[int] | None = None,
    output_shape: Sequence[int] | None = None,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Tensor:
    """The convolution transpose operator consumes an input tensor and a filter, and computes the output."""
    return apply(
        ConvTranspose,
        "ConvTranspose",
        [x, w, b],
        auto_pad=auto_pad,
        dilations=dilations,
        group=group,
        kernel_shape=kernel_shape,
        output_padding=output_padding,
        output_shape=output_shape,
        pads=pads,
        strides=strides,
    )


def cos(input: Operand) -> Tensor:
    """Calculates the cosine of the given input tensor, element-wise."""
    return apply(Cos, "Cos", [input])


def cosh(input: Operand) -> Tensor:
    """Calculates the hyperbolic cosine of the given input tensor element-wise."""
    return apply(Cosh, "Cosh", [input])


def cum_prod(
    x: Operand, axis: Operand, *, exclusive: int = 0, reverse: int = 0
) -> Tensor:
    """Performs cumulative product of the input elements along the given axis."""
    return apply(CumProd, "CumProd", [x, axis], exclusive=exclusive, reverse=reverse)


def cum_sum(
    x: Operand, axis: Operand, *, exclusive: int = 0, reverse: int = 0
) -> Tensor:
    """Performs cumulative sum of the input elements along the given axis."""
    return apply(CumSum, "CumSum", [x, axis], exclusive=exclusive, reverse=reverse)


def dft(
    input: Operand,
    dft_length: Operand | None = None,
    axis: Operand | None = None,
    *,
    inverse: int = 0,
    onesided: int = 0,
) -> Tensor:
    """Computes the discrete Fourier Transform (DFT) of the input."""
    return apply(
        DFT, "DFT", [input, dft_length, axis], inverse=inverse, onesided=onesided
    )


def deform_conv(
    x: Operand,
    w: Operand,
    offset: Operand,
    b: Operand | None = None,
    mask: Operand | None = None,
    *,
    dilations: Sequence[int] | None = None,
    group: int = 1,
    kernel_shape: Sequence[int] | None = None,
    offset_group: int = 1,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Tensor:
    """Performs deformable convolution as described in https://arxiv.org/abs/1703.06211 and https://arxiv.org/abs/1811.11168. This operator specification supports ..."""
    return apply(
        DeformConv,
        "DeformConv",
        [x, w, offset, b, mask],
        dilations=dilations,
        group=group,
        kernel_shape=kernel_shape,
        offset_group=offset_group,
        pads=pads,
        strides=strides,
    )


def depth_to_space(input: Operand, *, blocksize: int, mode: str = "DCR") -> Tensor:
    """DepthToSpace rearranges (permutes) data from depth into blocks of spatial data."""
    return apply(DepthToSpace, "DepthToSpace", [input], blocksize=blocksize, mode=mode)


def dequantize_linear(
    x: Operand,
    x_scale: Operand,
    x_zero_point: Operand | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int | torch.dtype = 0,
) -> Tensor:
    """The linear dequantization operator."""
    return apply(
        DequantizeLinear,
        "DequantizeLinear",
        [x, x_scale, x_zero_point],
        axis=axis,
        block_size=block_size,
        output_dtype=output_dtype,
    )


def dequantize_packed(
    x: Operand,
    *,
    format: str,
    output_dtype: int | torch.dtype = 1,
    shape: Sequence[int],
) -> Tensor:
    """Dequantizes the packed payload of one quantized tensor."""
    return apply(
        DequantizePacked,
        "DequantizePacked",
        [x],
        format=format,
        output_dtype=output_dtype,
        shape=shape,
    )


def det(x: Operand) -> Tensor:
    """Det calculates determinant of a square matrix or batches of square matrices."""
    return apply(Det, "Det", [x])


def dict_vectorizer(
    x: Operand,
    *,
    int64_vocabulary: Sequence[int] | None = None,
    string_vocabulary: Sequence[str] | None = None,
) -> Tensor:
    """Uses an index mapping to convert a dictionary to an array.<br> Given a dictionary, each key is looked up in the vocabulary attribute corresponding to the ..."""
    return apply(
        DictVectorizer,
        "DictVectorizer",
        [x],
        int64_vocabulary=int64_vocabulary,
        string_vocabulary=string_vocabulary,
    )


def div(a: Operand, b: Operand) -> Tensor:
    """Performs element-wise binary division (with Numpy-style broadcasting support)."""
    return apply(Div, "Div", [a, b])


def dropout(
    data: Operand,
    ratio: Operand | None = None,
    training_mode: Operand | None = None,
    *,
    seed: int | None = None,
    outputs: int = 1,
) -> Any:
    """Dropout takes an input floating-point tensor, an optional input ratio (floating-point scalar) and an optional input training_mode (boolean scalar)."""
    return apply(Dropout, "Dropout", [data, ratio, training_mode], outputs, seed=seed)


def dynamic_quantize_linear(x: Operand) -> tuple[Tensor, Tensor, Tensor]:
    """A Function to fuse calculation for Scale, Zero Point and FP32->8Bit conversion of FP32 Input data."""
    return apply(DynamicQuantizeLinear, "DynamicQuantizeLinear", [x], 3)


def einsum(*inputs: Operand, equation: str) -> Tensor:
    """An einsum of the form `term1, term2 -> output-term` produces an output tensor using the following equation."""
    return apply(Einsum, "Einsum", [*inputs], equation=equation)


def elu(x: Operand, *, alpha: float = 1.0) -> Tensor:
    """Elu takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the function `f(x) = alpha * (exp(x) - 1.) for x < 0`, `f(x) = x for x ..."""
    return apply(Elu, "Elu", [x], alpha=alpha)


def equal(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `equal` logical operation elementwise on the input tensors `A` and `B` (with Numpy-style broadcasting support)."""
    return apply(Equal, "Equal", [a, b])


def erf(input: Operand) -> Tensor:
    """Computes the error function of the given input tensor element-wise."""
    return apply(Erf, "Erf", [input])


def exp(input: Operand) -> Tensor:
    """Calculates the exponential of the given input tensor, element-wise."""
    return apply(Exp, "Exp", [input])


def expand(input: Operand, shape: Operand) -> Tensor:
    """Broadcast the input tensor following the given shape and the broadcast rule."""
    return apply(Expand, "Expand", [input, shape])


def expm1(input: Operand) -> Tensor:
    """Computes `exp(x) - 1` element-wise, where `exp` is the exponential to base `e`."""
    return apply(Expm1, "Expm1", [input])


def eye_like(
    input: Operand, *, dtype: int | torch.dtype | None = None, k: int = 0
) -> Tensor:
    """Generate a 2D tensor (matrix) with ones on the diagonal and zeros everywhere else."""
    return apply(EyeLike, "EyeLike", [input], dtype=dtype, k=k)


def feature_vectorizer(
    *x: Operand, inputdimensions: Sequence[int] | None = None
) -> Tensor:
    """Concatenates input tensors into one continuous output.<br> All input shapes are 2-D and are concatenated along the second dimension."""
    return apply(
        FeatureVectorizer, "FeatureVectorizer", [*x], inputdimensions=inputdimensions
    )


def flatten(input: Operand, *, axis: int = 1) -> Tensor:
    """Flattens the input tensor into a 2D matrix."""
    return apply(Flatten, "Flatten", [input], axis=axis)


def floor(x: Operand) -> Tensor:
    """Floor takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the floor is, y = floor(x), is applied to the tensor elementwise."""
    return apply(Floor, "Floor", [x])


def gru(
    x: Operand,
    w: Operand,
    r: Operand,
    b: Operand | None = None,
    sequence_lens: Operand | None = None,
    initial_h: Operand | None = None,
    *,
    activation_alpha: Sequence[float] | None = None,
    activation_beta: Sequence[float] | None = None,
    activations: Sequence[str] | None = None,
    clip: float | None = None,
    direction: str = "forward",
    hidden_size: int | None = None,
    layout: int = 0,
    linear_before_reset: int = 0,
    outputs: int = 2,
) -> Any:
    """Computes an one-layer GRU. This operator is usually supported via some custom implementation such as CuDNN. Notations."""
    return apply(
        GRU,
        "GRU",
        [x, w, r, b, sequence_lens, initial_h],
        outputs,
        activation_alpha=activation_alpha,
        activation_beta=activation_beta,
        activations=activations,
        clip=clip,
        direction=direction,
        hidden_size=hidden_size,
        layout=layout,
        linear_before_reset=linear_before_reset,
    )


def gather(data: Operand, indices: Operand, *, axis: int = 0) -> Tensor:
    """Given `data` tensor of rank r >= 1, and `indices` tensor of rank q, gather entries of the axis dimension of `data` (by default outer-most one as axis=0) ..."""
    return apply(Gather, "Gather", [data, indices], axis=axis)


def gather_elements(data: Operand, indices: Operand, *, axis: int = 0) -> Tensor:
    """GatherElements takes two inputs `data` and `indices` of the same rank r >= 1 and an optional attribute `axis` that identifies an axis of `data` (by default, ..."""
    return apply(GatherElements, "GatherElements", [data, indices], axis=axis)


def gather_nd(data: Operand, indices: Operand, *, batch_dims: int = 0) -> Tensor:
    """Given `data` tensor of rank `r` >= 1, `indices` tensor of rank `q` >= 1, and `batch_dims` integer `b`, this operator gathers slices of `data` into an output ..."""
    return apply(GatherND, "GatherND", [data, indices], batch_dims=batch_dims)


def geglu(a: Operand, b: Operand, *, approximate: str = "none") -> Tensor:
    """GeGLU is a gated activation that takes two inputs, a gate `A` and a linear (value) input `B`, and produces one output `Y`. It applies the Gelu activation to ..."""
    return apply(GeGLU, "GeGLU", [a, b], approximate=approximate)


def gelu(x: Operand, *, approximate: str = "none") -> Tensor:
    """Gelu takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the gaussian error linear units function, $y = 0.5 * x * (1 + ..."""
    return apply(Gelu, "Gelu", [x], approximate=approximate)


def gemm(
    a: Operand,
    b: Operand,
    c: Operand | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    """Generalized matrix multiplication."""
    return apply(
        Gemm, "Gemm", [a, b, c], alpha=alpha, beta=beta, transA=transA, transB=transB
    )


def global_average_pool(x: Operand) -> Tensor:
    """GlobalAveragePool consumes an input tensor X and applies average pooling across the values in the same channel."""
    return apply(GlobalAveragePool, "GlobalAveragePool", [x])


def global_lp_pool(x: Operand, *, p: int = 2) -> Tensor:
    """GlobalLpPool consumes an input tensor X and applies lp pool pooling across the values in the same channel."""
    return apply(GlobalLpPool, "GlobalLpPool", [x], p=p)


def global_max_pool(x: Operand) -> Tensor:
    """GlobalMaxPool consumes an input tensor X and applies max pooling across the values in the same channel."""
    return apply(GlobalMaxPool, "GlobalMaxPool", [x])


def greater(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `greater` logical operation elementwise on the input tensors `A` and `B` (with Numpy-style broadcasting ..."""
    return apply(Greater, "Greater", [a, b])


def greater_or_equal(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `greater_equal` logical operation elementwise on the input tensors `A` and `B` (with Numpy-style ..."""
    return apply(GreaterOrEqual, "GreaterOrEqual", [a, b])


def grid_sample(
    x: Operand,
    grid: Operand,
    *,
    align_corners: int = 0,
    mode: str = "linear",
    padding_mode: str = "zeros",
) -> Tensor:
    """Given an input `X` and a flow-field `grid`, computes the output `Y` using `X` values and pixel locations from the `grid`."""
    return apply(
        GridSample,
        "GridSample",
        [x, grid],
        align_corners=align_corners,
        mode=mode,
        padding_mode=padding_mode,
    )


def group_normalization(
    x: Operand,
    scale: Operand,
    bias: Operand,
    *,
    epsilon: float = 1e-05,
    num_groups: int,
    stash_type: int | torch.dtype = 1,
) -> Tensor:
    """A GroupNormalization function."""
    return apply(
        GroupNormalization,
        "GroupNormalization",
        [x, scale, bias],
        epsilon=epsilon,
        num_groups=num_groups,
        stash_type=stash_type,
    )


def grouped_mat_mul(
    input: Operand,
    weights: Operand,
    group_indices: Operand,
    bias: Operand | None = None,
    *,
    transB: int = 0,
) -> Tensor:
    """GroupedMatMul multiplies each row of a token matrix by one or more selected group (expert) weight matrices."""
    return apply(
        GroupedMatMul,
        "GroupedMatMul",
        [input, weights, group_indices, bias],
        transB=transB,
    )


def hamming_window(
    size: Operand,
    *,
    alpha: float = 0.54,
    beta: float = 0.46,
    output_datatype: int | torch.dtype = 1,
    periodic: int = 1,
) -> Tensor:
    """Generates a one-dimensional Hamming window of length `N`, where `N` is the positive integer specified by the scalar input `size`."""
    return apply(
        HammingWindow,
        "HammingWindow",
        [size],
        alpha=alpha,
        beta=beta,
        output_datatype=output_datatype,
        periodic=periodic,
    )


def hann_window(
    size: Operand, *, output_datatype: int | torch.dtype = 1, periodic: int = 1
) -> Tensor:
    """Generates a Hann window as described in the paper https://ieeexplore.ieee.org/document/1455106."""
    return apply(
        HannWindow,
        "HannWindow",
        [size],
        output_datatype=output_datatype,
        periodic=periodic,
    )


def hard_sigmoid(x: Operand, *, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    """HardSigmoid takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the HardSigmoid function, y = max(0, min(1, alpha * x + beta)), ..."""
    return apply(HardSigmoid, "HardSigmoid", [x], alpha=alpha, beta=beta)


def hard_swish(x: Operand) -> Tensor:
    """HardSwish takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the HardSwish function, y = x * max(0, min(1, alpha * x + beta)) = ..."""
    return apply(HardSwish, "HardSwish", [x])


def hardmax(input: Operand, *, axis: int = -1) -> Tensor:
    """The operator computes the hardmax values for the given input."""
    return apply(Hardmax, "Hardmax", [input], axis=axis)


def identity(input: Operand) -> Any:
    """Identity operator."""
    return apply(Identity, "Identity", [input])


def image_decoder(encoded_stream: Operand, *, pixel_format: str = "RGB") -> Tensor:
    """Loads and decodes and image from a file."""
    return apply(
        ImageDecoder, "ImageDecoder", [encoded_stream], pixel_format=pixel_format
    )


def imputer(
    x: Operand,
    *,
    imputed_value_floats: Sequence[float] | None = None,
    imputed_value_int64s: Sequence[int] | None = None,
    replaced_value_float: float = 0.0,
    replaced_value_int64: int = 0,
) -> Tensor:
    """Replaces inputs that equal one value with another, leaving all other elements alone.<br> This operator is typically used to replace missing values in ..."""
    return apply(
        Imputer,
        "Imputer",
        [x],
        imputed_value_floats=imputed_value_floats,
        imputed_value_int64s=imputed_value_int64s,
        replaced_value_float=replaced_value_float,
        replaced_value_int64=replaced_value_int64,
    )


def instance_normalization(
    input: Operand, scale: Operand, b: Operand, *, epsilon: float = 1e-05
) -> Tensor:
    """Carries out instance normalization as described in the paper https://arxiv.org/abs/1607.08022. y = scale * (x - mean) / sqrt(variance + epsilon) + B, where ..."""
    return apply(
        InstanceNormalization,
        "InstanceNormalization",
        [input, scale, b],
        epsilon=epsilon,
    )


def is_inf(x: Operand, *, detect_negative: int = 1, detect_positive: int = 1) -> Tensor:
    """Map infinity to true and other values to false."""
    return apply(
        IsInf,
        "IsInf",
        [x],
        detect_negative=detect_negative,
        detect_positive=detect_positive,
    )


def is_nan(x: Operand) -> Tensor:
    """Returns which elements of the input are NaN."""
    return apply(IsNaN, "IsNaN", [x])


def lrn(
    x: Operand,
    *,
    alpha: float = 0.0001,
    beta: float = 0.75,
    bias: float = 1.0,
    size: int,
) -> Tensor:
    """Local Response Normalization proposed in the AlexNet paper."""
    return apply(LRN, "LRN", [x], alpha=alpha, beta=beta, bias=bias, size=size)


def lstm(
    x: Operand,
    w: Operand,
    r: Operand,
    b: Operand | None = None,
    sequence_lens: Operand | None = None,
    initial_h: Operand | None = None,
    initial_c: Operand | None = None,
    p: Operand | None = None,
    *,
    activation_alpha: Sequence[float] | None = None,
    activation_beta: Sequence[float] | None = None,
    activations: Sequence[str] | None = None,
    clip: float | None = None,
    direction: str = "forward",
    hidden_size: int | None = None,
    input_forget: int = 0,
    layout: int = 0,
    outputs: int = 3,
) -> Any:
    """Computes an one-layer LSTM. This operator is usually supported via some custom implementation such as CuDNN. Notations."""
    return apply(
        LSTM,
        "LSTM",
        [x, w, r, b, sequence_lens, initial_h, initial_c, p],
        outputs,
        activation_alpha=activation_alpha,
        activation_beta=activation_beta,
        activations=activations,
        clip=clip,
        direction=direction,
        hidden_size=hidden_size,
        input_forget=input_forget,
        layout=layout,
    )


def label_encoder(
    x: Operand,
    *,
    default_float: float = -0.0,
    default_int64: int = -1,
    default_string: str = "_Unused",
    default_tensor: Operand | onnx.TensorProto | None = None,
    keys_floats: Sequence[float] | None = None,
    keys_int64s: Sequence[int] | None = None,
    keys_strings: Sequence[str] | None = None,
    keys_tensor: Operand | onnx.TensorProto | None = None,
    values_floats: Sequence[float] | None = None,
    values_int64s: Sequence[int] | None = None,
    values_strings: Sequence[str] | None = None,
    values_tensor: Operand | onnx.TensorProto | None = None,
) -> Tensor:
    """Maps each element in the input tensor to another value.<br> The mapping is determined by the two parallel attributes, 'keys_*' and 'values_*' attribute."""
    return apply(
        LabelEncoder,
        "LabelEncoder",
        [x],
        default_float=default_float,
        default_int64=default_int64,
        default_string=default_string,
        default_tensor=default_tensor,
        keys_floats=keys_floats,
        keys_int64s=keys_int64s,
        keys_strings=keys_strings,
        keys_tensor=keys_tensor,
        values_floats=values_floats,
        values_int64s=values_int64s,
        values_strings=values_strings,
        values_tensor=values_tensor,
    )


def layer_normalization(
    x: Operand,
    scale: Operand,
    b: Operand | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-05,
    stash_type: int | torch.dtype = 1,
    outputs: int = 1,
) -> Any:
    """This is layer normalization defined in ONNX as function."""
    return apply(
        LayerNormalization,
        "LayerNormalization",
        [x, scale, b],
        outputs,
        axis=axis,
        epsilon=epsilon,
        stash_type=stash_type,
    )


def leaky_relu(x: Operand, *, alpha: float = 0.01) -> Tensor:
    """LeakyRelu takes input data (Tensor<T>) and an argument alpha, and produces one output data (Tensor<T>) where the function `f(x) = alpha * x for x < 0`, ..."""
    return apply(LeakyRelu, "LeakyRelu", [x], alpha=alpha)


def less(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `less` logical operation elementwise on the input tensors `A` and `B` (with Numpy-style broadcasting support)."""
    return apply(Less, "Less", [a, b])


def less_or_equal(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `less_equal` logical operation elementwise on the input tensors `A` and `B` (with Numpy-style broadcasting ..."""
    return apply(LessOrEqual, "LessOrEqual", [a, b])


def linear_attention(
    query: Operand,
    key: Operand,
    value: Operand,
    past_state: Operand | None = None,
    decay: Operand | None = None,
    beta: Operand | None = None,
    *,
    chunk_size: int = 64,
    kv_num_heads: int,
    q_num_heads: int,
    scale: float = 0.0,
    update_rule: str = "gated_delta",
    v_num_heads: int = 0,
    outputs: int = 2,
) -> Any:
    """Unified recurrent linear attention for prefill and autoregressive decoding."""
    return apply(
        LinearAttention,
        "LinearAttention",
        [query, key, value, past_state, decay, beta],
        outputs,
        chunk_size=chunk_size,
        kv_num_heads=kv_num_heads,
        q_num_heads=q_num_heads,
        scale=scale,
        update_rule=update_rule,
        v_num_heads=v_num_heads,
    )


def linear_classifier(
    x: Operand,
    *,
    classlabels_ints: Sequence[int] | None = None,
    classlabels_strings: Sequence[str] | None = None,
    coefficients: Sequence[float],
    intercepts: Sequence[float] | None = None,
    multi_class: int = 0,
    post_transform: str = "NONE",
) -> tuple[Tensor, Tensor]:
    """Linear classifier."""
    return apply(
        LinearClassifier,
        "LinearClassifier",
        [x],
        2,
        classlabels_ints=classlabels_ints,
        classlabels_strings=classlabels_strings,
        coefficients=coefficients,
        intercepts=intercepts,
        multi_class=multi_class,
        post_transform=post_transform,
    )


def linear_regressor(
    x: Operand,
    *,
    coefficients: Sequence[float] | None = None,
    intercepts: Sequence[float] | None = None,
    post_transform: str = "NONE",
    targets: int = 1,
) -> Tensor:
    """Generalized linear regression evaluation.<br> If targets is set to 1 (default) then univariate regression is performed.<br> If targets is set to M then M ..."""
    return apply(
        LinearRegressor,
        "LinearRegressor",
        [x],
        coefficients=coefficients,
        intercepts=intercepts,
        post_transform=post_transform,
        targets=targets,
    )


def log(input: Operand) -> Tensor:
    """Calculates the natural log of the given input tensor, element-wise."""
    return apply(Log, "Log", [input])


def log1p(input: Operand) -> Tensor:
    """Computes `y = ln(1 + x)` element-wise, where `ln` is the natural logarithm."""
    return apply(Log1p, "Log1p", [input])


def log_cum_sum_exp(x: Operand, *, axis: int = 0) -> Tensor:
    """Computes the inclusive, forward cumulative log-sum-exp of `X` along `axis`."""
    return apply(LogCumSumExp, "LogCumSumExp", [x], axis=axis)


def log_softmax(input: Operand, *, axis: int = -1) -> Tensor:
    """The operator computes the log of softmax values for the given input."""
    return apply(LogSoftmax, "LogSoftmax", [input], axis=axis)


def lp_normalization(input: Operand, *, axis: int = -1, p: int = 2) -> Tensor:
    """Given a matrix, apply Lp-normalization along the provided axis."""
    return apply(LpNormalization, "LpNormalization", [input], axis=axis, p=p)


def lp_pool(
    x: Operand,
    *,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    dilations: Sequence[int] | None = None,
    kernel_shape: Sequence[int],
    p: int = 2,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Tensor:
    """LpPool consumes an input tensor X and applies Lp pooling across the tensor according to kernel sizes, stride sizes, and pad lengths."""
    return apply(
        LpPool,
        "LpPool",
        [x],
        auto_pad=auto_pad,
        ceil_mode=ceil_mode,
        dilations=dilations,
        kernel_shape=kernel_shape,
        p=p,
        pads=pads,
        strides=strides,
    )


def mat_mul(a: Operand, b: Operand) -> Tensor:
    """Matrix product that behaves like numpy.matmul."""
    return apply(MatMul, "MatMul", [a, b])


def mat_mul_integer(
    a: Operand,
    b: Operand,
    a_zero_point: Operand | None = None,
    b_zero_point: Operand | None = None,
) -> Tensor:
    """Matrix product that behaves like numpy.matmul."""
    return apply(MatMulInteger, "MatMulInteger", [a, b, a_zero_point, b_zero_point])


def max(*data_0: Operand) -> Tensor:
    """Element-wise max of each of the input tensors (with Numpy-style broadcasting support)."""
    return apply(Max, "Max", [*data_0])


def max_pool(
    x: Operand,
    *,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    dilations: Sequence[int] | None = None,
    kernel_shape: Sequence[int],
    pads: Sequence[int] | None = None,
    storage_order: int = 0,
    strides: Sequence[int] | None = None,
    outputs: int = 1,
) -> Any:
    """MaxPool consumes an input tensor X and applies max pooling across the tensor according to kernel sizes, stride sizes, and pad lengths."""
    return apply(
        MaxPool,
        "MaxPool",
        [x],
        outputs,
        auto_pad=auto_pad,
        ceil_mode=ceil_mode,
        dilations=dilations,
        kernel_shape=kernel_shape,
        pads=pads,
        storage_order=storage_order,
        strides=strides,
    )


def max_roi_pool(
    x: Operand,
    rois: Operand,
    *,
    pooled_shape: Sequence[int],
    spatial_scale: float = 1.0,
) -> Tensor:
    """ROI max pool consumes an input tensor X and region of interests (RoIs) to apply max pooling across each RoI, to produce output 4-D tensor of shape ..."""
    return apply(
        MaxRoiPool,
        "MaxRoiPool",
        [x, rois],
        pooled_shape=pooled_shape,
        spatial_scale=spatial_scale,
    )


def max_unpool(
    x: Operand,
    i: Operand,
    output_shape: Operand | None = None,
    *,
    kernel_shape: Sequence[int],
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Tensor:
    """MaxUnpool essentially computes the partial inverse of the MaxPool op."""
    return apply(
        MaxUnpool,
        "MaxUnpool",
        [x, i, output_shape],
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    )


def mean(*data_0: Operand) -> Tensor:
    """Element-wise mean of each of the input tensors (with Numpy-style broadcasting support)."""
    return apply(Mean, "Mean", [*data_0])


def mean_variance_normalization(
    x: Operand, *, axes: Sequence[int] = (0, 2, 3), epsilon: float = 1e-09
) -> Tensor:
    """Computes mean-variance normalization of `X`: `Y = (X - mean) / (sqrt(variance) + epsilon)`, where `mean = ReduceMean(X, axes)` and `variance = ReduceMean((X ..."""
    return apply(
        MeanVarianceNormalization,
        "MeanVarianceNormalization",
        [x],
        axes=axes,
        epsilon=epsilon,
    )


def mel_weight_matrix(
    num_mel_bins: Operand,
    dft_length: Operand,
    sample_rate: Operand,
    lower_edge_hertz: Operand,
    upper_edge_hertz: Operand,
    *,
    output_datatype: int | torch.dtype = 1,
) -> Tensor:
    """Generate a MelWeightMatrix that can be used to re-weight a Tensor containing a linearly sampled frequency spectra (from DFT or STFT) into num_mel_bins ..."""
    return apply(
        MelWeightMatrix,
        "MelWeightMatrix",
        [num_mel_bins, dft_length, sample_rate, lower_edge_hertz, upper_edge_hertz],
        output_datatype=output_datatype,
    )


def min(*data_0: Operand) -> Tensor:
    """Element-wise min of each of the input tensors (with Numpy-style broadcasting support)."""
    return apply(Min, "Min", [*data_0])


def mish(x: Operand) -> Tensor:
    """Mish."""
    return apply(Mish, "Mish", [x])


def mod(a: Operand, b: Operand, *, fmod: int = 0) -> Tensor:
    """Performs an element-wise binary modulo operation."""
    return apply(Mod, "Mod", [a, b], fmod=fmod)


def mul(a: Operand, b: Operand) -> Tensor:
    """Performs element-wise binary multiplication (with Numpy-style broadcasting support)."""
    return apply(Mul, "Mul", [a, b])


def multinomial(
    input: Operand,
    *,
    dtype: int | torch.dtype = 6,
    sample_size: int = 1,
    seed: float | None = None,
) -> Tensor:
    """Generate a tensor of samples from a multinomial distribution according to the probabilities of each of the possible outcomes."""
    return apply(
        Multinomial,
        "Multinomial",
        [input],
        dtype=dtype,
        sample_size=sample_size,
        seed=seed,
    )


def neg(x: Operand) -> Tensor:
    """Neg takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where each element flipped sign, y = -x, is applied to the tensor elementwise."""
    return apply(Neg, "Neg", [x])


def negative_log_likelihood_loss(
    input: Operand,
    target: Operand,
    weight: Operand | None = None,
    *,
    ignore_index: int | None = None,
    reduction: str = "mean",
) -> Tensor:
    """A NegativeLogLikelihoodLoss operator computes (weighted) negative log likelihood loss."""
    return apply(
        NegativeLogLikelihoodLoss,
        "NegativeLogLikelihoodLoss",
        [input, target, weight],
        ignore_index=ignore_index,
        reduction=reduction,
    )


def non_max_suppression(
    boxes: Operand,
    scores: Operand,
    max_output_boxes_per_class: Operand | None = None,
    iou_threshold: Operand | None = None,
    score_threshold: Operand | None = None,
    *,
    center_point_box: int = 0,
) -> Tensor:
    """Filter out boxes that have high intersection-over-union (IOU) overlap with previously selected boxes."""
    return apply(
        NonMaxSuppression,
        "NonMaxSuppression",
        [boxes, scores, max_output_boxes_per_class, iou_threshold, score_threshold],
        center_point_box=center_point_box,
    )


def non_zero(x: Operand) -> Tensor:
    """Returns the indices of the elements that are non-zero (in row-major order - by dimension)."""
    return apply(NonZero, "NonZero", [x])


def normalizer(x: Operand, *, norm: str = "MAX") -> Tensor:
    """Normalize the input."""
    return apply(Normalizer, "Normalizer", [x], norm=norm)


def not_(x: Operand) -> Tensor:
    """Returns the negation of the input tensor element-wise."""
    return apply(Not, "Not", [x])


def one_hot(
    indices: Operand, depth: Operand, values: Operand, *, axis: int = -1
) -> Tensor:
    """Produces a one-hot tensor based on inputs."""
    return apply(OneHot, "OneHot", [indices, depth, values], axis=axis)


def one_hot_encoder(
    x: Operand,
    *,
    cats_int64s: Sequence[int] | None = None,
    cats_strings: Sequence[str] | None = None,
    zeros: int = 1,
) -> Tensor:
    """Replace each input element with an array of ones and zeros, where a single one is placed at the index of the category that was passed in."""
    return apply(
        OneHotEncoder,
        "OneHotEncoder",
        [x],
        cats_int64s=cats_int64s,
        cats_strings=cats_strings,
        zeros=zeros,
    )


def optional(
    input: Operand | None = None, *, type: onnx.TypeProto | None = None
) -> Any:
    """Constructs an optional-type value containing either an empty optional of a certain type specified by the attribute, or a non-empty value containing the ..."""
    return apply(Optional, "Optional", [input], type=type)


def optional_get_element(input: Operand) -> Any:
    """If the input is a tensor or sequence type, it returns the input."""
    return apply(OptionalGetElement, "OptionalGetElement", [input])


def optional_has_element(input: Operand | None = None) -> Tensor:
    """Returns true if (1) the input is an optional-type and contains an element, or, (2) the input is a tensor or sequence type."""
    return apply(OptionalHasElement, "OptionalHasElement", [input])


def or_(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `or` logical operation elementwise on the input tensors `A` and `B` (with Numpy-style broadcasting support)."""
    return apply(Or, "Or", [a, b])


def prelu(x: Operand, slope: Operand) -> Tensor:
    """PRelu takes input data (Tensor<T>) and slope tensor as input, and produces one output data (Tensor<T>) where the function `f(x) = slope * x for x < 0`, ..."""
    return apply(PRelu, "PRelu", [x, slope])


def pack(
    x: Operand,
    *,
    axis: int = -1,
    bits: int | None = None,
    group_size: int | None = None,
    output_type: int = 2,
    radix: int | None = None,
) -> Tensor:
    """Packs UINT8 codes into UINT8 (default) or UINT32 words along `axis` (default -1). Input and output have the same rank, at least 1; axis must be in -rank, ..."""
    return apply(
        Pack,
        "Pack",
        [x],
        axis=axis,
        bits=bits,
        group_size=group_size,
        output_type=output_type,
        radix=radix,
    )


def pad(
    data: Operand,
    pads: Operand,
    constant_value: Operand | None = None,
    axes: Operand | None = None,
    *,
    mode: str = "constant",
) -> Tensor:
    """Given a tensor containing the data to be padded (`data`), a tensor containing the number of start and end pad values for axis (`pads`), (optionally) a ..."""
    return apply(Pad, "Pad", [data, pads, constant_value, axes], mode=mode)


def pow(x: Operand, y: Operand) -> Tensor:
    """Pow takes input data (Tensor<T>) and exponent Tensor, and produces one output data (Tensor<T>) where the function `f(x) = x^exponent`, is applied to the ..."""
    return apply(Pow, "Pow", [x, y])


def q_linear_conv(
    x: Operand,
    x_scale: Operand,
    x_zero_point: Operand,
    w: Operand,
    w_scale: Operand,
    w_zero_point: Operand,
    y_scale: Operand,
    y_zero_point: Operand,
    b: Operand | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Sequence[int] | None = None,
    group: int = 1,
    kernel_shape: Sequence[int] | None = None,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Tensor:
    """The convolution operator consumes a quantized input tensor, its scale and zero point, a quantized filter, its scale and zero point, and output's scale and ..."""
    return apply(
        QLinearConv,
        "QLinearConv",
        [x, x_scale, x_zero_point, w, w_scale, w_zero_point, y_scale, y_zero_point, b],
        auto_pad=auto_pad,
        dilations=dilations,
        group=group,
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    )


def q_linear_mat_mul(
    a: Operand,
    a_scale: Operand,
    a_zero_point: Operand,
    b: Operand,
    b_scale: Operand,
    b_zero_point: Operand,
    y_scale: Operand,
    y_zero_point: Operand,
) -> Tensor:
    """Matrix product that behaves like numpy.matmul."""
    return apply(
        QLinearMatMul,
        "QLinearMatMul",
        [a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point],
    )


def quantize_linear(
    x: Operand,
    y_scale: Operand,
    y_zero_point: Operand | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int | torch.dtype = 0,
    precision: int | torch.dtype = 0,
    saturate: int = 1,
) -> Tensor:
    """The linear quantization operator consumes a high-precision tensor, a scale, and a zero point to compute the low-precision/quantized tensor."""
    return apply(
        QuantizeLinear,
        "QuantizeLinear",
        [x, y_scale, y_zero_point],
        axis=axis,
        block_size=block_size,
        output_dtype=output_dtype,
        precision=precision,
        saturate=saturate,
    )


def rms_normalization(
    x: Operand,
    scale: Operand,
    *,
    axis: int = -1,
    epsilon: float = 1e-05,
    stash_type: int | torch.dtype = 1,
) -> Tensor:
    """This is RMS normalization defined in ONNX as function as described in the paper https://arxiv.org/pdf/1910.07467. The overall computation can be split into ..."""
    return apply(
        RMSNormalization,
        "RMSNormalization",
        [x, scale],
        axis=axis,
        epsilon=epsilon,
        stash_type=stash_type,
    )


def rnn(
    x: Operand,
    w: Operand,
    r: Operand,
    b: Operand | None = None,
    sequence_lens: Operand | None = None,
    initial_h: Operand | None = None,
    *,
    activation_alpha: Sequence[float] | None = None,
    activation_beta: Sequence[float] | None = None,
    activations: Sequence[str] = ("Tanh", "Tanh"),
    clip: float | None = None,
    direction: str = "forward",
    hidden_size: int | None = None,
    layout: int = 0,
    outputs: int = 2,
) -> Any:
    """Computes an one-layer simple RNN. This operator is usually supported via some custom implementation such as CuDNN. Notations."""
    return apply(
        RNN,
        "RNN",
        [x, w, r, b, sequence_lens, initial_h],
        outputs,
        activation_alpha=activation_alpha,
        activation_beta=activation_beta,
        activations=activations,
        clip=clip,
        direction=direction,
        hidden_size=hidden_size,
        layout=layout,
    )


def random_normal(
    *,
    dtype: int | torch.dtype = 1,
    mean: float = 0.0,
    scale: float = 1.0,
    seed: float | None = None,
    shape: Sequence[int],
) -> Tensor:
    """Generate a tensor with random values drawn from a normal distribution."""
    return apply(
        RandomNormal,
        "RandomNormal",
        [],
        dtype=dtype,
        mean=mean,
        scale=scale,
        seed=seed,
        shape=shape,
    )


def random_normal_like(
    input: Operand,
    *,
    dtype: int | torch.dtype | None = None,
    mean: float = 0.0,
    scale: float = 1.0,
    seed: float | None = None,
) -> Tensor:
    """Generate a tensor with random values drawn from a normal distribution."""
    return apply(
        RandomNormalLike,
        "RandomNormalLike",
        [input],
        dtype=dtype,
        mean=mean,
        scale=scale,
        seed=seed,
    )


def random_uniform(
    *,
    dtype: int | torch.dtype = 1,
    high: float = 1.0,
    low: float = 0.0,
    seed: float | None = None,
    shape: Sequence[int],
) -> Tensor:
    """Generate a tensor with random values drawn from a uniform distribution."""
    return apply(
        RandomUniform,
        "RandomUniform",
        [],
        dtype=dtype,
        high=high,
        low=low,
        seed=seed,
        shape=shape,
    )


def random_uniform_like(
    input: Operand,
    *,
    dtype: int | torch.dtype | None = None,
    high: float = 1.0,
    low: float = 0.0,
    seed: float | None = None,
) -> Tensor:
    """Generate a tensor with random values drawn from a uniform distribution."""
    return apply(
        RandomUniformLike,
        "RandomUniformLike",
        [input],
        dtype=dtype,
        high=high,
        low=low,
        seed=seed,
    )


def range(
    start: Operand, limit: Operand, delta: Operand, *, stash_type: int | torch.dtype = 1
) -> Tensor:
    """Generate a tensor containing a sequence of numbers that begin at `start` and extends by increments of `delta` up to `limit` (exclusive)."""
    return apply(Range, "Range", [start, limit, delta], stash_type=stash_type)


def reciprocal(x: Operand) -> Tensor:
    """Reciprocal takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the reciprocal is, y = 1/x, is applied to the tensor elementwise."""
    return apply(Reciprocal, "Reciprocal", [x])


def reduce_l1(
    data: Operand,
    axes: Operand | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    """Computes the L1 norm of the input tensor's elements along the provided axes."""
    return apply(
        ReduceL1,
        "ReduceL1",
        [data, axes],
        keepdims=keepdims,
        noop_with_empty_axes=noop_with_empty_axes,
    )


def reduce_l2(
    data: Operand,
    axes: Operand | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    """Computes the L2 norm of the input tensor's elements along the provided axes."""
    return apply(
        ReduceL2,
        "ReduceL2",
        [data, axes],
        keepdims=keepdims,
        noop_with_empty_axes=noop_with_empty_axes,
    )


def reduce_log_sum(
    data: Operand,
    axes: Operand | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    """Computes the log sum of the input tensor's elements along the provided axes."""
    return apply(
        ReduceLogSum,
        "ReduceLogSum",
        [data, axes],
        keepdims=keepdims,
        noop_with_empty_axes=noop_with_empty_axes,
    )


def reduce_log_sum_exp(
    data: Operand,
    axes: Operand | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    """Computes the log sum exponent of the input tensor's elements along the provided axes."""
    return apply(
        ReduceLogSumExp,
        "ReduceLogSumExp",
        [data, axes],
        keepdims=keepdims,
        noop_with_empty_axes=noop_with_empty_axes,
    )


def reduce_max(
    data: Operand,
    axes: Operand | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    """Computes the max of the input tensor's elements along the provided axes."""
    return apply(
        ReduceMax,
        "ReduceMax",
        [data, axes],
        keepdims=keepdims,
        noop_with_empty_axes=noop_with_empty_axes,
    )


def reduce_mean(
    data: Operand,
    axes: Operand | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    """Computes the mean of the input tensor's elements along the provided axes."""
    return apply(
        ReduceMean,
        "ReduceMean",
        [data, axes],
        keepdims=keepdims,
        noop_with_empty_axes=noop_with_empty_axes,
    )


def reduce_min(
    data: Operand,
    axes: Operand | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    """Computes the min of the input tensor's elements along the provided axes."""
    return apply(
        ReduceMin,
        "ReduceMin",
        [data, axes],
        keepdims=keepdims,
        noop_with_empty_axes=noop_with_empty_axes,
    )


def reduce_prod(
    data: Operand,
    axes: Operand | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    """Computes the product of the input tensor's elements along the provided axes."""
    return apply(
        ReduceProd,
        "ReduceProd",
        [data, axes],
        keepdims=keepdims,
        noop_with_empty_axes=noop_with_empty_axes,
    )


def reduce_sum(
    data: Operand,
    axes: Operand | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    """Computes the sum of the input tensor's elements along the provided axes."""
    return apply(
        ReduceSum,
        "ReduceSum",
        [data, axes],
        keepdims=keepdims,
        noop_with_empty_axes=noop_with_empty_axes,
    )


def reduce_sum_square(
    data: Operand,
    axes: Operand | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    """Computes the sum square of the input tensor's elements along the provided axes."""
    return apply(
        ReduceSumSquare,
        "ReduceSumSquare",
        [data, axes],
        keepdims=keepdims,
        noop_with_empty_axes=noop_with_empty_axes,
    )


def regex_full_match(x: Operand, *, pattern: str | None = None) -> Tensor:
    """RegexFullMatch performs a full regex match on each element of the input tensor."""
    return apply(RegexFullMatch, "RegexFullMatch", [x], pattern=pattern)


def relu(x: Operand) -> Tensor:
    """Relu takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the rectified linear function, y = max(0, x), is applied to the tensor ..."""
    return apply(Relu, "Relu", [x])


def reshape(data: Operand, shape: Operand, *, allowzero: int = 0) -> Tensor:
    """Reshape the input tensor similar to numpy.reshape."""
    return apply(Reshape, "Reshape", [data, shape], allowzero=allowzero)


def resize(
    x: Operand,
    roi: Operand | None = None,
    scales: Operand | None = None,
    sizes: Operand | None = None,
    *,
    antialias: int = 0,
    axes: Sequence[int] | None = None,
    coordinate_transformation_mode: str = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: str = "stretch",
    mode: str = "nearest",
    nearest_mode: str = "round_prefer_floor",
) -> Tensor:
    """Resize the input tensor."""
    return apply(
        Resize,
        "Resize",
        [x, roi, scales, sizes],
        antialias=antialias,
        axes=axes,
        coordinate_transformation_mode=coordinate_transformation_mode,
        cubic_coeff_a=cubic_coeff_a,
        exclude_outside=exclude_outside,
        extrapolation_value=extrapolation_value,
        keep_aspect_ratio_policy=keep_aspect_ratio_policy,
        mode=mode,
        nearest_mode=nearest_mode,
    )


def reverse_sequence(
    input: Operand, sequence_lens: Operand, *, batch_axis: int = 1, time_axis: int = 0
) -> Tensor:
    """Reverse batch of sequences having different lengths specified by `sequence_lens`."""
    return apply(
        ReverseSequence,
        "ReverseSequence",
        [input, sequence_lens],
        batch_axis=batch_axis,
        time_axis=time_axis,
    )


def roi_align(
    x: Operand,
    rois: Operand,
    batch_indices: Operand,
    *,
    coordinate_transformation_mode: str = "half_pixel",
    mode: str = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
) -> Tensor:
    """Region of Interest (RoI) align operation described in the Mask R-CNN paper."""
    return apply(
        RoiAlign,
        "RoiAlign",
        [x, rois, batch_indices],
        coordinate_transformation_mode=coordinate_transformation_mode,
        mode=mode,
        output_height=output_height,
        output_width=output_width,
        sampling_ratio=sampling_ratio,
        spatial_scale=spatial_scale,
    )


def rotary_embedding(
    x: Operand,
    cos_cache: Operand,
    sin_cache: Operand,
    position_ids: Operand | None = None,
    *,
    interleaved: int = 0,
    num_heads: int | None = None,
    rotary_embedding_dim: int = 0,
) -> Tensor:
    """RotaryEmbedding is the implementation of rotary positional embeddings (RoPE) based on the paper https://arxiv.org/pdf/2104.09864. The key advantage of RoPE ..."""
    return apply(
        RotaryEmbedding,
        "RotaryEmbedding",
        [x, cos_cache, sin_cache, position_ids],
        interleaved=interleaved,
        num_heads=num_heads,
        rotary_embedding_dim=rotary_embedding_dim,
    )


def round(x: Operand) -> Tensor:
    """Round takes one input Tensor and rounds the values, element-wise, meaning it finds the nearest integer for each value."""
    return apply(Round, "Round", [x])


def stft(
    signal: Operand,
    frame_step: Operand,
    window: Operand | None = None,
    frame_length: Operand | None = None,
    *,
    onesided: int = 1,
) -> Tensor:
    """Computes the Short-time Fourier Transform of the signal."""
    return apply(
        STFT, "STFT", [signal, frame_step, window, frame_length], onesided=onesided
    )


def svm_classifier(
    x: Operand,
    *,
    classlabels_ints: Sequence[int] | None = None,
    classlabels_strings: Sequence[str] | None = None,
    coefficients: Sequence[float] | None = None,
    kernel_params: Sequence[float] | None = None,
    kernel_type: str = "LINEAR",
    post_transform: str = "NONE",
    prob_a: Sequence[float] | None = None,
    prob_b: Sequence[float] | None = None,
    rho: Sequence[float] | None = None,
    support_vectors: Sequence[float] | None = None,
    vectors_per_class: Sequence[int] | None = None,
) -> tuple[Tensor, Tensor]:
    """Support Vector Machine classifier."""
    return apply(
        SVMClassifier,
        "SVMClassifier",
        [x],
        2,
        classlabels_ints=classlabels_ints,
        classlabels_strings=classlabels_strings,
        coefficients=coefficients,
        kernel_params=kernel_params,
        kernel_type=kernel_type,
        post_transform=post_transform,
        prob_a=prob_a,
        prob_b=prob_b,
        rho=rho,
        support_vectors=support_vectors,
        vectors_per_class=vectors_per_class,
    )


def svm_regressor(
    x: Operand,
    *,
    coefficients: Sequence[float] | None = None,
    kernel_params: Sequence[float] | None = None,
    kernel_type: str = "LINEAR",
    n_supports: int = 0,
    one_class: int = 0,
    post_transform: str = "NONE",
    rho: Sequence[float] | None = None,
    support_vectors: Sequence[float] | None = None,
) -> Tensor:
    """Support Vector Machine regression prediction and one-class SVM anomaly detection."""
    return apply(
        SVMRegressor,
        "SVMRegressor",
        [x],
        coefficients=coefficients,
        kernel_params=kernel_params,
        kernel_type=kernel_type,
        n_supports=n_supports,
        one_class=one_class,
        post_transform=post_transform,
        rho=rho,
        support_vectors=support_vectors,
    )


def scaler(
    x: Operand,
    *,
    offset: Sequence[float] | None = None,
    scale: Sequence[float] | None = None,
) -> Tensor:
    """Rescale input data, for example to standardize features by removing the mean and scaling to unit variance."""
    return apply(Scaler, "Scaler", [x], offset=offset, scale=scale)


def scatter_elements(
    data: Operand,
    indices: Operand,
    updates: Operand,
    *,
    axis: int = 0,
    reduction: str = "none",
) -> Tensor:
    """ScatterElements takes three inputs `data`, `indices`, and `updates` of the same rank r >= 1. `indices` and `updates` must have the same shape; their sizes ..."""
    return apply(
        ScatterElements,
        "ScatterElements",
        [data, indices, updates],
        axis=axis,
        reduction=reduction,
    )


def scatter_nd(
    data: Operand, indices: Operand, updates: Operand, *, reduction: str = "none"
) -> Tensor:
    """ScatterND takes `data` of rank r >= 1, `indices` of rank q >= 1, and `updates` of rank q + r - k - 1, where k = indices.shape-1 and 0 <= k <= r. `data` and ..."""
    return apply(ScatterND, "ScatterND", [data, indices, updates], reduction=reduction)


def selu(x: Operand, *, alpha: float = 1.6732632, gamma: float = 1.050701) -> Tensor:
    """Selu takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the scaled exponential linear unit function, `y = gamma * (alpha * e^x ..."""
    return apply(Selu, "Selu", [x], alpha=alpha, gamma=gamma)


def sequence_at(input_sequence: Operand, position: Operand) -> Tensor:
    """Outputs a tensor copy from the tensor at 'position' in 'input_sequence'. Accepted range for 'position' is in `-n, n - 1`, where `n` is the number of tensors ..."""
    return apply(SequenceAt, "SequenceAt", [input_sequence, position])


def sequence_construct(*inputs: Operand) -> list[Tensor]:
    """Construct a tensor sequence containing 'inputs' tensors."""
    return apply(SequenceConstruct, "SequenceConstruct", [*inputs])


def sequence_empty(*, dtype: int | torch.dtype | None = None) -> list[Tensor]:
    """Construct an empty tensor sequence, with given data type."""
    return apply(SequenceEmpty, "SequenceEmpty", [], dtype=dtype)


def sequence_erase(
    input_sequence: Operand, position: Operand | None = None
) -> list[Tensor]:
    """Outputs a tensor sequence that removes the tensor at 'position' from 'input_sequence'. Accepted range for 'position' is in `-n, n - 1`, where `n` is the ..."""
    return apply(SequenceErase, "SequenceErase", [input_sequence, position])


def sequence_insert(
    input_sequence: Operand, tensor: Operand, position: Operand | None = None
) -> list[Tensor]:
    """Outputs a tensor sequence that inserts 'tensor' into 'input_sequence' at 'position'. 'tensor' must have the same data type as 'input_sequence'. Accepted ..."""
    return apply(SequenceInsert, "SequenceInsert", [input_sequence, tensor, position])


def sequence_length(input_sequence: Operand) -> Tensor:
    """Produces a scalar(tensor of empty shape) containing the number of tensors in 'input_sequence'."""
    return apply(SequenceLength, "SequenceLength", [input_sequence])


def shape(data: Operand, *, end: int | None = None, start: int = 0) -> Tensor:
    """Takes a tensor as input and outputs an 1D int64 tensor containing the shape of the input tensor."""
    return apply(Shape, "Shape", [data], end=end, start=start)


def shrink(input: Operand, *, bias: float = 0.0, lambd: float = 0.5) -> Tensor:
    """Shrink takes one input data (Tensor<numeric>) and produces one Tensor output, having same datatype and shape with input."""
    return apply(Shrink, "Shrink", [input], bias=bias, lambd=lambd)


def sigmoid(x: Operand) -> Tensor:
    """Sigmoid takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the sigmoid function, y = 1 / (1 + exp(-x)), is applied to the ..."""
    return apply(Sigmoid, "Sigmoid", [x])


def sign(input: Operand) -> Tensor:
    """Calculate the sign of the given input tensor element-wise."""
    return apply(Sign, "Sign", [input])


def sin(input: Operand) -> Tensor:
    """Calculates the sine of the given input tensor, element-wise."""
    return apply(Sin, "Sin", [input])


def sinh(input: Operand) -> Tensor:
    """Calculates the hyperbolic sine of the given input tensor element-wise."""
    return apply(Sinh, "Sinh", [input])


def size(data: Operand) -> Tensor:
    """Takes a tensor as input and outputs a int64 scalar that equals to the total number of elements of the input tensor."""
    return apply(Size, "Size", [data])


def slice(
    data: Operand,
    starts: Operand,
    ends: Operand,
    axes: Operand | None = None,
    steps: Operand | None = None,
) -> Tensor:
    """Produces a slice of the input tensor along multiple axes."""
    return apply(Slice, "Slice", [data, starts, ends, axes, steps])


def softmax(input: Operand, *, axis: int = -1) -> Tensor:
    """The operator computes the normalized exponential values for the given input."""
    return apply(Softmax, "Softmax", [input], axis=axis)


def softmax_cross_entropy_loss(
    scores: Operand,
    labels: Operand,
    weights: Operand | None = None,
    *,
    ignore_index: int | None = None,
    reduction: str = "mean",
    outputs: int = 1,
) -> Any:
    """Loss function that measures the softmax cross entropy between 'scores' and 'labels'. This operator first computes a loss tensor whose shape is identical to ..."""
    return apply(
        SoftmaxCrossEntropyLoss,
        "SoftmaxCrossEntropyLoss",
        [scores, labels, weights],
        outputs,
        ignore_index=ignore_index,
        reduction=reduction,
    )


def softplus(x: Operand) -> Tensor:
    """Softplus takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the softplus function, y = ln(exp(x) + 1), is applied to the tensor ..."""
    return apply(Softplus, "Softplus", [x])


def softsign(input: Operand) -> Tensor:
    """Calculates the softsign (x/(1+|x|)) of the given input tensor element-wise."""
    return apply(Softsign, "Softsign", [input])


def space_to_depth(input: Operand, *, blocksize: int, mode: str = "DCR") -> Tensor:
    """SpaceToDepth rearranges blocks of spatial data into depth."""
    return apply(SpaceToDepth, "SpaceToDepth", [input], blocksize=blocksize, mode=mode)


def split(
    input: Operand,
    split: Operand | None = None,
    *,
    axis: int = 0,
    num_outputs: int | None = None,
) -> tuple[Tensor, ...]:
    """Split a tensor into a list of tensors, along the specified 'axis'. Either input 'split' or the attribute 'num_outputs' should be specified, but not both."""
    return apply_split(
        Split, "Split", [input, split], axis=axis, num_outputs=num_outputs
    )


def split_to_sequence(
    input: Operand, split: Operand | None = None, *, axis: int = 0, keepdims: int = 1
) -> list[Tensor]:
    """Split a tensor into a sequence of tensors, along the specified 'axis'. Lengths of the parts can be specified using the optional argument 'split'. If the ..."""
    return apply(
        SplitToSequence, "SplitToSequence", [input, split], axis=axis, keepdims=keepdims
    )


def sqrt(x: Operand) -> Tensor:
    """Square root takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the square root is, y = x^0.5, is applied to the tensor elementwise."""
    return apply(Sqrt, "Sqrt", [x])


def squeeze(data: Operand, axes: Operand | None = None) -> Tensor:
    """Remove single-dimensional entries from the shape of a tensor."""
    return apply(Squeeze, "Squeeze", [data, axes])


def string_concat(x: Operand, y: Operand) -> Any:
    """StringConcat concatenates string tensors elementwise (with NumPy-style broadcasting support)."""
    return apply(StringConcat, "StringConcat", [x, y])


def string_normalizer(
    x: Operand,
    *,
    case_change_action: str = "NONE",
    is_case_sensitive: int = 0,
    locale: str | None = None,
    stopwords: Sequence[str] | None = None,
) -> Any:
    """StringNormalization performs string operations for basic cleaning."""
    return apply(
        StringNormalizer,
        "StringNormalizer",
        [x],
        case_change_action=case_change_action,
        is_case_sensitive=is_case_sensitive,
        locale=locale,
        stopwords=stopwords,
    )


def string_split(
    x: Operand, *, delimiter: str | None = None, maxsplit: int | None = None
) -> tuple[Any, Tensor]:
    """StringSplit splits a string tensor's elements into substrings based on a delimiter attribute and a maxsplit attribute."""
    return apply(
        StringSplit, "StringSplit", [x], 2, delimiter=delimiter, maxsplit=maxsplit
    )


def sub(a: Operand, b: Operand) -> Tensor:
    """Performs element-wise binary subtraction (with Numpy-style broadcasting support)."""
    return apply(Sub, "Sub", [a, b])


def sum(*data_0: Operand) -> Tensor:
    """Element-wise sum of each of the input tensors (with Numpy-style broadcasting support)."""
    return apply(Sum, "Sum", [*data_0])


def swiglu(a: Operand, b: Operand, *, alpha: float = 1.0) -> Tensor:
    """SwiGLU is a gated activation that takes two inputs, a gate `A` and a linear (value) input `B`, and produces one output `Y`. It applies the Swish activation ..."""
    return apply(SwiGLU, "SwiGLU", [a, b], alpha=alpha)


def swish(x: Operand, *, alpha: float = 1.0) -> Tensor:
    """Swish function takes one input data (Tensor<T>) and produces one output data (Tensor<T>) of the same shape, where $Swish(x) = x * sigmoid(alpha * x)$."""
    return apply(Swish, "Swish", [x], alpha=alpha)


def tan(input: Operand) -> Tensor:
    """Calculates the tangent of the given input tensor, element-wise."""
    return apply(Tan, "Tan", [input])


def tanh(input: Operand) -> Tensor:
    """Calculates the hyperbolic tangent of the given input tensor element-wise."""
    return apply(Tanh, "Tanh", [input])


def tensor_scatter(
    past_cache: Operand,
    update: Operand,
    write_indices: Operand | None = None,
    *,
    axis: int = -2,
    mode: str = "linear",
) -> Tensor:
    """TensorScatter is a generic tensor update operation, motivated by the requirements for KV cache updates for Attention ops commonly found in LLMs. It is a ..."""
    return apply(
        TensorScatter,
        "TensorScatter",
        [past_cache, update, write_indices],
        axis=axis,
        mode=mode,
    )


def tf_idf_vectorizer(
    x: Operand,
    *,
    max_gram_length: int,
    max_skip_count: int,
    min_gram_length: int,
    mode: str,
    ngram_counts: Sequence[int],
    ngram_indexes: Sequence[int],
    pool_int64s: Sequence[int] | None = None,
    pool_strings: Sequence[str] | None = None,
    weights: Sequence[float] | None = None,
) -> Tensor:
    """This transform extracts n-grams from the input sequence and save them as a vector."""
    return apply(
        TfIdfVectorizer,
        "TfIdfVectorizer",
        [x],
        max_gram_length=max_gram_length,
        max_skip_count=max_skip_count,
        min_gram_length=min_gram_length,
        mode=mode,
        ngram_counts=ngram_counts,
        ngram_indexes=ngram_indexes,
        pool_int64s=pool_int64s,
        pool_strings=pool_strings,
        weights=weights,
    )


def thresholded_relu(x: Operand, *, alpha: float = 1.0) -> Tensor:
    """ThresholdedRelu takes one input data (Tensor<T>) and produces one output data (Tensor<T>) where the rectified linear function, y = x for x > alpha, y = 0 ..."""
    return apply(ThresholdedRelu, "ThresholdedRelu", [x], alpha=alpha)


def tile(input: Operand, repeats: Operand) -> Tensor:
    """Constructs a tensor by tiling a given tensor."""
    return apply(Tile, "Tile", [input, repeats])


def top_k(
    x: Operand, k: Operand, *, axis: int = -1, largest: int = 1, sorted: int = 1
) -> tuple[Tensor, Tensor]:
    """Retrieve the top-K largest or smallest elements along a specified axis."""
    return apply(TopK, "TopK", [x, k], 2, axis=axis, largest=largest, sorted=sorted)


def transpose(data: Operand, *, perm: Sequence[int] | None = None) -> Tensor:
    """Returns a transpose of the input tensor."""
    return apply(Transpose, "Transpose", [data], perm=perm)


def tree_ensemble(
    x: Operand,
    *,
    aggregate_function: int = 1,
    leaf_targetids: Sequence[int],
    leaf_weights: Operand | onnx.TensorProto,
    membership_values: Operand | onnx.TensorProto | None = None,
    n_targets: int | None = None,
    nodes_falseleafs: Sequence[int],
    nodes_falsenodeids: Sequence[int],
    nodes_featureids: Sequence[int],
    nodes_hitrates: Operand | onnx.TensorProto | None = None,
    nodes_missing_value_tracks_true: Sequence[int] | None = None,
    nodes_modes: Operand | onnx.TensorProto,
    nodes_splits: Operand | onnx.TensorProto,
    nodes_trueleafs: Sequence[int],
    nodes_truenodeids: Sequence[int],
    post_transform: int = 0,
    tree_roots: Sequence[int],
) -> Tensor:
    """Tree Ensemble operator."""
    return apply(
        TreeEnsemble,
        "TreeEnsemble",
        [x],
        aggregate_function=aggregate_function,
        leaf_targetids=leaf_targetids,
        leaf_weights=leaf_weights,
        membership_values=membership_values,
        n_targets=n_targets,
        nodes_falseleafs=nodes_falseleafs,
        nodes_falsenodeids=nodes_falsenodeids,
        nodes_featureids=nodes_featureids,
        nodes_hitrates=nodes_hitrates,
        nodes_missing_value_tracks_true=nodes_missing_value_tracks_true,
        nodes_modes=nodes_modes,
        nodes_splits=nodes_splits,
        nodes_trueleafs=nodes_trueleafs,
        nodes_truenodeids=nodes_truenodeids,
        post_transform=post_transform,
        tree_roots=tree_roots,
    )


def trilu(input: Operand, k: Operand | None = None, *, upper: int = 1) -> Tensor:
    """Given a 2-D matrix or batches of 2-D matrices, returns the upper or lower triangular part of the tensor(s)."""
    return apply(Trilu, "Trilu", [input, k], upper=upper)


def unique(
    x: Operand, *, axis: int | None = None, sorted: int = 1, outputs: int = 1
) -> Any:
    """Find the unique elements of a tensor."""
    return apply(Unique, "Unique", [x], outputs, axis=axis, sorted=sorted)


def unpack(
    x: Operand,
    count: Operand,
    *,
    axis: int = -1,
    bits: int | None = None,
    group_size: int | None = None,
    radix: int | None = None,
) -> Tensor:
    """Unpacks UINT8 or UINT32 storage words into UINT8 unsigned integer codes independently along `axis` (default -1). Input and output have the same rank, at ..."""
    return apply(
        Unpack,
        "Unpack",
        [x, count],
        axis=axis,
        bits=bits,
        group_size=group_size,
        radix=radix,
    )


def unsqueeze(data: Operand, axes: Operand) -> Tensor:
    """Insert single-dimensional entries to the shape of an input tensor (`data`)."""
    return apply(Unsqueeze, "Unsqueeze", [data, axes])


def where(condition: Operand, x: Operand, y: Operand) -> Tensor:
    """Return elements, either from X or Y, depending on condition."""
    return apply(Where, "Where", [condition, x, y])


def xor(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `xor` logical operation elementwise on the input tensors `A` and `B` (with Numpy-style broadcasting support)."""
    return apply(Xor, "Xor", [a, b])


def zip_map(
    x: Operand,
    *,
    classlabels_int64s: Sequence[int] | None = None,
    classlabels_strings: Sequence[str] | None = None,
) -> Any:
    """Creates a map from the input and the attributes.<br> The values are provided by the input tensor, while the keys are specified by the attributes."""
    return apply(
        ZipMap,
        "ZipMap",
        [x],
        classlabels_int64s=classlabels_int64s,
        classlabels_strings=classlabels_strings,
    )


Abs = abs
Acos = acos
Acosh = acosh
Add = add
AffineGrid = affine_grid
And = and_
ArgMax = arg_max
ArgMin = arg_min
ArrayFeatureExtractor = array_feature_extractor
Asin = asin
Asinh = asinh
Atan = atan
Atanh = atanh
Attention = attention
AveragePool = average_pool
BatchNormalization = batch_normalization
Bernoulli = bernoulli
Binarizer = binarizer
BitCast = bit_cast
BitShift = bit_shift
BitwiseAnd = bitwise_and
BitwiseNot = bitwise_not
BitwiseOr = bitwise_or
BitwiseXor = bitwise_xor
BlackmanWindow = blackman_window
Cast = cast
CastLike = cast_like
CastMap = cast_map
CategoryMapper = category_mapper
CausalConvWithState = causal_conv_with_state
Ceil = ceil
Celu = celu
CenterCropPad = center_crop_pad
Clip = clip
Col2Im = col2im
Compress = compress
Concat = concat
ConcatFromSequence = concat_from_sequence
Constant = constant
ConstantOfShape = constant_of_shape
Conv = conv
ConvInteger = conv_integer
ConvTranspose = conv_transpose
Cos = cos
Cosh = cosh
CumProd = cum_prod
CumSum = cum_sum
DFT = dft
DeformConv = deform_conv
DepthToSpace = depth_to_space
DequantizeLinear = dequantize_linear
DequantizePacked = dequantize_packed
Det = det
DictVectorizer = dict_vectorizer
Div = div
Dropout = dropout
DynamicQuantizeLinear = dynamic_quantize_linear
Einsum = einsum
Elu = elu
Equal = equal
Erf = erf
Exp = exp
Expand = expand
Expm1 = expm1
EyeLike = eye_like
FeatureVectorizer = feature_vectorizer
Flatten = flatten
Floor = floor
GRU = gru
Gather = gather
GatherElements = gather_elements
GatherND = gather_nd
GeGLU = geglu
Gelu = gelu
Gemm = gemm
GlobalAveragePool = global_average_pool
GlobalLpPool = global_lp_pool
GlobalMaxPool = global_max_pool
Greater = greater
GreaterOrEqual = greater_or_equal
GridSample = grid_sample
GroupNormalization = group_normalization
GroupedMatMul = grouped_mat_mul
HammingWindow = hamming_window
HannWindow = hann_window
HardSigmoid = hard_sigmoid
HardSwish = hard_swish
Hardmax = hardmax
Identity = identity
ImageDecoder = image_decoder
Imputer = imputer
InstanceNormalization = instance_normalization
IsInf = is_inf
IsNaN = is_nan
LRN = lrn
LSTM = lstm
LabelEncoder = label_encoder
LayerNormalization = layer_normalization
LeakyRelu = leaky_relu
Less = less
LessOrEqual = less_or_equal
LinearAttention = linear_attention
LinearClassifier = linear_classifier
LinearRegressor = linear_regressor
Log = log
Log1p = log1p
LogCumSumExp = log_cum_sum_exp
LogSoftmax = log_softmax
LpNormalization = lp_normalization
LpPool = lp_pool
MatMul = mat_mul
MatMulInteger = mat_mul_integer
Max = max
MaxPool = max_pool
MaxRoiPool = max_roi_pool
MaxUnpool = max_unpool
Mean = mean
MeanVarianceNormalization = mean_variance_normalization
MelWeightMatrix = mel_weight_matrix
Min = min
Mish = mish
Mod = mod
Mul = mul
Multinomial = multinomial
Neg = neg
NegativeLogLikelihoodLoss = negative_log_likelihood_loss
NonMaxSuppression = non_max_suppression
NonZero = non_zero
Normalizer = normalizer
Not = not_
OneHot = one_hot
OneHotEncoder = one_hot_encoder
Optional = optional
OptionalGetElement = optional_get_element
OptionalHasElement = optional_has_element
Or = or_
PRelu = prelu
Pack = pack
Pad = pad
Pow = pow
QLinearConv = q_linear_conv
QLinearMatMul = q_linear_mat_mul
QuantizeLinear = quantize_linear
RMSNormalization = rms_normalization
RNN = rnn
RandomNormal = random_normal
RandomNormalLike = random_normal_like
RandomUniform = random_uniform
RandomUniformLike = random_uniform_like
Range = range
Reciprocal = reciprocal
ReduceL1 = reduce_l1
ReduceL2 = reduce_l2
ReduceLogSum = reduce_log_sum
ReduceLogSumExp = reduce_log_sum_exp
ReduceMax = reduce_max
ReduceMean = reduce_mean
ReduceMin = reduce_min
ReduceProd = reduce_prod
ReduceSum = reduce_sum
ReduceSumSquare = reduce_sum_square
RegexFullMatch = regex_full_match
Relu = relu
Reshape = reshape
Resize = resize
ReverseSequence = reverse_sequence
RoiAlign = roi_align
RotaryEmbedding = rotary_embedding
Round = round
STFT = stft
SVMClassifier = svm_classifier
SVMRegressor = svm_regressor
Scaler = scaler
ScatterElements = scatter_elements
ScatterND = scatter_nd
Selu = selu
SequenceAt = sequence_at
SequenceConstruct = sequence_construct
SequenceEmpty = sequence_empty
SequenceErase = sequence_erase
SequenceInsert = sequence_insert
SequenceLength = sequence_length
Shape = shape
Shrink = shrink
Sigmoid = sigmoid
Sign = sign
Sin = sin
Sinh = sinh
Size = size
Slice = slice
Softmax = softmax
SoftmaxCrossEntropyLoss = softmax_cross_entropy_loss
Softplus = softplus
Softsign = softsign
SpaceToDepth = space_to_depth
Split = split
SplitToSequence = split_to_sequence
Sqrt = sqrt
Squeeze = squeeze
StringConcat = string_concat
StringNormalizer = string_normalizer
StringSplit = string_split
Sub = sub
Sum = sum
SwiGLU = swiglu
Swish = swish
Tan = tan
Tanh = tanh
TensorScatter = tensor_scatter
TfIdfVectorizer = tf_idf_vectorizer
ThresholdedRelu = thresholded_relu
Tile = tile
TopK = top_k
Transpose = transpose
TreeEnsemble = tree_ensemble
Trilu = trilu
Unique = unique
Unpack = unpack
Unsqueeze = unsqueeze
Where = where
Xor = xor
ZipMap = zip_map
matmul = mat_mul
