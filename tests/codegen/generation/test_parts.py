"""Several files become one model, whose weights stand once."""

import functools
import shutil
from pathlib import Path

import onnx
import pytest
import torch

import onnx_import
from onnx_import.errors import OptionError
from tests.commands import mlp, replace_in, run
from tests.decoders import DECODERS, PROMPTS, call, greedy, loaded
from tests.harness import parse, session, source_of, without_loading

WHISPER = DECODERS / "whisper"
ENCODER, FIRST, LATER, MERGED = (
    WHISPER / f"{name}.onnx"
    for name in "encoder_model decoder_model decoder_with_past_model decoder_model_merged".split()
)
FEATURES = torch.randn(2, 8, 100, generator=torch.Generator().manual_seed(0))
START = PROMPTS[:, :2]


@functools.cache
def whisper():
    return onnx_import.load(WHISPER)


def transcript(folder, count=8):
    encoder = session(onnx.load(folder / ENCODER.name))
    (hidden,) = call(encoder, {"input_features": FEATURES.numpy()}).values()
    decoders = [folder / FIRST.name, folder / LATER.name]
    return greedy(decoders, START, count, encoder_hidden_states=hidden)


@pytest.mark.parametrize(
    "files, options",
    [
        pytest.param([LATER, ENCODER, FIRST], {}, id="three"),
        pytest.param([ENCODER, MERGED], {}, id="merged"),
        pytest.param(WHISPER, {"flat": True}, id="flat"),
    ],
)
def test_an_encoder_and_its_decoders_generate(files, options):
    model = onnx_import.load(files, **options)
    tokens = model.generate(FEATURES, decoder_input_ids=START, max_new_tokens=8)
    assert tokens.tolist() == transcript(WHISPER)


def test_a_row_that_has_ended_repeats_its_end():
    first, second = (row[2:] for row in transcript(WHISPER))
    end = next(token for token in first if token not in second)
    tokens = whisper().generate(FEATURES, START, 8, eos_token_id=end)[:, 2:]
    count = first.index(end)
    assert tokens.tolist() == [first[:count] + [end] * (8 - count), second]
    assert (
        whisper().generate(FEATURES[:1], START[:1], 8, eos_token_id=end)[0, -1] == end
    )


def two_decoders():
    """The first call of a batch of two, whose cache is built in, and the later ones."""
    first, later = (onnx.load(DECODERS / "optimum_llama.onnx") for _ in range(2))
    for value in first.graph.input[3:]:
        empty = onnx.helper.make_tensor(value.name, 1, [2, 2, 0, 8], [])
        first.graph.initializer.append(empty)
    return [first, later]


def merged_decoders():
    first, model = two_decoders()
    graph, make = model.graph, onnx.helper
    for node in first.graph.node:
        node.input[:] = [name.replace("past_key", "empty") for name in node.input]
    for tensor in first.graph.initializer[-6:]:
        tensor.name = tensor.name.replace("past_key", "empty")
    branches = {
        f"{side}_branch": make.make_graph(each.node, side, [], each.output, own)
        for side, each, own in [
            ("then", graph, []),
            ("else", first.graph, first.graph.initializer[-6:]),
        ]
    }
    outputs = [value.name for value in graph.output]
    del graph.node[:]
    graph.node.append(make.make_node("If", ["later"], outputs, **branches))
    graph.input.append(make.make_tensor_value_info("later", onnx.TensorProto.BOOL, [1]))
    return model


@pytest.mark.parametrize("decoders", [two_decoders, merged_decoders])
def test_two_decoders_without_an_encoder_generate(decoders):
    model = onnx_import.load(decoders())
    tokens = model.generate(PROMPTS, max_new_tokens=4)
    assert tokens.tolist() == greedy([DECODERS / "optimum_llama.onnx"], PROMPTS, 4)
    alone = loaded("optimum_llama")
    assert len(list(model.parameters())) == len(list(alone.parameters()))


def test_weights_stand_once_under_their_original_keys():
    keys = whisper().state_dict().keys()
    assert {"model.encoder.conv1.weight", "model.decoder.layer_norm.bias"} <= keys
    apart = [onnx_import.load(file).state_dict() for file in (ENCODER, FIRST)]
    assert len(keys) == sum(map(len, apart))


def test_unrelated_files_lie_side_by_side():
    other = mlp(seed=1)  # its biases and its second matrix are equal, but small
    model, x = onnx_import.load([mlp(), other]), torch.randn(3, 4)
    assert len(list(model.parameters())) == 8
    torch.testing.assert_close(model.run_2(x), onnx_import.load(other)(x))
    assert not hasattr(model, "step")


def test_a_tensor_of_the_root_module_stands_once():
    """As BART's final_logits_bias, which is all zeros and loses its name."""
    files = [onnx.load(file) for file in (ENCODER, FIRST, LATER)]
    for index, model in enumerate(files[1:]):
        graph, name = model.graph, f"onnx::Add_{index}"
        (head,) = (node for node in graph.node if "logits" in node.output)
        head.output[0] = "scores"
        graph.node.append(
            onnx.helper.make_node("Add", ["scores", name], ["logits"], "/Add")
        )
        graph.initializer.append(onnx.helper.make_tensor(name, 1, [1, 64], [0] * 64))
    model = onnx_import.load(files)
    assert len(model.state_dict()) == len(whisper().state_dict()) + 1
    assert model(FEATURES, START, last=1)[0].shape == (2, 1, 64)


def test_tuning_reaches_every_file(tmp_path):
    out, tuned = tmp_path / "out", tmp_path / "tuned"
    assert run("convert", ENCODER, FIRST, LATER, "-o", out).exit_code == 0
    model = onnx_import.load(WHISPER)
    logits, cache = model(FEATURES, START)
    later, _ = model.step(PROMPTS[:, 2:3], cache)
    (logits.square().mean() + later.square().mean()).backward()
    assert all(parameter.grad is not None for parameter in model.parameters())
    torch.optim.SGD(model.parameters(), lr=0.3).step()
    torch.save(model.state_dict(), weights := tmp_path / "tuned.pt")

    result = run("update", WHISPER, out, "--weights", weights, "-o", tuned)
    assert result.exit_code == 0, result.output
    tokens = model.generate(FEATURES, START, 8).tolist()
    assert tokens == transcript(tuned) != transcript(WHISPER)


def test_verify_finds_a_fault_in_the_code_of_one_file(tmp_path):
    source = onnx_import.generate(WHISPER, tmp_path)
    replace_in(
        source,
        "[cache.past_decoder_value, value]",
        "[cache.past_decoder_value, -value]",
    )
    result = run("verify", ENCODER, FIRST, LATER, tmp_path)
    assert result.exit_code == 1
    assert result.output.count("Verified") == 2 and "Mismatch" in result.output


def test_pyproject_takes_a_list(tmp_path):
    files = [Path(shutil.copy(file, tmp_path)).name for file in (ENCODER, MERGED)]
    (tmp_path / "pyproject.toml").write_text(
        f'[[tool.onnx-import.models]]\nmodel = {files}\nout-dir = "out"'
    )
    assert run("build", tmp_path).exit_code == 0
    assert "def generate(" in (tmp_path / "out" / "model.py").read_text()


@pytest.mark.parametrize(
    "files, options, message",
    [
        ([], {}, "empty"),
        ([FIRST, FIRST], {}, "each file once"),
        (WHISPER, {"dims": {"batch_size": 1}}, "edits one file"),
    ],
)
def test_refusals(files, options, message):
    with pytest.raises(OptionError, match=message):
        onnx_import.load(files, **options)


def test_an_error_names_its_file(tmp_path):
    onnx.save(parse("(float x) => (y) { y = local.Odd(x) }"), tmp_path / "odd.onnx")
    with pytest.raises(onnx_import.OnnxImportError, match="odd.onnx"):
        onnx_import.load([ENCODER, tmp_path / "odd.onnx"])


def test_code(snapshot):
    assert without_loading(source_of(WHISPER)) == snapshot
