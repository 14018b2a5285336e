"""A checkpoint for one output of a model gives the same results in another."""

import itertools
import json
import warnings

import onnx
import pytest
from safetensors.torch import load_file, save_file

import onnx_import
from onnx_import.errors import OutputError, WeightsError
from tests.commands import mlp, run
from tests.harness import make_feeds, parse
from tests.models.architectures import EXPORTS, without_names
from tests.roundtrip.test_update import aliased, merged
from tests.roundtrip.tuning import assert_close, generated, nudge, results

FORMS = {"plain": {}, "flat": {"flat": True}, "unfused": {"fuse": False}}
MODELS = {
    "merged": merged,
    "aliased": aliased,
    "resnet": lambda: without_names(onnx.load(EXPORTS / "resnet_dynamo.onnx")),
    "layouts": lambda: parse(
        """(float[T,N,3] x) => (y) {
            t = Transpose(v) a = MatMul(x, t) r = Reshape(b, s) c = Add(a, r)
            y = GRU<hidden_size=4, linear_before_reset=1>(c, w, h)
        }""",
        weights={
            "v": (5, 3),
            "b": (5, 1),
            "s": [1, 1, 5],
            "w": (1, 12, 5),
            "h": (1, 12, 4),
        },
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_between_options(name, here):
    model = MODELS[name]()
    feed = make_feeds(model)[0]
    modules = {
        form: nudge(generated(model, form, **options))
        for form, options in FORMS.items()
    }
    for old, new in itertools.permutations(FORMS, 2):
        assert not onnx_import.migrate(old, new, "moved", weights=modules[old])
        moved = type(modules[new]).from_pretrained("moved")
        assert_close(results(moved, feed), results(modules[old], feed), 1e-4)


def test_replacing_output_keeps_what_its_checkpoints_need(here):
    onnx.save(model := MODELS["layouts"](), "layouts.onnx")
    tuned, feed = (
        nudge(generated("layouts.onnx", "out", fuse=False)),
        make_feeds(model)[0],
    )
    save_file(tuned.state_dict(), "tuned")
    said = run("convert", "layouts.onnx", "-o", "out").output
    (record,) = (here / "out").glob("model.keys-*.json")
    assert "have changed" in said and record.name in said
    for old in ("out", record):
        assert (
            run("migrate", old, "out", "--weights", "tuned", "-o", "moved").exit_code
            == 0
        )
        moved = type(onnx_import.load(model)).from_pretrained("moved")
        assert_close(results(moved, feed), results(tuned, feed), 1e-5)


def test_the_same_keys_keep_nothing(here):
    with warnings.catch_warnings(action="error"):
        for seed in (0, 1):
            onnx_import.generate(mlp(seed), "out")
    assert len(list((here / "out").iterdir())) == 2


def test_a_change_is_never_dropped_in_silence(here):
    tuned = nudge(generated(mlp(), "whole"))
    generated(mlp(), "cut", outputs=["b"])
    (note,) = onnx_import.migrate("whole", "cut", "moved", weights=tuned)
    assert "leaves out" in note and len(load_file("moved")) == 2
    generated(merged(), "other")
    with pytest.raises(WeightsError, match="no place for that"):
        onnx_import.migrate("whole", "other", "moved", weights=tuned)


def test_refusals(here):
    tuned = nudge(generated(mlp(), "old"))
    generated(mlp(), "new", flat=True)
    with pytest.raises(OutputError, match="never overwritten"):
        onnx_import.migrate("old", "new", "new/model.safetensors", weights=tuned)
    with pytest.raises(WeightsError, match="lack"):
        onnx_import.migrate("old", "new", "moved", weights={})
    save_file(tuned.state_dict(), "old/model.safetensors")
    with pytest.raises(WeightsError, match="no longer as it was generated"):
        onnx_import.migrate("old", "new", "moved", weights=tuned)
    (here / "old.json").write_text(json.dumps([1]))
    with pytest.raises(WeightsError, match="no record of keys"):
        onnx_import.migrate("old.json", "new", "moved", weights=tuned)
