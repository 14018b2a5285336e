"""One function for each operator. Written by scripts/generate_ops.py: do not edit."""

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
    """Absolute takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(abs, "Abs", [x])


def acos(input: Operand) -> Tensor:
    """Calculates the arccosine (inverse of cosine) of the given input tensor, ..."""
    return apply(acos, "Acos", [input])


def acosh(input: Operand) -> Tensor:
    """Calculates the hyperbolic arccosine of the given input tensor element-wise."""
    return apply(acosh, "Acosh", [input])


def add(a: Operand, b: Operand) -> Tensor:
    """Performs element-wise binary addition (with Numpy-style broadcasting support)."""
    return apply(add, "Add", [a, b])


def affine_grid(theta: Operand, size: Operand, *, align_corners: int = 0) -> Tensor:
    """Generates a 2D or 3D flow field (sampling grid), given a batch of affine ..."""
    return apply(affine_grid, "AffineGrid", [theta, size], align_corners=align_corners)


def and_(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `and` logical operation ..."""
    return apply(and_, "And", [a, b])


def arg_max(
    data: Operand, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0
) -> Tensor:
    """Computes the indices of the max elements of the input tensor's element ..."""
    return apply(
        arg_max,
        "ArgMax",
        [data],
        axis=axis,
        keepdims=keepdims,
        select_last_index=select_last_index,
    )


def arg_min(
    data: Operand, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0
) -> Tensor:
    """Computes the indices of the min elements of the input tensor's element ..."""
    return apply(
        arg_min,
        "ArgMin",
        [data],
        axis=axis,
        keepdims=keepdims,
        select_last_index=select_last_index,
    )


def array_feature_extractor(x: Operand, y: Operand) -> Tensor:
    """Select elements of the input tensor based on the indices passed.<br> The ..."""
    return apply(array_feature_extractor, "ArrayFeatureExtractor", [x, y])


def asin(input: Operand) -> Tensor:
    """Calculates the arcsine (inverse of sine) of the given input tensor, ..."""
    return apply(asin, "Asin", [input])


def asinh(input: Operand) -> Tensor:
    """Calculates the hyperbolic arcsine of the given input tensor element-wise."""
    return apply(asinh, "Asinh", [input])


def atan(input: Operand) -> Tensor:
    """Calculates the arctangent (inverse of tangent) of the given input tensor, ..."""
    return apply(atan, "Atan", [input])


def atanh(input: Operand) -> Tensor:
    """Calculates the hyperbolic arctangent of the given input tensor element-wise."""
    return apply(atanh, "Atanh", [input])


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
    """Computes scaled dot product attention on query, key and value tensors, ..."""
    return apply(
        attention,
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
    """AveragePool consumes an input tensor X and applies average pooling across ..."""
    return apply(
        average_pool,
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
    """Carries out batch normalization as described in the paper ..."""
    return apply(
        batch_normalization,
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
    return apply(bernoulli, "Bernoulli", [input], dtype=dtype, seed=seed)


def binarizer(x: Operand, *, threshold: float = 0.0) -> Tensor:
    """Maps the values of the input tensor to either 0 or 1, element-wise, based ..."""
    return apply(binarizer, "Binarizer", [x], threshold=threshold)


def bit_cast(input: Operand, *, to: int | torch.dtype) -> Tensor:
    """Reinterprets the binary representation of a tensor as a different data ..."""
    return apply(bit_cast, "BitCast", [input], to=to)


def bit_shift(x: Operand, y: Operand, *, direction: str) -> Tensor:
    """Bitwise shift operator performs element-wise operation."""
    return apply(bit_shift, "BitShift", [x, y], direction=direction)


def bitwise_and(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulting from performing the bitwise `and` operation ..."""
    return apply(bitwise_and, "BitwiseAnd", [a, b])


def bitwise_not(x: Operand) -> Tensor:
    """Returns the bitwise not of the input tensor element-wise."""
    return apply(bitwise_not, "BitwiseNot", [x])


def bitwise_or(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulting from performing the bitwise `or` operation ..."""
    return apply(bitwise_or, "BitwiseOr", [a, b])


def bitwise_xor(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulting from performing the bitwise `xor` operation ..."""
    return apply(bitwise_xor, "BitwiseXor", [a, b])


def blackman_window(
    size: Operand, *, output_datatype: int | torch.dtype = 1, periodic: int = 1
) -> Tensor:
    """Generates a Blackman window as described in the paper ..."""
    return apply(
        blackman_window,
        "BlackmanWindow",
        [size],
        output_datatype=output_datatype,
        periodic=periodic,
    )


def cast(
    input: Operand, *, round_mode: str = "up", saturate: int = 1, to: int | torch.dtype
) -> Tensor:
    """The operator casts the elements of a given input tensor to a data type ..."""
    return apply(cast, "Cast", [input], round_mode=round_mode, saturate=saturate, to=to)


def cast_like(
    input: Operand, target_type: Operand, *, round_mode: str = "up", saturate: int = 1
) -> Tensor:
    """The operator casts the elements of a given input tensor (the first input) ..."""
    return apply(
        cast_like,
        "CastLike",
        [input, target_type],
        round_mode=round_mode,
        saturate=saturate,
    )


def cast_map(
    x: Operand, *, cast_to: str = "TO_FLOAT", map_form: str = "DENSE", max_map: int = 1
) -> Tensor:
    """Converts a map to a tensor.<br>The map key must be an int64 and the values ..."""
    return apply(
        cast_map, "CastMap", [x], cast_to=cast_to, map_form=map_form, max_map=max_map
    )


def category_mapper(
    x: Operand,
    *,
    cats_int64s: Sequence[int] | None = None,
    cats_strings: Sequence[str] | None = None,
    default_int64: int = -1,
    default_string: str = "_Unused",
) -> Tensor:
    """Converts strings to integers and vice versa.<br> Two sequences of equal ..."""
    return apply(
        category_mapper,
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
        causal_conv_with_state,
        "CausalConvWithState",
        [input, weight, bias, past_state],
        2,
        activation=activation,
        dilation=dilation,
    )


def ceil(x: Operand) -> Tensor:
    """Ceil takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(ceil, "Ceil", [x])


def celu(x: Operand, *, alpha: float = 1.0) -> Tensor:
    """Continuously Differentiable Exponential Linear Units."""
    return apply(celu, "Celu", [x], alpha=alpha)


def center_crop_pad(
    input_data: Operand, shape: Operand, *, axes: Sequence[int] | None = None
) -> Tensor:
    """Center crop or pad an input to given dimensions."""
    return apply(center_crop_pad, "CenterCropPad", [input_data, shape], axes=axes)


def clip(
    input: Operand, min: Operand | None = None, max: Operand | None = None
) -> Tensor:
    """Clip operator limits the given input within an interval."""
    return apply(clip, "Clip", [input, min, max])


def col2im(
    input: Operand,
    image_shape: Operand,
    block_shape: Operand,
    *,
    dilations: Sequence[int] | None = None,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Tensor:
    """The operator rearranges column blocks back into a multidimensional image ..."""
    return apply(
        col2im,
        "Col2Im",
        [input, image_shape, block_shape],
        dilations=dilations,
        pads=pads,
        strides=strides,
    )


def compress(input: Operand, condition: Operand, *, axis: int | None = None) -> Tensor:
    """Selects slices from an input tensor along a given axis where condition ..."""
    return apply(compress, "Compress", [input, condition], axis=axis)


def concat(*inputs: Operand, axis: int) -> Tensor:
    """Concatenate a list of tensors into a single tensor."""
    return apply(concat, "Concat", [*inputs], axis=axis)


def concat_from_sequence(
    input_sequence: Operand, *, axis: int, new_axis: int = 0
) -> Tensor:
    """Concatenate a sequence of tensors into a single tensor."""
    return apply(
        concat_from_sequence,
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
        constant,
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
    return apply(constant_of_shape, "ConstantOfShape", [input], value=value)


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
    """The convolution operator consumes an input tensor and a filter, and ..."""
    return apply(
        conv,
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
    """The integer convolution operator consumes an input tensor, its zero-point, ..."""
    return apply(
        conv_integer,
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
    """The convolution transpose operator consumes an input tensor and a filter, ..."""
    return apply(
        conv_transpose,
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
    return apply(cos, "Cos", [input])


def cosh(input: Operand) -> Tensor:
    """Calculates the hyperbolic cosine of the given input tensor element-wise."""
    return apply(cosh, "Cosh", [input])


def cum_prod(
    x: Operand, axis: Operand, *, exclusive: int = 0, reverse: int = 0
) -> Tensor:
    """Performs cumulative product of the input elements along the given axis."""
    return apply(cum_prod, "CumProd", [x, axis], exclusive=exclusive, reverse=reverse)


def cum_sum(
    x: Operand, axis: Operand, *, exclusive: int = 0, reverse: int = 0
) -> Tensor:
    """Performs cumulative sum of the input elements along the given axis."""
    return apply(cum_sum, "CumSum", [x, axis], exclusive=exclusive, reverse=reverse)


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
        dft, "DFT", [input, dft_length, axis], inverse=inverse, onesided=onesided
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
    """Performs deformable convolution as described in ..."""
    return apply(
        deform_conv,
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
    """DepthToSpace rearranges (permutes) data from depth into blocks of spatial ..."""
    return apply(
        depth_to_space, "DepthToSpace", [input], blocksize=blocksize, mode=mode
    )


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
        dequantize_linear,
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
        dequantize_packed,
        "DequantizePacked",
        [x],
        format=format,
        output_dtype=output_dtype,
        shape=shape,
    )


def det(x: Operand) -> Tensor:
    """Det calculates determinant of a square matrix or batches of square matrices."""
    return apply(det, "Det", [x])


def dict_vectorizer(
    x: Operand,
    *,
    int64_vocabulary: Sequence[int] | None = None,
    string_vocabulary: Sequence[str] | None = None,
) -> Tensor:
    """Uses an index mapping to convert a dictionary to an array.<br> Given a ..."""
    return apply(
        dict_vectorizer,
        "DictVectorizer",
        [x],
        int64_vocabulary=int64_vocabulary,
        string_vocabulary=string_vocabulary,
    )


def div(a: Operand, b: Operand) -> Tensor:
    """Performs element-wise binary division (with Numpy-style broadcasting support)."""
    return apply(div, "Div", [a, b])


def dropout(
    data: Operand,
    ratio: Operand | None = None,
    training_mode: Operand | None = None,
    *,
    seed: int | None = None,
    outputs: int = 1,
) -> Any:
    """Dropout takes an input floating-point tensor, an optional input ratio ..."""
    return apply(dropout, "Dropout", [data, ratio, training_mode], outputs, seed=seed)


def dynamic_quantize_linear(x: Operand) -> tuple[Tensor, Tensor, Tensor]:
    """A Function to fuse calculation for Scale, Zero Point and FP32->8Bit ..."""
    return apply(dynamic_quantize_linear, "DynamicQuantizeLinear", [x], 3)


def einsum(*inputs: Operand, equation: str) -> Tensor:
    """An einsum of the form `term1, term2 -> output-term` produces an output ..."""
    return apply(einsum, "Einsum", [*inputs], equation=equation)


def elu(x: Operand, *, alpha: float = 1.0) -> Tensor:
    """Elu takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(elu, "Elu", [x], alpha=alpha)


def equal(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `equal` logical operation ..."""
    return apply(equal, "Equal", [a, b])


def erf(input: Operand) -> Tensor:
    """Computes the error function of the given input tensor element-wise."""
    return apply(erf, "Erf", [input])


def exp(input: Operand) -> Tensor:
    """Calculates the exponential of the given input tensor, element-wise."""
    return apply(exp, "Exp", [input])


def expand(input: Operand, shape: Operand) -> Tensor:
    """Broadcast the input tensor following the given shape and the broadcast rule."""
    return apply(expand, "Expand", [input, shape])


def expm1(input: Operand) -> Tensor:
    """Computes `exp(x) - 1` element-wise, where `exp` is the exponential to base ..."""
    return apply(expm1, "Expm1", [input])


def eye_like(
    input: Operand, *, dtype: int | torch.dtype | None = None, k: int = 0
) -> Tensor:
    """Generate a 2D tensor (matrix) with ones on the diagonal and zeros ..."""
    return apply(eye_like, "EyeLike", [input], dtype=dtype, k=k)


def feature_vectorizer(
    *x: Operand, inputdimensions: Sequence[int] | None = None
) -> Tensor:
    """Concatenates input tensors into one continuous output.<br> All input ..."""
    return apply(
        feature_vectorizer, "FeatureVectorizer", [*x], inputdimensions=inputdimensions
    )


def flatten(input: Operand, *, axis: int = 1) -> Tensor:
    """Flattens the input tensor into a 2D matrix."""
    return apply(flatten, "Flatten", [input], axis=axis)


def floor(x: Operand) -> Tensor:
    """Floor takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(floor, "Floor", [x])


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
    """Computes an one-layer GRU. This operator is usually supported via some ..."""
    return apply(
        gru,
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
    """Given `data` tensor of rank r >= 1, and `indices` tensor of rank q, gather ..."""
    return apply(gather, "Gather", [data, indices], axis=axis)


def gather_elements(data: Operand, indices: Operand, *, axis: int = 0) -> Tensor:
    """GatherElements takes two inputs `data` and `indices` of the same rank r >= ..."""
    return apply(gather_elements, "GatherElements", [data, indices], axis=axis)


def gather_nd(data: Operand, indices: Operand, *, batch_dims: int = 0) -> Tensor:
    """Given `data` tensor of rank `r` >= 1, `indices` tensor of rank `q` >= 1, ..."""
    return apply(gather_nd, "GatherND", [data, indices], batch_dims=batch_dims)


def geglu(a: Operand, b: Operand, *, approximate: str = "none") -> Tensor:
    """GeGLU is a gated activation that takes two inputs, a gate `A` and a linear ..."""
    return apply(geglu, "GeGLU", [a, b], approximate=approximate)


def gelu(x: Operand, *, approximate: str = "none") -> Tensor:
    """Gelu takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(gelu, "Gelu", [x], approximate=approximate)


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
        gemm, "Gemm", [a, b, c], alpha=alpha, beta=beta, transA=transA, transB=transB
    )


def global_average_pool(x: Operand) -> Tensor:
    """GlobalAveragePool consumes an input tensor X and applies average pooling ..."""
    return apply(global_average_pool, "GlobalAveragePool", [x])


def global_lp_pool(x: Operand, *, p: int = 2) -> Tensor:
    """GlobalLpPool consumes an input tensor X and applies lp pool pooling across ..."""
    return apply(global_lp_pool, "GlobalLpPool", [x], p=p)


def global_max_pool(x: Operand) -> Tensor:
    """GlobalMaxPool consumes an input tensor X and applies max pooling across ..."""
    return apply(global_max_pool, "GlobalMaxPool", [x])


def greater(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `greater` logical ..."""
    return apply(greater, "Greater", [a, b])


def greater_or_equal(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `greater_equal` logical ..."""
    return apply(greater_or_equal, "GreaterOrEqual", [a, b])


def grid_sample(
    x: Operand,
    grid: Operand,
    *,
    align_corners: int = 0,
    mode: str = "linear",
    padding_mode: str = "zeros",
) -> Tensor:
    """Given an input `X` and a flow-field `grid`, computes the output `Y` using ..."""
    return apply(
        grid_sample,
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
        group_normalization,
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
    """GroupedMatMul multiplies each row of a token matrix by one or more ..."""
    return apply(
        grouped_mat_mul,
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
    """Generates a one-dimensional Hamming window of length `N`, where `N` is the ..."""
    return apply(
        hamming_window,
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
    """Generates a Hann window as described in the paper ..."""
    return apply(
        hann_window,
        "HannWindow",
        [size],
        output_datatype=output_datatype,
        periodic=periodic,
    )


def hard_sigmoid(x: Operand, *, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    """HardSigmoid takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(hard_sigmoid, "HardSigmoid", [x], alpha=alpha, beta=beta)


def hard_swish(x: Operand) -> Tensor:
    """HardSwish takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(hard_swish, "HardSwish", [x])


def hardmax(input: Operand, *, axis: int = -1) -> Tensor:
    """The operator computes the hardmax values for the given input."""
    return apply(hardmax, "Hardmax", [input], axis=axis)


def identity(input: Operand) -> Any:
    """Identity operator."""
    return apply(identity, "Identity", [input])


def image_decoder(encoded_stream: Operand, *, pixel_format: str = "RGB") -> Tensor:
    """Loads and decodes and image from a file."""
    return apply(
        image_decoder, "ImageDecoder", [encoded_stream], pixel_format=pixel_format
    )


def imputer(
    x: Operand,
    *,
    imputed_value_floats: Sequence[float] | None = None,
    imputed_value_int64s: Sequence[int] | None = None,
    replaced_value_float: float = 0.0,
    replaced_value_int64: int = 0,
) -> Tensor:
    """Replaces inputs that equal one value with another, leaving all other ..."""
    return apply(
        imputer,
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
    """Carries out instance normalization as described in the paper ..."""
    return apply(
        instance_normalization,
        "InstanceNormalization",
        [input, scale, b],
        epsilon=epsilon,
    )


def is_inf(x: Operand, *, detect_negative: int = 1, detect_positive: int = 1) -> Tensor:
    """Map infinity to true and other values to false."""
    return apply(
        is_inf,
        "IsInf",
        [x],
        detect_negative=detect_negative,
        detect_positive=detect_positive,
    )


def is_nan(x: Operand) -> Tensor:
    """Returns which elements of the input are NaN."""
    return apply(is_nan, "IsNaN", [x])


def lrn(
    x: Operand,
    *,
    alpha: float = 0.0001,
    beta: float = 0.75,
    bias: float = 1.0,
    size: int,
) -> Tensor:
    """Local Response Normalization proposed in the [AlexNet ..."""
    return apply(lrn, "LRN", [x], alpha=alpha, beta=beta, bias=bias, size=size)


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
    """Computes an one-layer LSTM. This operator is usually supported via some ..."""
    return apply(
        lstm,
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
    """Maps each element in the input tensor to another value.<br> The mapping is ..."""
    return apply(
        label_encoder,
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
        layer_normalization,
        "LayerNormalization",
        [x, scale, b],
        outputs,
        axis=axis,
        epsilon=epsilon,
        stash_type=stash_type,
    )


def leaky_relu(x: Operand, *, alpha: float = 0.01) -> Tensor:
    """LeakyRelu takes input data (Tensor<T>) and an argument alpha, and produces ..."""
    return apply(leaky_relu, "LeakyRelu", [x], alpha=alpha)


def less(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `less` logical operation ..."""
    return apply(less, "Less", [a, b])


def less_or_equal(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `less_equal` logical ..."""
    return apply(less_or_equal, "LessOrEqual", [a, b])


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
        linear_attention,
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
        linear_classifier,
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
    """Generalized linear regression evaluation.<br> If targets is set to 1 ..."""
    return apply(
        linear_regressor,
        "LinearRegressor",
        [x],
        coefficients=coefficients,
        intercepts=intercepts,
        post_transform=post_transform,
        targets=targets,
    )


def log(input: Operand) -> Tensor:
    """Calculates the natural log of the given input tensor, element-wise."""
    return apply(log, "Log", [input])


def log1p(input: Operand) -> Tensor:
    """Computes `y = ln(1 + x)` element-wise, where `ln` is the natural logarithm."""
    return apply(log1p, "Log1p", [input])


def log_cum_sum_exp(x: Operand, *, axis: int = 0) -> Tensor:
    """Computes the inclusive, forward cumulative log-sum-exp of `X` along `axis`."""
    return apply(log_cum_sum_exp, "LogCumSumExp", [x], axis=axis)


def log_softmax(input: Operand, *, axis: int = -1) -> Tensor:
    """The operator computes the log of softmax values for the given input."""
    return apply(log_softmax, "LogSoftmax", [input], axis=axis)


def lp_normalization(input: Operand, *, axis: int = -1, p: int = 2) -> Tensor:
    """Given a matrix, apply Lp-normalization along the provided axis."""
    return apply(lp_normalization, "LpNormalization", [input], axis=axis, p=p)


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
    """LpPool consumes an input tensor X and applies Lp pooling across the tensor ..."""
    return apply(
        lp_pool,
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
    """Matrix product that behaves like ..."""
    return apply(mat_mul, "MatMul", [a, b])


def mat_mul_integer(
    a: Operand,
    b: Operand,
    a_zero_point: Operand | None = None,
    b_zero_point: Operand | None = None,
) -> Tensor:
    """Matrix product that behaves like ..."""
    return apply(mat_mul_integer, "MatMulInteger", [a, b, a_zero_point, b_zero_point])


def max(*data_0: Operand) -> Tensor:
    """Element-wise max of each of the input tensors (with Numpy-style ..."""
    return apply(max, "Max", [*data_0])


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
    """MaxPool consumes an input tensor X and applies max pooling across the ..."""
    return apply(
        max_pool,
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
    """ROI max pool consumes an input tensor X and region of interests (RoIs) to ..."""
    return apply(
        max_roi_pool,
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
        max_unpool,
        "MaxUnpool",
        [x, i, output_shape],
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    )


def mean(*data_0: Operand) -> Tensor:
    """Element-wise mean of each of the input tensors (with Numpy-style ..."""
    return apply(mean, "Mean", [*data_0])


def mean_variance_normalization(
    x: Operand, *, axes: Sequence[int] = (0, 2, 3), epsilon: float = 1e-09
) -> Tensor:
    """Computes mean-variance normalization of `X`: `Y = (X - mean) / ..."""
    return apply(
        mean_variance_normalization,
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
    """Generate a MelWeightMatrix that can be used to re-weight a Tensor ..."""
    return apply(
        mel_weight_matrix,
        "MelWeightMatrix",
        [num_mel_bins, dft_length, sample_rate, lower_edge_hertz, upper_edge_hertz],
        output_datatype=output_datatype,
    )


def min(*data_0: Operand) -> Tensor:
    """Element-wise min of each of the input tensors (with Numpy-style ..."""
    return apply(min, "Min", [*data_0])


def mish(x: Operand) -> Tensor:
    """Mish."""
    return apply(mish, "Mish", [x])


def mod(a: Operand, b: Operand, *, fmod: int = 0) -> Tensor:
    """Performs an element-wise binary modulo operation."""
    return apply(mod, "Mod", [a, b], fmod=fmod)


def mul(a: Operand, b: Operand) -> Tensor:
    """Performs element-wise binary multiplication (with Numpy-style broadcasting ..."""
    return apply(mul, "Mul", [a, b])


def multinomial(
    input: Operand,
    *,
    dtype: int | torch.dtype = 6,
    sample_size: int = 1,
    seed: float | None = None,
) -> Tensor:
    """Generate a tensor of samples from a multinomial distribution according to ..."""
    return apply(
        multinomial,
        "Multinomial",
        [input],
        dtype=dtype,
        sample_size=sample_size,
        seed=seed,
    )


def neg(x: Operand) -> Tensor:
    """Neg takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(neg, "Neg", [x])


def negative_log_likelihood_loss(
    input: Operand,
    target: Operand,
    weight: Operand | None = None,
    *,
    ignore_index: int | None = None,
    reduction: str = "mean",
) -> Tensor:
    """A NegativeLogLikelihoodLoss operator computes (weighted) negative log ..."""
    return apply(
        negative_log_likelihood_loss,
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
    """Filter out boxes that have high intersection-over-union (IOU) overlap with ..."""
    return apply(
        non_max_suppression,
        "NonMaxSuppression",
        [boxes, scores, max_output_boxes_per_class, iou_threshold, score_threshold],
        center_point_box=center_point_box,
    )


def non_zero(x: Operand) -> Tensor:
    """Returns the indices of the elements that are non-zero (in row-major order ..."""
    return apply(non_zero, "NonZero", [x])


def normalizer(x: Operand, *, norm: str = "MAX") -> Tensor:
    """Normalize the input."""
    return apply(normalizer, "Normalizer", [x], norm=norm)


def not_(x: Operand) -> Tensor:
    """Returns the negation of the input tensor element-wise."""
    return apply(not_, "Not", [x])


def one_hot(
    indices: Operand, depth: Operand, values: Operand, *, axis: int = -1
) -> Tensor:
    """Produces a one-hot tensor based on inputs."""
    return apply(one_hot, "OneHot", [indices, depth, values], axis=axis)


def one_hot_encoder(
    x: Operand,
    *,
    cats_int64s: Sequence[int] | None = None,
    cats_strings: Sequence[str] | None = None,
    zeros: int = 1,
) -> Tensor:
    """Replace each input element with an array of ones and zeros, where a single ..."""
    return apply(
        one_hot_encoder,
        "OneHotEncoder",
        [x],
        cats_int64s=cats_int64s,
        cats_strings=cats_strings,
        zeros=zeros,
    )


def optional(
    input: Operand | None = None, *, type: onnx.TypeProto | None = None
) -> Any:
    """Constructs an optional-type value containing either an empty optional of a ..."""
    return apply(optional, "Optional", [input], type=type)


def optional_get_element(input: Operand) -> Any:
    """If the input is a tensor or sequence type, it returns the input."""
    return apply(optional_get_element, "OptionalGetElement", [input])


def optional_has_element(input: Operand | None = None) -> Tensor:
    """Returns true if (1) the input is an optional-type and contains an element, ..."""
    return apply(optional_has_element, "OptionalHasElement", [input])


def or_(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `or` logical operation ..."""
    return apply(or_, "Or", [a, b])


def prelu(x: Operand, slope: Operand) -> Tensor:
    """PRelu takes input data (Tensor<T>) and slope tensor as input, and produces ..."""
    return apply(prelu, "PRelu", [x, slope])


def pack(
    x: Operand,
    *,
    axis: int = -1,
    bits: int | None = None,
    group_size: int | None = None,
    output_type: int = 2,
    radix: int | None = None,
) -> Tensor:
    """Packs UINT8 codes into UINT8 (default) or UINT32 words along `axis` ..."""
    return apply(
        pack,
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
    """Given a tensor containing the data to be padded (`data`), a tensor ..."""
    return apply(pad, "Pad", [data, pads, constant_value, axes], mode=mode)


def pow(x: Operand, y: Operand) -> Tensor:
    """Pow takes input data (Tensor<T>) and exponent Tensor, and produces one ..."""
    return apply(pow, "Pow", [x, y])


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
    """The convolution operator consumes a quantized input tensor, its scale and ..."""
    return apply(
        q_linear_conv,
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
    """Matrix product that behaves like ..."""
    return apply(
        q_linear_mat_mul,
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
    """The linear quantization operator consumes a high-precision tensor, a ..."""
    return apply(
        quantize_linear,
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
    """This is RMS normalization defined in ONNX as function as described in the ..."""
    return apply(
        rms_normalization,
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
    """Computes an one-layer simple RNN. This operator is usually supported via ..."""
    return apply(
        rnn,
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
        random_normal,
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
        random_normal_like,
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
        random_uniform,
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
        random_uniform_like,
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
    """Generate a tensor containing a sequence of numbers that begin at `start` ..."""
    return apply(range, "Range", [start, limit, delta], stash_type=stash_type)


def reciprocal(x: Operand) -> Tensor:
    """Reciprocal takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(reciprocal, "Reciprocal", [x])


def reduce_l1(
    data: Operand,
    axes: Operand | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    """Computes the L1 norm of the input tensor's elements along the provided axes."""
    return apply(
        reduce_l1,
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
        reduce_l2,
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
        reduce_log_sum,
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
    """Computes the log sum exponent of the input tensor's elements along the ..."""
    return apply(
        reduce_log_sum_exp,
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
        reduce_max,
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
        reduce_mean,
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
        reduce_min,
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
        reduce_prod,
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
        reduce_sum,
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
    """Computes the sum square of the input tensor's elements along the provided ..."""
    return apply(
        reduce_sum_square,
        "ReduceSumSquare",
        [data, axes],
        keepdims=keepdims,
        noop_with_empty_axes=noop_with_empty_axes,
    )


def regex_full_match(x: Operand, *, pattern: str | None = None) -> Tensor:
    """RegexFullMatch performs a full regex match on each element of the input ..."""
    return apply(regex_full_match, "RegexFullMatch", [x], pattern=pattern)


def relu(x: Operand) -> Tensor:
    """Relu takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(relu, "Relu", [x])


def reshape(data: Operand, shape: Operand, *, allowzero: int = 0) -> Tensor:
    """Reshape the input tensor similar to numpy.reshape."""
    return apply(reshape, "Reshape", [data, shape], allowzero=allowzero)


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
        resize,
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
    """Reverse batch of sequences having different lengths specified by ..."""
    return apply(
        reverse_sequence,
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
    """Region of Interest (RoI) align operation described in the [Mask R-CNN ..."""
    return apply(
        roi_align,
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
    """RotaryEmbedding is the implementation of rotary positional embeddings ..."""
    return apply(
        rotary_embedding,
        "RotaryEmbedding",
        [x, cos_cache, sin_cache, position_ids],
        interleaved=interleaved,
        num_heads=num_heads,
        rotary_embedding_dim=rotary_embedding_dim,
    )


def round(x: Operand) -> Tensor:
    """Round takes one input Tensor and rounds the values, element-wise, meaning ..."""
    return apply(round, "Round", [x])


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
        stft, "STFT", [signal, frame_step, window, frame_length], onesided=onesided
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
        svm_classifier,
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
    """Support Vector Machine regression prediction and one-class SVM anomaly ..."""
    return apply(
        svm_regressor,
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
    """Rescale input data, for example to standardize features by removing the ..."""
    return apply(scaler, "Scaler", [x], offset=offset, scale=scale)


def scatter_elements(
    data: Operand,
    indices: Operand,
    updates: Operand,
    *,
    axis: int = 0,
    reduction: str = "none",
) -> Tensor:
    """ScatterElements takes three inputs `data`, `indices`, and `updates` of the ..."""
    return apply(
        scatter_elements,
        "ScatterElements",
        [data, indices, updates],
        axis=axis,
        reduction=reduction,
    )


def scatter_nd(
    data: Operand, indices: Operand, updates: Operand, *, reduction: str = "none"
) -> Tensor:
    """ScatterND takes `data` of rank r >= 1, `indices` of rank q >= 1, and ..."""
    return apply(scatter_nd, "ScatterND", [data, indices, updates], reduction=reduction)


def selu(x: Operand, *, alpha: float = 1.6732632, gamma: float = 1.050701) -> Tensor:
    """Selu takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(selu, "Selu", [x], alpha=alpha, gamma=gamma)


def sequence_at(input_sequence: Operand, position: Operand) -> Tensor:
    """Outputs a tensor copy from the tensor at 'position' in 'input_sequence'. ..."""
    return apply(sequence_at, "SequenceAt", [input_sequence, position])


def sequence_construct(*inputs: Operand) -> list[Tensor]:
    """Construct a tensor sequence containing 'inputs' tensors."""
    return apply(sequence_construct, "SequenceConstruct", [*inputs])


def sequence_empty(*, dtype: int | torch.dtype | None = None) -> list[Tensor]:
    """Construct an empty tensor sequence, with given data type."""
    return apply(sequence_empty, "SequenceEmpty", [], dtype=dtype)


def sequence_erase(
    input_sequence: Operand, position: Operand | None = None
) -> list[Tensor]:
    """Outputs a tensor sequence that removes the tensor at 'position' from ..."""
    return apply(sequence_erase, "SequenceErase", [input_sequence, position])


def sequence_insert(
    input_sequence: Operand, tensor: Operand, position: Operand | None = None
) -> list[Tensor]:
    """Outputs a tensor sequence that inserts 'tensor' into 'input_sequence' at ..."""
    return apply(sequence_insert, "SequenceInsert", [input_sequence, tensor, position])


def sequence_length(input_sequence: Operand) -> Tensor:
    """Produces a scalar(tensor of empty shape) containing the number of tensors ..."""
    return apply(sequence_length, "SequenceLength", [input_sequence])


def shape(data: Operand, *, end: int | None = None, start: int = 0) -> Tensor:
    """Takes a tensor as input and outputs an 1D int64 tensor containing the ..."""
    return apply(shape, "Shape", [data], end=end, start=start)


def shrink(input: Operand, *, bias: float = 0.0, lambd: float = 0.5) -> Tensor:
    """Shrink takes one input data (Tensor<numeric>) and produces one Tensor ..."""
    return apply(shrink, "Shrink", [input], bias=bias, lambd=lambd)


def sigmoid(x: Operand) -> Tensor:
    """Sigmoid takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(sigmoid, "Sigmoid", [x])


def sign(input: Operand) -> Tensor:
    """Calculate the sign of the given input tensor element-wise."""
    return apply(sign, "Sign", [input])


def sin(input: Operand) -> Tensor:
    """Calculates the sine of the given input tensor, element-wise."""
    return apply(sin, "Sin", [input])


def sinh(input: Operand) -> Tensor:
    """Calculates the hyperbolic sine of the given input tensor element-wise."""
    return apply(sinh, "Sinh", [input])


def size(data: Operand) -> Tensor:
    """Takes a tensor as input and outputs a int64 scalar that equals to the ..."""
    return apply(size, "Size", [data])


def slice(
    data: Operand,
    starts: Operand,
    ends: Operand,
    axes: Operand | None = None,
    steps: Operand | None = None,
) -> Tensor:
    """Produces a slice of the input tensor along multiple axes."""
    return apply(slice, "Slice", [data, starts, ends, axes, steps])


def softmax(input: Operand, *, axis: int = -1) -> Tensor:
    """The operator computes the normalized exponential values for the given input."""
    return apply(softmax, "Softmax", [input], axis=axis)


def softmax_cross_entropy_loss(
    scores: Operand,
    labels: Operand,
    weights: Operand | None = None,
    *,
    ignore_index: int | None = None,
    reduction: str = "mean",
    outputs: int = 1,
) -> Any:
    """Loss function that measures the softmax cross entropy between 'scores' and ..."""
    return apply(
        softmax_cross_entropy_loss,
        "SoftmaxCrossEntropyLoss",
        [scores, labels, weights],
        outputs,
        ignore_index=ignore_index,
        reduction=reduction,
    )


def softplus(x: Operand) -> Tensor:
    """Softplus takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(softplus, "Softplus", [x])


def softsign(input: Operand) -> Tensor:
    """Calculates the softsign (x/(1+|x|)) of the given input tensor element-wise."""
    return apply(softsign, "Softsign", [input])


def space_to_depth(input: Operand, *, blocksize: int, mode: str = "DCR") -> Tensor:
    """SpaceToDepth rearranges blocks of spatial data into depth."""
    return apply(
        space_to_depth, "SpaceToDepth", [input], blocksize=blocksize, mode=mode
    )


def split(
    input: Operand,
    split: Operand | None = None,
    *,
    axis: int = 0,
    num_outputs: int | None = None,
) -> tuple[Tensor, ...]:
    """Split a tensor into a list of tensors, along the specified 'axis'. Either ..."""
    return apply_split(
        split, "Split", [input, split], axis=axis, num_outputs=num_outputs
    )


def split_to_sequence(
    input: Operand, split: Operand | None = None, *, axis: int = 0, keepdims: int = 1
) -> list[Tensor]:
    """Split a tensor into a sequence of tensors, along the specified 'axis'. ..."""
    return apply(
        split_to_sequence,
        "SplitToSequence",
        [input, split],
        axis=axis,
        keepdims=keepdims,
    )


def sqrt(x: Operand) -> Tensor:
    """Square root takes one input data (Tensor<T>) and produces one output data ..."""
    return apply(sqrt, "Sqrt", [x])


def squeeze(data: Operand, axes: Operand | None = None) -> Tensor:
    """Remove single-dimensional entries from the shape of a tensor."""
    return apply(squeeze, "Squeeze", [data, axes])


def string_concat(x: Operand, y: Operand) -> Any:
    """StringConcat concatenates string tensors elementwise (with NumPy-style ..."""
    return apply(string_concat, "StringConcat", [x, y])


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
        string_normalizer,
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
    """StringSplit splits a string tensor's elements into substrings based on a ..."""
    return apply(
        string_split, "StringSplit", [x], 2, delimiter=delimiter, maxsplit=maxsplit
    )


def sub(a: Operand, b: Operand) -> Tensor:
    """Performs element-wise binary subtraction (with Numpy-style broadcasting ..."""
    return apply(sub, "Sub", [a, b])


def sum(*data_0: Operand) -> Tensor:
    """Element-wise sum of each of the input tensors (with Numpy-style ..."""
    return apply(sum, "Sum", [*data_0])


def swiglu(a: Operand, b: Operand, *, alpha: float = 1.0) -> Tensor:
    """SwiGLU is a gated activation that takes two inputs, a gate `A` and a ..."""
    return apply(swiglu, "SwiGLU", [a, b], alpha=alpha)


def swish(x: Operand, *, alpha: float = 1.0) -> Tensor:
    """Swish function takes one input data (Tensor<T>) and produces one output ..."""
    return apply(swish, "Swish", [x], alpha=alpha)


def tan(input: Operand) -> Tensor:
    """Calculates the tangent of the given input tensor, element-wise."""
    return apply(tan, "Tan", [input])


def tanh(input: Operand) -> Tensor:
    """Calculates the hyperbolic tangent of the given input tensor element-wise."""
    return apply(tanh, "Tanh", [input])


def tensor_scatter(
    past_cache: Operand,
    update: Operand,
    write_indices: Operand | None = None,
    *,
    axis: int = -2,
    mode: str = "linear",
) -> Tensor:
    """TensorScatter is a generic tensor update operation, motivated by the ..."""
    return apply(
        tensor_scatter,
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
    """This transform extracts n-grams from the input sequence and save them as a ..."""
    return apply(
        tf_idf_vectorizer,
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
    """ThresholdedRelu takes one input data (Tensor<T>) and produces one output ..."""
    return apply(thresholded_relu, "ThresholdedRelu", [x], alpha=alpha)


def tile(input: Operand, repeats: Operand) -> Tensor:
    """Constructs a tensor by tiling a given tensor."""
    return apply(tile, "Tile", [input, repeats])


def top_k(
    x: Operand, k: Operand, *, axis: int = -1, largest: int = 1, sorted: int = 1
) -> tuple[Tensor, Tensor]:
    """Retrieve the top-K largest or smallest elements along a specified axis."""
    return apply(top_k, "TopK", [x, k], 2, axis=axis, largest=largest, sorted=sorted)


def transpose(data: Operand, *, perm: Sequence[int] | None = None) -> Tensor:
    """Returns a transpose of the input tensor."""
    return apply(transpose, "Transpose", [data], perm=perm)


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
        tree_ensemble,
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
    """Given a 2-D matrix or batches of 2-D matrices, returns the upper or lower ..."""
    return apply(trilu, "Trilu", [input, k], upper=upper)


def unique(
    x: Operand, *, axis: int | None = None, sorted: int = 1, outputs: int = 1
) -> Any:
    """Find the unique elements of a tensor."""
    return apply(unique, "Unique", [x], outputs, axis=axis, sorted=sorted)


def unpack(
    x: Operand,
    count: Operand,
    *,
    axis: int = -1,
    bits: int | None = None,
    group_size: int | None = None,
    radix: int | None = None,
) -> Tensor:
    """Unpacks UINT8 or UINT32 storage words into UINT8 unsigned integer codes ..."""
    return apply(
        unpack,
        "Unpack",
        [x, count],
        axis=axis,
        bits=bits,
        group_size=group_size,
        radix=radix,
    )


def unsqueeze(data: Operand, axes: Operand) -> Tensor:
    """Insert single-dimensional entries to the shape of an input tensor (`data`)."""
    return apply(unsqueeze, "Unsqueeze", [data, axes])


def where(condition: Operand, x: Operand, y: Operand) -> Tensor:
    """Return elements, either from X or Y, depending on condition."""
    return apply(where, "Where", [condition, x, y])


def xor(a: Operand, b: Operand) -> Tensor:
    """Returns the tensor resulted from performing the `xor` logical operation ..."""
    return apply(xor, "Xor", [a, b])


def zip_map(
    x: Operand,
    *,
    classlabels_int64s: Sequence[int] | None = None,
    classlabels_strings: Sequence[str] | None = None,
) -> Any:
    """Creates a map from the input and the attributes.<br> The values are ..."""
    return apply(
        zip_map,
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
