"""Examples for the schema versions that none of ONNX's node cases can be put into.

Each is checked against onnxruntime, or against `expected` where that has no kernel.
"""

from typing import NamedTuple

import numpy as np


class Written(NamedTuple):
    op_types: str
    versions: tuple
    text: str
    expected: object = None


def one(op_type, versions, x, call, expected=None):
    """A node of one input, x, and one output."""
    return Written(op_type, versions, f"({x} x) => (y) {{ y = {call} }}", expected)


def ml(op_type, x, attributes, outputs="y", versions=(1,)):
    node = f"{outputs} = ai.onnx.ml.{op_type}<{attributes}>(x)".replace("<>", "")
    return Written(op_type, versions, f"({x} x) => ({outputs}) {{ {node} }}")


def doubled(x):
    return [x.repeat(2, axis=2).repeat(2, axis=3)]


def twos(*_):
    return [np.full((2, 3), 2, np.float32)]


def root_of_squares(x):
    return [np.sqrt(np.square(x).sum((2, 3), keepdims=True))]


IMAGE, ROWS = "float[1,4,2,2]", "float[2,3]"
SCALES = "scales = Constant<value = float[4] {1, 1, 2, 2}>()"
TREE = """nodes_treeids=[0,0,0], nodes_nodeids=[0,1,2], nodes_featureids=[1,0,0],
    nodes_modes=["BRANCH_LEQ","LEAF","LEAF"], nodes_values=[0.0,0.0,0.0],
    nodes_truenodeids=[1,0,0], nodes_falsenodeids=[2,0,0]"""

WRITTEN = [
    one("Cast", (1,), ROWS, 'Cast<to="DOUBLE">(x)', lambda x: [x.astype(float)]),
    one("MeanVarianceNormalization", (13,), IMAGE, "MeanVarianceNormalization(x)"),
    one("DepthToSpace", (1,), IMAGE, "DepthToSpace<blocksize=2>(x)"),
    one("LpPool", (1,), IMAGE, "LpPool<kernel_shape=[2,2], p=2.0>(x)", root_of_squares),
    one("Pad", (1,), ROWS, "Pad<paddings=[1,1,1,1]>(x)", lambda x: [np.pad(x, 1)]),
    one(
        "Upsample",
        (1,),
        IMAGE,
        "Upsample<height_scale=2.0, width_scale=2.0>(x)",
        doubled,
    ),
    one(
        "RandomNormal",
        (1, 22),
        ROWS,
        "RandomNormal<shape=[2,3], mean=2.0, scale=0.0>()",
        twos,
    ),
    one(
        "RandomNormalLike",
        (1, 22),
        ROWS,
        "RandomNormalLike<mean=2.0, scale=0.0>(x)",
        twos,
    ),
    one(
        "RandomUniform",
        (1, 22),
        ROWS,
        "RandomUniform<shape=[2,3], low=2.0, high=2.0>()",
        twos,
    ),
    one(
        "RandomUniformLike",
        (1, 22),
        ROWS,
        "RandomUniformLike<low=2.0, high=2.0>(x)",
        twos,
    ),
    one(
        "Multinomial",
        (7, 22),
        "float[2,1]",
        "Multinomial(x)",
        lambda x: [np.zeros((2, 1), "i")],
    ),
    Written(
        "Bernoulli",
        (15, 22),
        "() => (y) { p = Constant<value = float[2] {0, 1}>() y = Bernoulli(p) }",
        lambda: [np.float32([0, 1])],
    ),
    Written(
        "Upsample",
        (10,),
        f"({IMAGE} x) => (y) {{ {SCALES} y = Upsample(x, scales) }}",
        doubled,
    ),
    Written(
        "Resize", (10,), f"({IMAGE} x) => (y) {{ {SCALES} y = Resize(x, scales) }}"
    ),
    Written(
        "Resize",
        (11,),
        f"""({IMAGE} x, float[0] roi) => (y) {{
            {SCALES} y = Resize<mode="cubic">(x, roi, scales)
        }}""",
    ),
    Written(
        "Tile",
        (1,),
        f"""({ROWS} x) => (y) {{
            tiles = Constant<value = float {{2}}>()
            axis = Constant<value = float {{1}}>()
            y = Tile(x, tiles, axis)
        }}""",
        lambda x: [np.tile(x, (1, 2))],
    ),
    Written(
        "GroupNormalization",
        (18,),
        """(float[1,2,3] x, float[1] scale, float[1] bias) => (y) {
            y = GroupNormalization<num_groups=1, epsilon=0.0>(x, scale, bias)
        }""",
        lambda x, scale, bias: [(x - x.mean()) / x.std() * scale + bias],
    ),
    Written(
        "RoiAlign",
        (10,),
        """(float[1,2,4,4] x) => (y) {
            rois = Constant<value = float[1,4] {0, 1, 3, 3}>()
            images = Constant<value = int64[1] {0}>()
            y = RoiAlign<output_height=2>(x, rois, images)
        }""",
    ),
    Written(
        "MaxRoiPool",
        (1, 22),
        """(float[1,2,4,4] x) => (y) {
            rois = Constant<value = float[1,5] {0, 0, 0, 3, 3}>()
            y = MaxRoiPool<pooled_shape=[1,1]>(x, rois)
        }""",
        lambda x: [x.max((2, 3), keepdims=True)],
    ),
    Written(
        "Loop",
        (1,),
        """(float[2] x) => (y) {
            count = Constant<value = int64 {3}>()
            y = Loop<body = step (int64 i, bool on, float[2] a) => (bool still, float[2] b) {
                still = Identity(on)
                b = Neg(a)
            }>(count, "", x)
        }""",
        lambda x: [-x],
    ),
    Written(
        "Optional",
        (15, 28),
        f"({ROWS} x) => (y) {{ held = Optional(x) y = OptionalGetElement(held) }}",
        lambda x: [x],
    ),
    Written(
        "SequenceEmpty SequenceConstruct SequenceErase SequenceAt SequenceLength "
        "ConcatFromSequence",
        (11,),
        f"""({ROWS} a, {ROWS} b) => (count, last, joined) {{
            none = SequenceEmpty()
            count = SequenceLength(none)
            all = SequenceConstruct(a, b, a)
            fewer = SequenceErase(all)
            one = Constant<value = int64 {{1}}>()
            last = SequenceAt(fewer, one)
            joined = ConcatFromSequence<axis=1>(fewer)
        }}""",
    ),
    ml("Scaler", ROWS, "offset=[1.0], scale=[2.0]"),
    ml("Normalizer", ROWS, 'norm="L1"'),
    ml("Imputer", "int64[9]", "imputed_value_int64s=[70], replaced_value_int64=-9"),
    ml("FeatureVectorizer", ROWS, "inputdimensions=[3]"),
    ml("OneHotEncoder", "int64[9]", "cats_int64s=[-9,0,7]"),
    ml("CategoryMapper", "int64[9]", 'cats_int64s=[-9,0], cats_strings=["a","b"]'),
    ml("LabelEncoder", "int64[9]", 'classes_strings=["a","b","c"]'),
    ml("ZipMap", ROWS, "classlabels_int64s=[1,2,3]"),
    ml("CastMap", "map(int64, float)", 'map_form="SPARSE", max_map=4'),
    ml("DictVectorizer", "map(int64, float)", "int64_vocabulary=[2,5,0]"),
    ml("LinearRegressor", ROWS, "coefficients=[1.0,2.0,3.0], intercepts=[0.5]"),
    ml(
        "SVMRegressor",
        ROWS,
        "coefficients=[1.0,2.0,3.0], rho=[0.5], kernel_params=[1.0,0.0,1.0]",
    ),
    ml(
        "LinearClassifier",
        ROWS,
        "coefficients=[1.0,2.0,3.0], intercepts=[0.5], classlabels_ints=[0,1]",
        "y, scores",
    ),
    ml(
        "SVMClassifier",
        ROWS,
        """coefficients=[1.0,-1.0], rho=[0.5], classlabels_ints=[0,1], vectors_per_class=[1,1],
        support_vectors=[1.0,2.0,3.0,0.0,1.0,0.0], kernel_params=[1.0,0.0,1.0]""",
        "y, scores",
    ),
    ml(
        "TreeEnsembleRegressor",
        ROWS,
        f"""{TREE}, n_targets=1, target_treeids=[0,0], target_nodeids=[1,2],
        target_ids=[0,0], target_weights=[1.0,2.0]""",
        versions=(1, 3, 5),
    ),
    ml(
        "TreeEnsembleClassifier",
        ROWS,
        f"""{TREE}, classlabels_int64s=[0,1,2], class_treeids=[0,0], class_nodeids=[1,2],
        class_ids=[0,2], class_weights=[1.0,2.0]""",
        "y, scores",
        versions=(1, 3, 5),
    ),
    Written(
        "Gradient",
        (1,),
        """(float a, float b) => (da, db) {
            y = Mul(a, b)
            da, db = ai.onnx.preview.training.Gradient<xs=["a","b"], y="y">(a, b)
        }""",
        lambda a, b: [b, a],
    ),
]
