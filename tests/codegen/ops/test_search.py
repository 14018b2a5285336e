import numpy as np
import pytest
import torch

import onnx_import
from onnx_import.errors import InvalidModelError, UnsupportedError
from tests.codegen.ops.search_models import (
    PAD,
    decoder,
    encoder,
    gpt,
    on_shared_buffer,
    random_feeds,
    search,
    weights,
)
from tests.harness import (
    Case,
    assert_trains,
    check,
    each,
    make_feeds,
    results_of,
    session,
)

FEEDS = random_feeds(12)
BEAM = "max_length min_length beams count length_penalty repetition_penalty"
MASKS = "allowed allowed_first mask"
GREEDY = "ids max_length min_length repetition_penalty allowed"
T5 = {"model_type": 1, "decoder_start_token_id": 1}
FIXED = {
    "max_length": np.int32([9]),
    "min_length": np.int32([0]),
    "beams": np.int32([3]),
    "count": np.int32([2]),
    "length_penalty": np.float32([1]),
    "repetition_penalty": np.float32([1.5]),
}


def beams(name, operands=f"ids {BEAM}", outputs="sequences scores", **settings):
    settings = {"decoder": gpt()} | settings
    return search(name, "BeamSearch", operands, outputs, FEEDS, **settings)


def greedy(name, operands=GREEDY, operator="GreedySearch", **settings):
    """onnxruntime leaves the rest unwritten once all texts end. They end at PAD,
    which is not among the allowed tokens.
    """
    case = search(name, operator, operands, "text", FEEDS, decoder=gpt(), **settings)
    run = results_of(case)

    def expected(ids, *settings):
        (text,) = run(ids, *settings)
        new = text[:, ids.shape[1] :]
        new[(new == PAD).cumsum(axis=1) > 0] = PAD
        return [text]

    case.expected = expected
    return case


def t5(name, operands=f"ids {BEAM}", runs_decoder=True, **shape):
    graphs = encoder("t5", runs_decoder=runs_decoder), decoder("t5", **shape)
    return beams(name, operands, encoder=graphs[0], decoder=graphs[1], **T5)


def whisper(name, operands, vocabulary=12, **settings):
    return search(
        name,
        "WhisperBeamSearch",
        f"features {BEAM} {operands}",
        "sequences scores",
        random_feeds(12, vocabulary),
        weights(vocabulary),
        encoder=encoder("whisper", vocabulary),
        decoder=decoder("whisper", vocabulary),
        decoder_start_token_id=6,
        **settings,
    )


def timestamps(name, vocabulary):
    return whisper(
        name,
        "- - - prompt processor - - temperature",
        vocabulary,
        translate_token_id=7,
        transcribe_token_id=8,
        start_of_lm_token_id=9,
        no_timestamps_token_id=10,
        beginning_timestamp_token_id=11,
    )


def sampling(name, **settings):
    return greedy(name, f"{GREEDY} - - - seed", "Sampling", **settings)


@each(
    beams("beams", fixed=FIXED),
    greedy("greedy", no_repeat_ngram_size=2),
    timestamps("whisper", 16),
    # The likeliest token alone leaves nothing to chance.
    sampling("sampling", top_p=0.01, min_tokens_to_keep=1, temperature=0.5),
)
def test_search(case, snapshot):
    check(case, snapshot)


@each(
    beams("settings"),
    beams("early_stopping", early_stopping=1),
    beams("masks", f"ids {BEAM} {MASKS}"),
    beams("single_tokens", no_repeat_ngram_size=1, fixed={"max_length": np.int32([8])}),
    beams("triples", no_repeat_ngram_size=3, pad_token_id=5),
    beams("first_decoder", init_decoder=gpt("Cos")),
    greedy("greedy_masks", f"{GREEDY} allowed_first mask"),
    greedy("greedy_first", init_decoder=gpt("Cos")),
    t5("t5"),
    t5("t5_masks", f"ids {BEAM} {MASKS}"),
    t5("t5_plain_encoder", runs_decoder=False),
    t5("t5_whole_sequence", length="S"),
    t5("t5_hidden_states", more="float[B,E,4] encoder_hidden_states,"),
    whisper("whisper", "allowed allowed_first", early_stopping=1),
    whisper("whisper_prompt", "- - - prompt"),
    timestamps("late_timestamps", 70),
    sampling("custom", top_p=0.01, custom=1),
)
def test_values(case):
    check(case)


def test_the_scores_of_each_step():
    """onnxruntime leaves the steps after the last unwritten."""
    model = beams("steps", outputs="sequences scores steps", early_stopping=1).proto()
    module, oracle, stopped = onnx_import.load(model), session(model), False
    for feed in make_feeds(model, FEEDS):
        ours = module(*map(torch.from_numpy, feed.values()))[2].detach().numpy()
        theirs, was_run = oracle.run(None, feed)[2], ours.any(axis=(1, 2, 3))
        np.testing.assert_allclose(ours[was_run], theirs[was_run], rtol=1e-4, atol=1e-4)
        stopped |= not was_run.all()
    assert stopped


def test_logits_beyond_the_vocabulary_are_left_out():
    wide = beams("wide", vocab_size=12, fixed={"head": np.ones((4, 16), "f")})
    wide.weights["head"][:, :12] = head = np.sin(np.arange(48, dtype="f")).reshape(
        4, 12
    )
    wide.expected = results_of(beams("exact", fixed={"head": head}))
    check(wide)


@each(beams("gpt"), t5("t5"))
def test_a_decoder_on_a_shared_buffer(case):
    """onnxruntime runs these only on GPUs. A growing cache must give the same."""
    shared = on_shared_buffer(case.proto())
    check(Case("shared", shared, inputs=FEEDS, expected=results_of(case)))


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_a_search_follows_the_dtype(dtype):
    model = beams("dtype", fixed=FIXED).proto()
    module, ids = onnx_import.load(model), torch.tensor([[3, 7]], dtype=torch.int32)
    _, expected = module(ids)
    _, scores = module.to(dtype)(ids)
    torch.testing.assert_close(scores.float(), expected, rtol=0.1, atol=0.1)


def test_the_scores_of_a_beam_search_train_the_decoder():
    case = beams("train", fixed=FIXED)
    assert_trains(onnx_import.load(case.proto()), case)


@pytest.mark.parametrize(
    "settings",
    [
        {"top_p": 0.7, "temperature": 2.0, "min_tokens_to_keep": 1},
        {"top_p": 0.1, "min_tokens_to_keep": 3},
        {"top_p": 0.6, "custom": 1},
        {},
    ],
)
def test_sampling_draws_tokens_as_often_as_onnxruntime(settings):
    model = sampling("shares", **settings).proto()
    given = {"ids": np.full((4000, 1), 7), "max_length": [2], "min_length": [0]}
    (feed,) = make_feeds(model, [FEEDS[0] | given])
    torch.manual_seed(0)
    ours = onnx_import.load(model)(*map(torch.from_numpy, feed.values()))
    (theirs,) = session(model).run(None, feed)
    shares = [np.bincount(text[:, 1], minlength=12) / 4000 for text in (ours, theirs)]
    np.testing.assert_allclose(*shares, atol=0.04)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"max_length": [1]}, "no room"), ({"count": [9]}, "cannot give 9")],
)
def test_impossible_settings_raise(change, message):
    model = beams("bad").proto()
    (feed,) = make_feeds(model, [FEEDS[0] | change])
    with pytest.raises(ValueError, match=message):
        onnx_import.load(model)(*map(torch.from_numpy, feed.values()))


@pytest.mark.parametrize(
    ("case", "error", "message"),
    [
        (whisper("", "- - - - - - prompt"), UnsupportedError, "extra_decoding_ids"),
        (t5("", more="float[1] other,"), InvalidModelError, "input 'other'"),
        (beams("", model_type=3), InvalidModelError, "model_type"),
    ],
)
def test_refusals(case, error, message):
    with pytest.raises(error, match=message):
        onnx_import.load(case.proto())
