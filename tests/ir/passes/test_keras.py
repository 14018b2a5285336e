"""The forms in which Keras and tf2onnx write dense layers, attention and norms."""

from tests.harness import Case, check
from tests.ir.passes.fusing import assert_leaves, formula, leaves

HEADS = "float[N,T,2,3] q, float[N,T,2,3] k, float[N,T,2,3] v"
NORM = """m = GlobalAveragePool(x) d = Sub(x, m) s = Mul(d, d) v = GlobalAveragePool(s)
    e = Add(v, eps) r = Sqrt(e) i = Reciprocal(r) g = Mul(i, gamma)
    a = Mul(x, g) b = Mul(m, g) c = Sub(beta, b) y = Add(a, c)"""
FLATTENED = """qs = Mul(q, scale) qu = Unsqueeze(qs, one) qt = Transpose<perm=[0,3,1,2,4]>(qu)
    qr = Reshape(qt, merged) qm = Transpose<perm=[0,2,1]>(qr)
    ku = Unsqueeze(k, two) kt = Transpose<perm=[0,3,1,2,4]>(ku) km = Reshape(kt, merged)
    s = MatMul(km, qm) sr = Reshape(s, square) ss = Squeeze(sr, four)
    st = Transpose<perm=[0,1,3,2]>(ss) p = Softmax(st) pm = Reshape(p, rows)
    vt = Transpose<perm=[0,2,1,3]>(v) vm = Reshape(vt, merged)
    o = MatMul(pm, vm) or = Reshape(o, heads) y = Transpose<perm=[0,2,1,3]>(or)"""


def norm(name, x):
    weights = {"gamma": (4,), "beta": (4,)}
    return formula(name, NORM, x, constants={"eps": 1e-3}, weights=weights)


def dense(name, equation, weight, x="float[N,3,4] x", bias=None):
    body = f'p = Einsum<equation="{equation}">(x, w) y = Add(p, b)'
    return formula(name, body, x, weights={"w": weight, "b": bias or weight[-1:]})


def attention(name, scores="aecd,abcd->acbe", values="acbe,aecd->abcd"):
    body = f"""t = Mul(q, scale) s = Einsum<equation="{scores}">(k, t)
        p = Softmax(s) y = Einsum<equation="{values}">(p, v)"""
    sizes = [{"N": 2, "T": 5}, {"N": 1, "T": 3}]
    return formula(name, body, HEADS, constants={"scale": 0.5}, sizes=sizes)


@leaves(
    (norm("pooled_norm", "float[N,3,4] x"), "LayerNorm"),
    (dense("to_heads", "abc,cde->abde", (4, 2, 5), bias=(2, 5)), "Linear Reshape"),
    (
        dense("from_heads", "abcd,cde->abe", (2, 3, 5), "float[N,4,2,3] x"),
        "Reshape Linear",
    ),
    (dense("bias_of_one_head", "abc,cde->abde", (4, 2, 5)), "Linear Reshape Add"),
    (dense("other_order", "abc,cde->abed", (4, 5, 5)), "Einsum Add"),
    (
        attention("einsums"),
        "Transpose Transpose Transpose DotProductAttention Transpose",
    ),
    (
        formula(
            "flattened_products",
            FLATTENED,
            HEADS.replace("N,T", "3,4"),
            constants={
                **{"scale": 0.5, "one": [1], "two": [2], "four": [4]},
                **{"merged": [6, -1, 3], "square": [3, 2, 4, 4, 1]},
                **{"rows": [6, -1, 4], "heads": [3, 2, 4, 3]},
            },
        ),
        "Transpose Transpose Transpose DotProductAttention Transpose",
    ),
    (
        formula(
            "shared_rows",
            """f = Reshape(x, rows) a = MatMul(f, w) b = MatMul(f, u)
            y = Reshape(a, heads) z = Reshape(b, heads)""",
            outputs="y, z",
            constants={"rows": [-1, 4], "heads": [-1, 3, 2, 3]},
            weights={"w": (4, 6), "u": (4, 6)},
        ),
        "Linear Reshape Linear Reshape",
    ),
)
def test_forms(case, expected):
    assert_leaves(case, expected)


def test_pooling_over_two_axes_is_no_layer_norm():
    check(norm("", "float[N,3,4,4] x"))


def test_an_einsum_may_broadcast_what_it_sums_over():
    text = """(float[2,3,D] a, float[2,3,E] b) => (y) {
        s = Einsum<equation="nid,njd->nij">(a, b) y = Softmax(s)
    }"""
    check(Case("", text, sizes=[{"D": 4, "E": 1}]))
