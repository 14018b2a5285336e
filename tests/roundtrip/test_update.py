"""Tuned weights go back to wherever the file keeps them."""

import numpy as np
import onnx
import pytest
import torch
from safetensors.torch import save_file

import onnx_import
from onnx_import.errors import OutputError, WeightsError
from tests.commands import contents, mlp, normal, run
from tests.harness import Case, each, make_feeds, parse
from tests.models.architectures import EXPORTS, without_names
from tests.roundtrip.tuning import (
    assert_close,
    assert_round_trip,
    generated,
    nudge,
    results,
    run_file,
)


def numbers(*shape):
    return ",".join(map(str, normal(*shape).ravel()))


LOCAL = '<ir_version: 10, opset_import: ["": 21, "local": 1]>'
FUNCTION = '<domain: "local", opset_import: ["": 21, "local": 1]>'
TABLE = normal(16, 6)
ZEROS = np.zeros(12, np.float32)
SHARED_BIAS = """(float[N,12] x) => (y) {
    a = Gemm(x, v, zeros) b = Tanh(a) y = Gemm(b, w, zeros)
}"""
TREE = """(float[N,1] x) => (y) { y = ai.onnx.ml.TreeEnsembleRegressor<
    n_targets=2, nodes_treeids=[0,0,0], nodes_nodeids=[0,1,2], nodes_featureids=[0,0,0],
    nodes_modes=["BRANCH_LEQ","LEAF","LEAF"], nodes_values=[0.0,0.0,0.0],
    nodes_truenodeids=[1,0,0], nodes_falsenodeids=[2,0,0], target_treeids=[0,0,0,0],
    target_nodeids=[2,1,1,2], target_ids=[0,1,0,1], target_weights=[1.5,2.0,-3.0,4.0]>(x)
}"""


def merged():
    """Two layers with one bias, as the dynamo exporter writes them."""
    model = parse(SHARED_BIAS, weights={"v": (12, 12), "w": (12, 12), "zeros": ZEROS})
    for node, module in zip(model.graph.node, ("first", "act", "second")):
        scopes = {"name_scopes": f"['', '{module}', 'op']"}
        scopes["class_hierarchy"] = "['Net', 'torch.nn.Linear', 'op']"
        for key, value in scopes.items():
            node.metadata_props.add(key=f"pkg.torch.onnx.{key}", value=value)
    return model


def aliased():
    """The same, as the TorchScript exporter writes them."""
    text = """(float[N,12] x) => (y) {
        "b.bias" = Identity("a.bias")
        h = Gemm(x, "a.weight", "a.bias") y = Gemm(h, "b.weight", "b.bias")
    }"""
    weights = {"a.weight": (12, 12), "b.weight": (12, 12), "a.bias": ZEROS}
    model = parse(text, weights=weights)
    model.producer_name = "pytorch"
    return model


def sparse():
    model = parse("(float[N,4] x) => (y) { y = MatMul(x, w) }")
    values = onnx.numpy_helper.from_array(normal(5) + 0, "w")
    indices = onnx.numpy_helper.from_array(np.int64([0, 3, 5, 7, 10]))
    model.graph.sparse_initializer.append(
        onnx.helper.make_sparse_tensor(values, indices, [4, 3])
    )
    return model


def with_repeat():
    model = mlp()
    model.graph.initializer.append(model.graph.initializer[0])
    model.graph.node.reverse()
    return model


@each(
    Case(
        "constant_nodes",
        f"""(float[N,4] x) => (y) {{
            w = Constant<value=float[4,10] {{{numbers(4, 10)}}}>()
            b = Constant<value_floats=[{numbers(10)}]>()
            y = Gemm(x, w, b)
        }}""",
    ),
    Case(
        "subgraphs",
        f"""(float[N,4] x, bool c) => (y) {{
            y = If(c) <
                then_branch = a () => (t) <float[4,3] v = {{{numbers(4, 3)}}}> {{
                    h = MatMul(x, w) t = MatMul(h, v)
                }},
                else_branch = b () => (e) {{ e = MatMul(x, w) }}>
        }}""",
        weights={"w": (4, 4)},
        inputs={"c": True},
    ),
    Case(
        "nested_function_called_twice",
        f"""{LOCAL} main (float[N,4] x) => (y) {{ h = local.Outer(x) y = local.Outer(h) }}
        {FUNCTION} Outer (x) => (y) {{ h = local.Inner(x) y = Tanh(h) }}
        {FUNCTION} Inner (x) => (y) {{
            w = Constant<value=float[4,4] {{{numbers(4, 4)}}}>() y = MatMul(x, w)
        }}""",
    ),
    Case(
        "function_attribute",
        f"""{LOCAL} main (float[N,4] x) => (y) {{
            y = local.Layer<w=float[4,4] {{{numbers(4, 4)}}}>(x)
        }}
        {FUNCTION} Layer <w> (x) => (y) {{
            m = Constant<value: tensor = @w>() y = MatMul(x, m)
        }}""",
    ),
    Case(
        "tied_head",
        "(int64[N] ids) => (y) { h = Gather(table, ids) y = MatMul(h, head) }",
        weights={"table": TABLE, "head": TABLE.T.copy()},
        inputs={"ids": [3, 0, 15]},
    ),
    Case(
        "lstm_gates",
        '(float[T,N,3] x) => (y) { y = LSTM<hidden_size=4, direction="bidirectional">(x, w, r, b) }',
        weights={"w": (2, 16, 3), "r": (2, 16, 4), "b": (2, 32)},
    ),
    Case(
        "weight_as_output",
        "(float[N,4] x) => (y, w) { t = Transpose(w) y = MatMul(x, t) }",
        weights={"w": (3, 4)},
    ),
    Case(
        "small_reshaped_bias",
        "(float[N,2,5] x) => (y) { h = Conv(x, w) r = Reshape(b, s) y = Add(h, r) }",
        weights={"w": (3, 2, 2), "b": (3,), "s": np.int64([1, 3, 1])},
    ),
    Case(
        "parts_of_one_bias",
        """(float[N,T,8] x) => (y) {
            y = com.microsoft.MultiHeadAttention<num_heads=2>(x, x, x, b)
        }""",
        weights={"b": (24,)},
    ),
    Case(
        "linear_regressor",
        f"""(float[N,4] x) => (y) {{
            y = ai.onnx.ml.LinearRegressor<
                targets=2, coefficients=[{numbers(8)}], intercepts=[{numbers(2)}]>(x)
        }}""",
    ),
    Case(
        "support_vectors",
        f"""(float[N,3] x) => (label, y) {{
            label, y = ai.onnx.ml.SVMClassifier<
                classlabels_ints=[0,1,2], kernel_type="RBF", kernel_params=[0.3,0.0,3.0],
                vectors_per_class=[1,2,1], support_vectors=[{numbers(12)}],
                coefficients=[{numbers(8)}], rho=[{numbers(3)}]>(x)
        }}""",
    ),
    Case("leaves", TREE, inputs={"x": [[-1.0], [1.0]]}),
    Case(
        "parted_in_branches",
        """(float[N,T,8] x, bool c) => (y) {
            y = If(c) <
                then_branch = a () => (t) {
                    t = com.microsoft.MultiHeadAttention<num_heads=2>(x, x, x, b)
                },
                else_branch = b () => (e) {
                    e = com.microsoft.MultiHeadAttention<num_heads=4>(x, x, x, b)
                }>
        }""",
        weights={"b": (24,)},
        inputs={"c": False},
    ),
    Case("merged", merged()),
    Case("aliased", aliased()),
    Case("sparse", sparse()),
    Case("repeated_and_unsorted", with_repeat()),
)
def test_round_trip(case, tmp_path):
    model = case.proto()
    assert_round_trip(model, tmp_path, make_feeds(model, case.inputs)[0])


@pytest.mark.parametrize("has_names", [True, False])
@pytest.mark.parametrize("path", sorted(EXPORTS.glob("*.onnx")), ids=lambda p: p.stem)
def test_exports(path, has_names, tmp_path):
    model = onnx.load(path)
    feed = {name: np.abs(x) for name, x in make_feeds(model)[0].items()}
    feed = {k: np.minimum(x, 1) if "mask" in k else x for k, x in feed.items()}
    assert_round_trip(model if has_names else without_names(model), tmp_path, feed)


def test_only_what_differs_is_parted(tmp_path):
    assert "also has zeros_1" in str(assert_round_trip(merged(), tmp_path))
    module = generated(tmp_path / "old.onnx", tmp_path / "out")
    with torch.no_grad():
        module.first.bias[:] = module.second.bias[:] = 0.5
    onnx_import.update(
        merged(), tmp_path / "out", tmp_path / "new.onnx", weights=module
    )
    v, w, bias = onnx.load(tmp_path / "new.onnx").graph.initializer
    assert [v, w] == merged().graph.initializer[:2]
    assert (onnx.numpy_helper.to_array(bias) == 0.5).all()


def test_edits_are_not_written(tmp_path):
    options = {"outputs": ["b"], "rename": {"x": "w1_1"}, "dims": {"batch": 2}}
    module = nudge(generated(mlp(), tmp_path, **options))
    report = onnx_import.update(mlp(), tmp_path, tmp_path / "new.onnx", weights=module)
    new = onnx.load(tmp_path / "new.onnx")
    assert len(report.changed) == 2 and new.graph.node == mlp().graph.node
    same = [a == b for a, b in zip(new.graph.initializer, mlp().graph.initializer)]
    assert same == [False, False, True, True]


def test_external_data(here):
    onnx.save(
        merged(),
        "big.onnx",
        save_as_external_data=True,
        size_threshold=0,
        location="big.bin",
    )
    module, before = generated("big.onnx", "out"), (here / "big.bin").read_bytes()
    with torch.no_grad():
        module.second.weight += 1
        module.second.bias += 1
    onnx_import.update("big.onnx", "out", "elsewhere/new.onnx", weights=module)
    assert (here / "big.bin").read_bytes() == before
    (here / "big.bin").unlink()
    assert sorted(p.name for p in (here / "elsewhere").iterdir()) == [
        "new.onnx",
        "new.onnx.data",
    ]
    assert not any(
        t.raw_data
        for t in onnx.load(
            "elsewhere/new.onnx", load_external_data=False
        ).graph.initializer
    )
    feed = make_feeds(merged())[0]
    assert_close(results(module, feed), run_file("elsewhere/new.onnx", feed), 1e-4)


@pytest.mark.parametrize("form", ["safetensors", "torch", "bfloat16", "in_place"])
def test_the_command(form, here):
    module = nudge(generated("net.onnx", "out"))
    state, flags = module.state_dict(), ["--weights", "tuned"]
    if form == "torch":
        torch.save(state, "tuned")
    elif form == "bfloat16":
        save_file(module.bfloat16().state_dict(), "tuned")
    else:
        save_file(state, "out/model.safetensors" if form == "in_place" else "tuned")
    done = run(
        "update",
        "net.onnx",
        "out",
        *([] if form == "in_place" else flags),
        "-o",
        "new.onnx",
        "--verify",
    )
    assert done.exit_code == 0 and "4 of 4 tensors changed" in done.output, done.output
    assert "Verified" in done.output
    feed = make_feeds(mlp())[0]
    assert_close(results(module.float(), feed), run_file("new.onnx", feed), 1e-5)


def test_verify_sees_that_the_code_was_edited(here):
    nudged = nudge(generated("net.onnx", "out"))
    save_file(nudged.state_dict(), "tuned")
    source = here / "out" / "model.py"
    source.write_text(source.read_text().replace("tanh()", "relu()"))
    done = run(
        "update", "net.onnx", "out", "--weights", "tuned", "-o", "new.onnx", "--verify"
    )
    assert done.exit_code == 1 and "Mismatch" in done.output


def first(change):
    return lambda state: state | {(key := next(iter(state))): change(state[key])}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda state: dict(list(state.items())[1:]),
            "lack .*weight.*whole state_dict",
        ),
        (
            lambda state: state | {"head": torch.ones(2)},
            "have head, which the model does not",
        ),
        (lambda state: {f"_orig_mod.{k}": v for k, v in state.items()}, "'_orig_mod.'"),
        (lambda state: state | {"a.lora_A.weight": torch.ones(2)}, "merge_and_unload"),
        (lambda state: {"model": state, "epoch": 3}, "more than tensors"),
        (first(lambda x: x[1:]), r"shape \[4, 4\], and the model's has \[5, 4\]"),
        (first(lambda x: x * torch.nan), "holds NaN"),
        (first(lambda x: x.double() * 1e300), "infinite in float32"),
        (first(lambda x: x.int()), "is int32"),
    ],
)
def test_weights_that_do_not_fit(spoil, message, here):
    weights = spoil(generated("net.onnx", "out").state_dict())
    before = contents(here)
    with pytest.raises(WeightsError, match=message):
        onnx_import.update("net.onnx", "out", "new/new.onnx", weights=weights)
    assert contents(here) == before


@pytest.mark.parametrize("text", [b"", b"\xff" * 40, b"\x02" + bytes(7) + b"[]"])
def test_a_damaged_checkpoint(text, here):
    generated("net.onnx", "out")
    (here / "tuned").write_bytes(text)
    done = run("update", "net.onnx", "out", "--weights", "tuned", "-o", "new.onnx")
    assert done.exit_code == 1 and "no safetensors file" in done.output


@pytest.mark.parametrize("output", ["net.onnx", "./link.onnx", "out/model.py", "out"])
def test_no_input_is_overwritten(output, here):
    module = nudge(generated("net.onnx", "out"))
    (here / "link.onnx").hardlink_to("net.onnx")
    before = contents(here)
    with pytest.raises(OutputError, match="never overwritten|is a folder"):
        onnx_import.update("net.onnx", "out", output, weights=module)
    assert contents(here) == before


def test_a_failure_while_writing_leaves_the_earlier_file(here):
    module = generated(parse(TREE), "out")
    module.trees.threshold += 1
    before = contents(here)
    with pytest.raises(
        WeightsError, match="trees.threshold was changed, but cannot be"
    ):
        onnx_import.update(parse(TREE), "out", "net.onnx", weights=module)
    assert contents(here) == before


def test_batch_norm_statistics_are_written(tmp_path):
    text = (
        "(float[N,12] x) => (y) { y = BatchNormalization(x, ones, zeros, zeros, ones) }"
    )
    model = parse(text, weights={"ones": ZEROS + 1, "zeros": ZEROS})
    module, feed = generated(model, tmp_path), make_feeds(model)[0]
    results(module.train(), feed)
    onnx_import.update(model, tmp_path, tmp_path / "new.onnx", weights=module)
    assert_close(
        results(module.eval(), feed), run_file(tmp_path / "new.onnx", feed), 1e-5
    )
