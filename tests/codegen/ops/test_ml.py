import itertools

import numpy as np
import pytest

from onnx_import.ir.nodes.ml.scores import TRANSFORMS
from tests.harness import Case, check, each

NAN = float("nan")
WORDS = {"x": [["b", "?"], ["a", "b"]]}
MAP = [{"x": {3: 1.5, 1: -2.25}}]


def ml(name, node, x="float[N,2]", outputs="y", inputs=None, version=3):
    header = f'<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": {version}]>'
    call = node if node.endswith(")") else f"{node}(x)"
    text = f"{header} main ({x} x) => ({outputs}) {{ {outputs} = ai.onnx.ml.{call} }}"
    sizes = None if inputs else [{"N": 30}]
    return Case(name, text, inputs=inputs or {}, sizes=sizes, tolerance=1e-4)


def numbers(*counts):
    rng = np.random.default_rng(counts)
    return str(rng.standard_normal(np.prod(counts)).round(2).tolist())


def svc(name, classes, extra):
    pairs = classes * (classes - 1) // 2
    node = f"""SVMClassifier<classlabels_ints={[*range(5, 5 + classes)]}, {extra},
        vectors_per_class={[2] * classes}, support_vectors={numbers(classes, 2, 2)},
        coefficients={numbers(classes - 1, classes, 2)}, rho={numbers(pairs)},
        kernel_params=[0.5, 0.25, 3.0]>"""
    return ml(name, node, outputs="y, z")


@each(
    ml("scaler", "Scaler<offset=[1.0, 2.0], scale=[0.5, 3.0]>", "int64[N,2]"),
    ml("normalizer", 'Normalizer<norm="L2">', inputs={"x": [[0, 0], [3, -4]]}),
    ml(
        "label_encoder",
        'LabelEncoder<keys_strings=["a", "b"], values_floats=[0.5, 2.0]>',
        "string[2,2]",
        inputs=WORDS,
    ),
    ml("one_hot", "OneHotEncoder<cats_int64s=[4, -1, 0]>", "double[N,2]"),
    ml("zip_map", 'ZipMap<classlabels_strings=["a", "b"]>'),
    ml(
        "dict_vectorizer",
        "DictVectorizer<int64_vocabulary=[3, 2, 1]>",
        "map(int64, float)",
        inputs=MAP,
    ),
    ml(
        "linear_classifier",
        f"""LinearClassifier<classlabels_strings=["a", "b", "c"], intercepts={numbers(3)},
            coefficients={numbers(3, 2)}, post_transform="SOFTMAX_ZERO">""",
        outputs="y, z",
    ),
    svc("svc", 3, f'kernel_type="RBF", prob_a={numbers(3, 1)}, prob_b={numbers(1, 3)}'),
)
def test_ml(case, snapshot):
    check(case, snapshot)


@each(
    ml("binarizer", "Binarizer<threshold=0.5>"),
    ml("max_norm", "Normalizer", "int32[N,2]"),
    ml("l1_norm", 'Normalizer<norm="L1">', "double[N]"),
    ml(
        "imputer_nan",
        "Imputer<imputed_value_floats=[1.0, 2.0], replaced_value_float=nan>",
        inputs={"x": [[NAN, 0], [3, NAN]]},
    ),
    ml("imputer_int", "Imputer<imputed_value_int64s=[7]>", "int64[N,2]"),
    ml("features", "FeatureVectorizer<inputdimensions=[1, 3, 2]>(x, x, x)"),
    ml(
        "extractor",
        "ArrayFeatureExtractor(x, x)",
        "int64[3]",
        inputs={"x": [2, 0, 2]},
    ),
    ml(
        "category_to_number",
        'CategoryMapper<cats_strings=["b", "a", "b"], cats_int64s=[7, 8, 9]>',
        "string[2,2]",
        inputs=WORDS,
    ),
    ml(
        "number_to_class",
        'LabelEncoder<classes_strings=["a", "b"], default_string="-">',
        "int64[N]",
        version=1,
    ),
    ml(
        "nan_and_repeated_keys",
        "LabelEncoder<keys_floats=[2.0, nan, -1.0, 2.0], values_int64s=[1, 2, 3, 4]>",
        "float[6]",
        inputs={"x": [NAN, 2, -1, 0, np.inf, -np.inf]},
        version=4,
    ),
    ml(
        "tensor_attributes",
        """LabelEncoder<keys_tensor=int64[2] {3, 1}, values_tensor=double[2] {1, 2},
            default_tensor=double[1] {9}>""",
        "int64",
        inputs=[{"x": 1}, {"x": 2}],
        version=4,
    ),
    ml("one_hot_text", 'OneHotEncoder<cats_strings=["b"]>', "string[2,2]", "y", WORDS),
    *(
        ml(
            f"cast_map_{to}_{form}",
            f'CastMap<cast_to="TO_{to}", map_form="{form}", max_map=5>',
            "map(int64, float)",
            inputs=MAP,
        )
        for to in ("FLOAT", "INT64", "STRING")
        for form in ("DENSE", "SPARSE")
    ),
    *(
        svc(f"svc_{kernel}", 4, f'kernel_type="{kernel}"')
        for kernel in ("LINEAR", "POLY", "SIGMOID")
    ),
    svc("svc_probability", 2, "prob_a=[-1.5], prob_b=[0.1]"),
    ml(
        "one_class",
        "SVMRegressor<one_class=1, coefficients=[1.0, -2.0], rho=[0.5], "
        "kernel_params=[0.0, 0.0, 0.0]>",
    ),
    ml("one_row", "LinearRegressor<coefficients=[1.0, -2.0]>", "float[2]"),
    Case(
        "cdist",
        """(float[N,3] a, float[M,3] b) => (y) {
            y = com.microsoft.CDist<metric="euclidean">(a, b)
        }""",
    ),
)
def test_results(case):
    check(case)


@pytest.mark.parametrize(("kind", "rows"), [*itertools.product(TRANSFORMS, (1, 2))])
def test_one_or_two_scores(kind, rows):
    common = (
        f'coefficients={[0.05, -0.1, 0.1, 0.02][: 2 * rows]}, post_transform="{kind}"'
    )
    bias, labels = f"intercepts={[0.4] * rows}", "classlabels_ints=[4, 7]"
    check(ml("", f"LinearRegressor<{common}, {bias}, targets={rows}>"))
    if rows == 2:
        node = f"SVMClassifier<{common}, {labels}, rho=[0.4], kernel_params=[0.0, 0.0, 0.0]>"
        check(ml("", node, outputs="y, z"))
    if rows == 2 or kind != "PROBIT":
        check(ml("", f"LinearClassifier<{common}, {bias}, {labels}>", outputs="y, z"))
        check(svc("", rows + 1, f'post_transform="{kind}"'))
